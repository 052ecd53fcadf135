/* Describes the host that this process runs on. */
#pragma once

#include "harness/model/host_info.h"

#include <hwloc.h>

/* Both are interned. Containers and emulated hosts on one kernel have the same machine id. */
const char *host_get_name(void);
const char *host_get_machine_id(void);
/* The identity and processors, which a launch records. The result owns no memory. */
HostInfo host_describe(hwloc_topology_t topology);
/* host_describe, and the fields of host discovery. Release it with host_info_free. */
HostInfo host_discover(void);
/* Whether one rank may read another's memory. Containers often forbid it. */
bool host_allows_cross_memory(void);
/* A new list, such as "0-15", of the processors near an interface or port; nullptr if it is unknown or all
 * are equally near. `topology` must include I/O objects. */
char *host_find_cpus_near(hwloc_topology_t topology, const char *adapter);
