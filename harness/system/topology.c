#include "harness/system/topology.h"

#include "harness/util/memory.h"

hwloc_topology_t topology_load(void) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        memory_fail_allocation(0);
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* The x86 back end visits every processor in turn, and adds nothing to what Linux reports. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) != 0)
        memory_fail_allocation(0);
    return topology;
}

hwloc_obj_type_t topology_get_core_type(hwloc_topology_t topology) {
    return hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) > 0 ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
}

hwloc_bitmap_t topology_get_allowed_cpus(hwloc_topology_t topology) {
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_PROCESS) != 0)
        hwloc_bitmap_fill(cpus);
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_allowed_cpuset(topology));
    return cpus;
}

hwloc_bitmap_t topology_get_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus) {
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    hwloc_obj_type_t type = topology_get_core_type(topology);
    for (hwloc_obj_t core = nullptr;
         (core = hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, type, core));)
        hwloc_bitmap_set(cores, core->logical_index);
    return cores;
}

/* hwloc's plugins load X11, ICU and OpenCL, which takes far longer than counting. */
static hwloc_topology_t load_topology_without_plugins(void) {
    static const char NAME[] = "HWLOC_PLUGINS_PATH";
    bool was_set = getenv(NAME);
    setenv(NAME, "/nonexistent", 0);
    hwloc_topology_t topology = topology_load();
    if (!was_set)
        unsetenv(NAME);
    return topology;
}

static int count_process_cores(void) {
    hwloc_topology_t topology = load_topology_without_plugins();
    hwloc_bitmap_t cpus = topology_get_allowed_cpus(topology), cores = topology_get_cores(topology, cpus);
    int count = hwloc_bitmap_weight(cores);
    hwloc_bitmap_free(cores);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return count > 0 ? count : 1;
}

int topology_count_allowed_cores(void) {
    static int count;
    return count ? count : (count = count_process_cores());
}
