#include "harness/system/host.h"

#include "harness/system/adapters.h"
#include "harness/system/topology.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <math.h>
#include <sys/uio.h>
#include <sys/utsname.h>

const char *host_get_name(void) {
    struct utsname system;
    uname(&system);
    return text_intern(system.nodename);
}

const char *host_get_machine_id(void) {
    char *boot_id;
    if (file_read("/proc/sys/kernel/random/boot_id", 256, &boot_id, nullptr))
        return host_get_name();
    const char *machine_id = text_intern(text_trim(boot_id));
    free(boot_id);
    return machine_id;
}

HostInfo host_describe(hwloc_topology_t topology) {
    struct utsname system;
    uname(&system);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *cpu_model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    return (HostInfo){.name = text_intern(system.nodename),
                      .machine_id = host_get_machine_id(),
                      .kernel = text_intern(system.release),
                      .cpu_model = text_intern(cpu_model ? cpu_model : system.machine),
                      .package_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
                      .numa_node_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
                      .core_count = hwloc_get_nbobjs_by_type(topology, topology_get_core_type(topology)),
                      .pu_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
                      .adapter_name = "",
                      .load = NAN};
}

bool host_allows_cross_memory(void) {
    char from = 1, to = 0, *scope;
    if (process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0) != 1)
        return false;
    static const char YAMA[] = "/proc/sys/kernel/yama/ptrace_scope";
    if (!file_exists(YAMA) || file_read(YAMA, 16, &scope, nullptr))
        return true;
    /* At level 1, MPI libraries ask for an exception themselves. */
    bool allowed = *scope < '2' || (*scope == '2' && geteuid() == 0);
    free(scope);
    return allowed;
}

char *host_find_cpus_near(hwloc_topology_t topology, const char *adapter) {
    size_t length = strcspn(adapter, ":");
    for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_osdev(topology, device));) {
        if (!device->name || strlen(device->name) != length || strncmp(device->name, adapter, length) != 0)
            continue;
        hwloc_const_cpuset_t near = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
        char *list = nullptr;
        if (!hwloc_bitmap_isequal(near, hwloc_topology_get_topology_cpuset(topology)))
            hwloc_bitmap_list_asprintf(&list, near);
        return list;
    }
    return nullptr;
}

/* A bond across two sockets is near to neither. */
static const char *find_adapter_cpus(hwloc_topology_t topology, const AdapterInfo *adapter) {
    AUTO(strings_free) Strings names = {};
    AUTO(strings_free) Strings cpu_lists = {};
    strings_extend(&names, &adapter->lower_interfaces);
    if (!names.count)
        strings_add(&names, adapter->name);
    EACH (name, &names) {
        AUTO_FREE char *cpus = host_find_cpus_near(topology, *name);
        strings_add_unique(&cpu_lists, cpus ? cpus : "");
    }
    return cpu_lists.count == 1 ? text_intern(cpu_lists.items[0]) : "";
}

static void add_adapter_locality(HostInfo *host) {
    hwloc_topology_t topology;
    /* Discovering I/O devices is slow, and unnecessary with one package and one NUMA node. */
    if ((host->numa_node_count < 2 && host->package_count < 2) || hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    /* Otherwise an adapter whose processors are all outside the allocation would seem near to the rest. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(topology) == 0)
        EACH (adapter, &host->adapters)
            adapter->near_cpus = find_adapter_cpus(topology, adapter);
    hwloc_topology_destroy(topology);
}

HostInfo host_discover(void) {
    hwloc_topology_t topology = topology_load();
    HostInfo host = host_describe(topology);
    hwloc_topology_destroy(topology);
    host.allowed_core_count = topology_count_allowed_cores();
    host.allows_cross_memory = host_allows_cross_memory();
    AUTO(adapters_free) Adapters adapters = adapters_list();
    EACH (adapter, &adapters)
        PUSH(&host.adapters, adapter_describe(adapter));
    add_adapter_locality(&host);
    return host;
}
