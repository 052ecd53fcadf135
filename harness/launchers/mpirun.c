/* The MPI implementation's own launcher. */
#include "harness/launchers/cluster.h"
#include "harness/launchers/launcher.h"
#include "harness/util/scope.h"

static void add_mpirun_command(const Cluster *cluster, const RankPlacement *placement, int ranks,
                               Invocation *invocation) {
    AUTO(strings_free) Strings hosts = {};
    for (size_t i = 0; i < placement->count; i++)
        strings_addf(&hosts, "%s:%d", cluster->hosts.items[i].name, placement->items[i]);
    AUTO_FREE char *path = mpi_find_mpirun();
    strings_add(&invocation->command, path ? path : "mpirun");
    mpi_get_implementation()->add_mpirun_arguments(ranks, &hosts, &invocation->command);
}

const Launcher mpirun_launcher = {.add_command = add_mpirun_command};
