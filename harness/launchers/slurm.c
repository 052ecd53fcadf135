#include "harness/launchers/slurm.h"

#include "harness/launchers/cluster.h"
#include "harness/launchers/scheduler.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

bool slurm_is_in_allocation(void) {
    return getenv("SLURM_JOB_ID") && getenv("SLURM_JOB_NODELIST");
}

int slurm_get_node_value(const char *list, size_t index) {
    for (char *rest = (char *)list; rest; rest = *rest == ',' ? rest + 1 : nullptr) {
        long count = strtol(rest, &rest, 10);
        size_t repeats = text_starts_with(rest, "(x") ? strtoul(rest + 2, &rest, 10) : 1;
        if (index < repeats)
            return count > 0 && count <= MAX_SLOTS ? (int)count : 0;
        index -= repeats;
        rest += *rest == ')';
    }
    return 0;
}

static Status add_allocated_hosts(Cluster *cluster) {
    char *nodes = getenv("SLURM_JOB_NODELIST");
    /* Only ranges need scontrol. */
    AUTO_FREE char *expanded =
        nodes && strchr(nodes, '[')
            ? process_capture_output((char *[]){"scontrol", "show", "hostnames", nodes, nullptr}, nullptr, 60)
            : text_copy(nodes ? nodes : "");
    if (!expanded)
        return FAILURE(
            STATUS_BAD_INPUT,
            "scontrol cannot list the allocation's nodes (%.300s); put it on PATH, or give --hosts", nodes);
    AUTO(strings_free) Strings names = strings_split(expanded, ",\n");
    EACH (name, &names)
        if (cluster_add_host(cluster, *name, nullptr))
            return FAILURE(STATUS_BAD_INPUT, "SLURM_JOB_NODELIST: %s", error_get_message());
    /* A job that requests no task count is given one task for each hardware thread. */
    const char *tasks =
        getenv("SLURM_NTASKS") || getenv("SLURM_NTASKS_PER_NODE") ? getenv("SLURM_TASKS_PER_NODE") : nullptr;
    for (size_t i = 0; i < cluster->hosts.count; i++) {
        cluster->hosts.items[i].slots = slurm_get_node_value(tasks, i);
        cluster->hosts.items[i].cores = slurm_get_node_value(getenv("SLURM_JOB_CPUS_PER_NODE"), i);
    }
    return STATUS_OK;
}

const Scheduler slurm_scheduler = {
    .is_in_allocation = slurm_is_in_allocation,
    .add_hosts = add_allocated_hosts,
    .host_name_variable = "SLURMD_NODENAME",
    /* Otherwise a launch from inside a step, such as an interactive shell, waits for that step's cores. */
    .launch_setting = "SLURM_OVERLAP=1",
    .allocation_variables = (const char *const[]){"SLURM_JOBID", "SLURM_JOB_ID", "SLURM_NODELIST", nullptr},
};
