#include "harness/launchers/host_discovery.h"

#include "harness/launchers/launch_command.h"
#include "harness/protocol/discovery.h"
#include "harness/system/host.h"
#include "harness/util/scope.h"

/* One process on each host, which prints its HostInfo. */
static Invocation create_discovery_invocation(const Cluster *cluster) {
    Invocation invocation = {.environment = environment_create(&(Strings){}, false)};
    AUTO_FREE RankPlacement placement = {};
    while (placement.count < cluster->hosts.count)
        PUSH(&placement, 1);
    launch_command_add_launcher(cluster, &placement, (int)placement.count, &invocation);
    launch_command_add_pin(1, "discover", &invocation);
    return invocation;
}

static Status check_discovered_hosts(const Cluster *cluster, const HostInfos *hosts) {
    AUTO(string_map_free) StringMap host_indexes = {};
    for (size_t i = 0; i < hosts->count; i++) {
        const char *name = hosts->items[i].name, *requested_name = cluster->hosts.items[i].name;
        if (!*name)
            return FAILURE(STATUS_FAILED,
                           "%s did not respond; check that the launcher belongs to the MPI library that "
                           "mpimeter was built with",
                           requested_name);
        size_t first_index = string_map_intern(&host_indexes, name);
        if (first_index != i)
            return FAILURE(STATUS_FAILED,
                           "%zu hosts were asked for, but %s and %s are both %s; name different machines",
                           hosts->count, cluster->hosts.items[first_index].name, requested_name, name);
    }
    return STATUS_OK;
}

static Status discover_remote_hosts(Cluster *cluster) {
    AUTO(invocation_free) Invocation invocation = create_discovery_invocation(cluster);
    AUTO_FREE char *output = nullptr;
    ProcessResult result;
    TRY(invocation_run(&invocation, (Process){.capture = &output, .timeout = cluster->discovery_timeout},
                       true, &result));
    if (result.timed_out || result.exit_status) {
        AUTO_FREE char *cause = result.timed_out
                                    ? text_format("timed out after %g s", cluster->discovery_timeout)
                                    : invocation_summarize_output(&invocation, output, 0);
        return FAILURE(STATUS_FAILED,
                       "cannot start on the hosts; check that the launcher reaches each without a password "
                       "or a firewall in the way, and that mpimeter has the same path there: %s",
                       cause);
    }
    AUTO(host_infos_free) HostInfos hosts = discovery_parse_output(output, cluster->hosts.count);
    TRY(check_discovered_hosts(cluster, &hosts));
    cluster->discovered_hosts = STEAL(hosts);
    return STATUS_OK;
}

Status cluster_discover_hosts(Cluster *cluster) {
    if (cluster->discovered_hosts.count || (cluster->is_dry_run && !cluster_is_local(cluster)))
        return STATUS_OK;
    if (cluster_is_local(cluster))
        PUSH(&cluster->discovered_hosts, host_discover());
    else
        TRY(discover_remote_hosts(cluster));
    for (size_t i = 0; i < cluster->hosts.count; i++) {
        ClusterHost *host = &cluster->hosts.items[i];
        int allowed = cluster->discovered_hosts.items[i].allowed_core_count;
        /* An allocation may have fewer cores than the affinity mask allows. */
        host->cores = host->cores && host->cores < allowed ? host->cores : allowed;
    }
    return STATUS_OK;
}
