#include "harness/fabrics/fabric.h"

#include "harness/launchers/host_discovery.h"
#include "harness/system/adapters.h"
#include "harness/system/host.h"
#include "harness/util/scope.h"

typedef struct {
    const char *name, *syntax;
    const FabricBackend *backend;
} BackendEntry;

#define DECLARE_BACKEND(name, syntax) extern const FabricBackend name##_backend;
#define LIST_BACKEND(name, syntax) {#name, syntax, &name##_backend},

FABRIC_BACKENDS(DECLARE_BACKEND, )
static const BackendEntry BACKENDS[] = {FABRIC_BACKENDS(LIST_BACKEND, )};

/* The syntax is "" for no argument, starts with ':' for a required one, and with '[' for an optional one. A
 * network's argument names an adapter, so it may not be empty. */
static bool is_valid_argument(const BackendEntry *entry, const char *argument) {
    return argument ? *entry->syntax && (*argument || !entry->backend->priority) : *entry->syntax != ':';
}

Status fabric_open(const char *name, Cluster *cluster, Fabric *fabric) {
    *fabric = (Fabric){.name = text_copy(name),
                       .requested_name = text_copy(name),
                       .source = adapters_get_sysfs_override() ? SOURCE_EMULATED : SOURCE_MEASURED};
    char *argument = text_copy(name);
    AUTO_FREE char *backend_name = strsep(&argument, ":");
    for (size_t i = 0; i < COUNT_OF(BACKENDS); i++)
        if (text_equals(backend_name, BACKENDS[i].name) && is_valid_argument(&BACKENDS[i], argument))
            fabric->backend = BACKENDS[i].backend;
    Status status = fabric->backend
                        ? fabric->backend->open(argument, cluster, fabric)
                        : FAILURE(STATUS_BAD_INPUT, "there is no such fabric; use one of " FABRIC_NAMES);
    return status == STATUS_BAD_INPUT ? FAILURE(status, "--fabric %s: %s", name, error_get_message())
                                      : status;
}

void fabric_free(Fabric *fabric) {
    if (fabric->state)
        fabric->backend->free_state(fabric->state);
    free(fabric->name);
    free(fabric->requested_name);
    free(fabric->adapter);
    free(fabric->platform);
    strings_free(&fabric->platform_arguments);
    free(fabric->unavailable);
    free(fabric->adapters.items);
    string_map_free(&fabric->host_names);
    strings_free(&fabric->settings);
}

const char *fabric_get_unsupported_reason(const Fabric *fabric, const LaunchRequest *request) {
    return fabric->backend->get_unsupported_reason ? fabric->backend->get_unsupported_reason(request)
                                                   : nullptr;
}

Invocation fabric_prepare_invocation(const Fabric *fabric, const Cluster *cluster,
                                     const LaunchRequest *request) {
    Invocation invocation = {.environment = environment_create(&fabric->settings, fabric->pinned)};
    strings_extend(&invocation.rank_settings, &request->rank_settings);
    if (fabric->backend->add_command)
        fabric->backend->add_command(fabric, request, &invocation);
    else
        backend_add_mpi_command(fabric, cluster, request, RANK_SCOPE_HOST, &invocation);
    return invocation;
}

const AdapterInfo *fabric_find_adapter(const Fabric *fabric, const char *host_name) {
    ptrdiff_t index = string_map_find(&fabric->host_names, host_name);
    return index < 0 ? nullptr : fabric->adapters.items[index];
}

static int compare_priorities(const void *a, const void *b) {
    return ((const BackendEntry *)b)->backend->priority - ((const BackendEntry *)a)->backend->priority;
}

Strings fabric_list_networks(const HostInfos *hosts) {
    BackendEntry entries[COUNT_OF(BACKENDS)];
    memcpy(entries, BACKENDS, sizeof entries);
    qsort(entries, COUNT_OF(entries), sizeof *entries, compare_priorities);
    Strings names = {};
    AUTO(strings_free) Strings software_names = {};
    for (size_t i = 0; i < COUNT_OF(entries) && entries[i].backend->priority; i++) {
        AdapterQuery query = {.kind = entries[i].backend->adapter_kind,
                              .noun = entries[i].backend->adapter_noun};
        AUTO_FREE AdapterSelection selection = {};
        if (adapter_select_for_hosts(hosts, &query, &selection) == STATUS_OK)
            strings_add(adapter_selection_has_software(&selection) ? &software_names : &names,
                        entries[i].name);
    }
    strings_extend(&names, &software_names);
    return names;
}

Status fabric_list_defaults(Cluster *cluster, bool is_kernel, Strings *names) {
    if (cluster->hosts.count < 2) {
        *names = strings_split(is_kernel ? "shm" : "shm,tcp", ",");
        return STATUS_OK;
    }
    TRY(cluster_discover_hosts(cluster));
    /* A dry run discovers no remote host, and uses this machine's adapters instead. */
    AUTO(host_infos_free) HostInfos local = {};
    if (!cluster->discovered_hosts.count)
        PUSH(&local, host_discover());
    AUTO(strings_free)
    Strings networks = fabric_list_networks(local.count ? &local : &cluster->discovered_hosts);
    for (size_t i = 0; i < networks.count && !(is_kernel && i); i++)
        strings_add(names, networks.items[i]);
    /* fabric_open then reports why no network connects the hosts. */
    if (!networks.count)
        strings_add(names, "tcp");
    return STATUS_OK;
}

int fabric_get_capacity(const Fabric *fabric, const Cluster *cluster, bool fill_hosts) {
    if (fabric->backend->get_capacity)
        return fabric->backend->get_capacity(fabric, cluster);
    return cluster_get_capacity(cluster, fabric->one_host ? 1 : SIZE_MAX,
                                fill_hosts || fabric->one_host || cluster->hosts.count < 2);
}
