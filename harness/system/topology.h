/* The processors of this machine, through hwloc. */
#pragma once

#include <hwloc.h>

/* Packages, NUMA nodes, cores and hardware threads only, which loads quickly. */
hwloc_topology_t topology_load(void);
/* HWLOC_OBJ_CORE, or HWLOC_OBJ_PU where the system shows no cores. */
hwloc_obj_type_t topology_get_core_type(hwloc_topology_t topology);
/* A new set of the processors that this process may run on. */
hwloc_bitmap_t topology_get_allowed_cpus(hwloc_topology_t topology);
/* A new set of the logical indexes of the cores that have a processor in `cpus`. */
hwloc_bitmap_t topology_get_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus);
/* How many cores this process may run on. Counted once, since that takes a millisecond or more. */
int topology_count_allowed_cores(void);
