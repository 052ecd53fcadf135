/* Slurm's launcher. */
#include "harness/launchers/cluster.h"
#include "harness/launchers/launcher.h"
#include "harness/launchers/mpi_implementation.h"
#include "harness/launchers/slurm.h"
#include "harness/util/scope.h"

#define RANKS_PER_HOST_VARIABLE "MPIMETER_RANKS_PER_HOST"

static Status check_allocation(void) {
    if (!slurm_is_in_allocation())
        return FAILURE(STATUS_BAD_INPUT,
                       "--launcher srun needs an allocation; run this under sbatch or salloc");
    return STATUS_OK;
}

/* An uneven placement needs the node of each rank in --nodelist. */
static void add_node_options(const Cluster *cluster, const RankPlacement *placement, Strings *command) {
    bool is_even = true;
    EACH (ranks, placement)
        is_even &= *ranks == placement->items[0];
    AUTO(strings_free) Strings nodes = {};
    for (size_t i = 0; i < placement->count; i++)
        for (int n = 0; n < (is_even ? 1 : placement->items[i]); n++)
            strings_add(&nodes, cluster->hosts.items[i].name);
    AUTO_FREE char *list = strings_join(&nodes, ",");
    strings_addf(command, "--nodelist=%s", list);
    strings_addf(command, "--distribution=%s", is_even ? "block" : "arbitrary");
    if (is_even) {
        strings_addf(command, "--nodes=%zu", placement->count);
        strings_addf(command, "--ntasks-per-node=%d", placement->items[0]);
    }
}

/* The allocated processors of host `index`. For named hosts, the minimum over the allocation's nodes. */
static int get_processor_count(const Cluster *cluster, size_t index) {
    const char *list = getenv("SLURM_JOB_CPUS_PER_NODE");
    int min_count = slurm_get_node_value(list, cluster->has_named_hosts ? 0 : index), next;
    for (size_t i = 1; cluster->has_named_hosts && (next = slurm_get_node_value(list, i)); i++)
        min_count = next < min_count ? next : min_count;
    return min_count;
}

static void add_srun_command(const Cluster *cluster, const RankPlacement *placement, int ranks,
                             Invocation *invocation) {
    static const char *const INHERITED_VARIABLES[] = {"SLURM_NTASKS_PER_NODE", "SLURM_NNODES",
                                                      "SLURM_JOB_NUM_NODES"};
    for (size_t i = 0; i < COUNT_OF(INHERITED_VARIABLES); i++)
        environment_remove(&invocation->environment, INHERITED_VARIABLES[i]);
    int max_ranks = 0, cpus_per_task = MAX_SLOTS;
    for (size_t i = 0; i < placement->count; i++) {
        max_ranks = placement->items[i] > max_ranks ? placement->items[i] : max_ranks;
        int host_cpus_per_task = get_processor_count(cluster, i) / placement->items[i];
        cpus_per_task = host_cpus_per_task < cpus_per_task ? host_cpus_per_task : cpus_per_task;
    }
    Strings *command = &invocation->command;
    /* The step requests all of each node's processors, unbound, and pin binds the ranks within them. */
    STRINGS_ADD(command, "srun", "--export=ALL", "--cpu-bind=none", "--kill-on-bad-exit=1");
    if (!getenv("SLURM_MPI_TYPE"))
        strings_addf(command, "--mpi=%s", mpi_get_implementation()->pmi_plugin);
    strings_addf(command, "--ntasks=%d", ranks);
    strings_addf(command, "--cpus-per-task=%d", cpus_per_task ? cpus_per_task : 1);
    if (!cpus_per_task)
        strings_add(command, "--overcommit");
    add_node_options(cluster, placement, command);
    strings_addf(&invocation->rank_settings, RANKS_PER_HOST_VARIABLE "=%d", max_ranks);
}

const Launcher srun_launcher = {
    .check_available = check_allocation,
    .add_command = add_srun_command,
    .rank_variables = {[RANK_SCOPE_HOST] = {"SLURM_LOCALID", RANKS_PER_HOST_VARIABLE},
                       [RANK_SCOPE_WORLD] = {"SLURM_PROCID", "SLURM_NTASKS"}},
};
