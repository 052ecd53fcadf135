#include "harness/runner/placement_checks.h"

#include "harness/runner/host_state.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <hwloc.h>

/* The hosts with one machine id, which share their cores. */
typedef struct {
    int core_count;
    VECTOR(hwloc_bitmap_t) rank_cores;
} Machine;

typedef VECTOR(Machine) Machines;

static void free_machines(Machines *machines) {
    EACH (machine, machines) {
        EACH (cores, &machine->rank_cores)
            hwloc_bitmap_free(*cores);
        free(machine->rank_cores.items);
    }
    free(machines->items);
}

static Machines group_ranks_by_machine(const LaunchRecord *launch) {
    Machines machines = {};
    AUTO(string_map_free) StringMap machine_ids = {};
    AUTO(string_map_free) StringMap host_names = {};
    AUTO_FREE size_t *machine_of_host = memory_allocate(launch->hosts.count, sizeof(size_t));
    EACH (host, &launch->hosts) {
        size_t index = string_map_intern(&machine_ids, *host->machine_id ? host->machine_id : host->name);
        if (index == machines.count)
            PUSH(&machines, (Machine){.core_count = host->core_count});
        machine_of_host[string_map_intern(&host_names, host->name)] = index;
    }
    EACH (binding, &launch->placement) {
        ptrdiff_t host_index = string_map_find(&host_names, binding->host);
        if (host_index < 0)
            continue;
        hwloc_bitmap_t cores = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(cores, binding->cores);
        PUSH(&machines.items[machine_of_host[host_index]].rank_cores, cores);
    }
    return machines;
}

/* Whether the threads that are confined to some rank's cores outnumber those cores. */
static bool has_shared_cores(const Machine *machine, int threads) {
    EACH (cores, &machine->rank_cores) {
        int worker_count = 0;
        EACH (other, &machine->rank_cores)
            worker_count += hwloc_bitmap_isincluded(*other, *cores) ? threads : 0;
        if (worker_count > hwloc_bitmap_weight(*cores))
            return true;
    }
    return false;
}

static void flag_oversubscription(LaunchRecord *launch) {
    int threads = launch->identity.threads;
    AUTO(free_machines) Machines machines = group_ranks_by_machine(launch);
    EACH (machine, &machines)
        if ((double)machine->rank_cores.count * threads > machine->core_count)
            launch->flags |= FLAG_OVERSUBSCRIBED;
        else if (has_shared_cores(machine, threads))
            launch->flags |= FLAG_SHARED_CORES;
}

Status launch_check_placement(LaunchRecord *launch, const RankStates *rank_states,
                              size_t expected_host_count) {
    flag_oversubscription(launch);
    TRY(host_state_reduce_ranks(launch, rank_states));
    if (expected_host_count && launch->hosts.count && launch->hosts.count != expected_host_count)
        return FAILURE(STATUS_FAILED,
                       "%zu hosts were asked for, but the ranks ran on %zu (the first is %s); check that the "
                       "names are different machines",
                       expected_host_count, launch->hosts.count, launch->hosts.items[0].name);
    return STATUS_OK;
}
