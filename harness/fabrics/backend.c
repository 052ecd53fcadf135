#include "harness/fabrics/backend.h"

#include "harness/launchers/host_discovery.h"
#include "harness/launchers/launch_command.h"
#include "harness/util/scope.h"

Status backend_pin_transport(Fabric *fabric, const char *expected_transport, const char *adapter) {
    const MpiImplementation *mpi = mpi_get_implementation();
    fabric->expected_transport = expected_transport;
    fabric->pinned = true;
    mpi->add_transport_settings(fabric->backend->transport, &fabric->settings);
    if (adapter) {
        fabric->adapter = text_copy(adapter);
        mpi->add_adapter_settings(fabric->backend->transport, adapter, &fabric->settings);
    }
    return environment_check_enforced(&fabric->settings);
}

Status backend_open_network(const char *requested_adapter, Cluster *cluster, Fabric *fabric) {
    const FabricBackend *backend = fabric->backend;
    const char *transport = adapter_kind_names[backend->adapter_kind];
    TRY(cluster_discover_hosts(cluster));
    if (!cluster->discovered_hosts.count) {
        if (!requested_adapter)
            log_message(
                "a dry run asks the hosts nothing, so ADAPTER stands for the one that %s would choose",
                transport);
        return backend_pin_transport(fabric, transport, requested_adapter ? requested_adapter : "ADAPTER");
    }
    TRY(adapter_select_for_hosts(
        &cluster->discovered_hosts,
        &(AdapterQuery){backend->adapter_kind, backend->adapter_noun, requested_adapter}, &fabric->adapters));
    EACH (host, &cluster->discovered_hosts)
        string_map_intern(&fabric->host_names, host->name);
    if (adapter_selection_has_software(&fabric->adapters)) {
        fabric->source = SOURCE_EMULATED;
        /* Otherwise UCX drops every UD packet that soft-RoCE delivers, and cannot connect. */
        strings_add(&fabric->settings, "UCX_UD_VERBS_ETH_DGID_CHECK=n");
    }
    return backend_pin_transport(fabric, transport, fabric->adapters.items[0]->name);
}

/* The settings for the ranks of the host whose adapter is `adapter`, which may be nullptr. */
static Strings create_host_settings(const Fabric *fabric, const LaunchRequest *request,
                                    const AdapterInfo *adapter) {
    const char *name = adapter ? adapter->name : fabric->adapter;
    Strings settings = {};
    strings_addf(&settings, "MPIMETER_WIRE=%s%s%s", fabric->expected_transport, name ? ":" : "",
                 name ? name : "");
    if (!request->is_kernel)
        strings_addf(&settings, "MPIMETER_NEAR=%s", adapter ? adapter->near_cpus : "");
    if (!text_equals(name, fabric->adapter))
        mpi_get_implementation()->add_adapter_settings(fabric->backend->transport, name, &settings);
    return settings;
}

/* The first host's settings apply to all hosts. Those that differ on another host follow as @HOST/SETTING. */
static void add_host_settings(const Fabric *fabric, const LaunchRequest *request, Strings *rank_settings) {
    const AdapterSelection *adapters = &fabric->adapters;
    AUTO(strings_free)
    Strings common = create_host_settings(fabric, request, adapters->count ? adapters->items[0] : nullptr);
    EACH (setting, &common)
        if (!text_ends_with(*setting, "="))
            strings_add(rank_settings, *setting);
    const MpiImplementation *mpi = mpi_get_implementation();
    if (fabric->adapter && mpi->add_conflicting_variables)
        mpi->add_conflicting_variables(rank_settings);
    for (size_t i = 1; i < adapters->count; i++) {
        AUTO(strings_free) Strings settings = create_host_settings(fabric, request, adapters->items[i]);
        EACH (setting, &settings)
            if (!strings_contain(&common, *setting))
                strings_addf(rank_settings, "@%s/%s", fabric->host_names.keys.items[i], *setting);
    }
}

/* The driver found a Python variant's modules with these variables, and PySpark finds Java with them. */
static void add_interpreter_settings(Strings *rank_settings) {
    static const char *const NAMES[] = {"PYTHONPATH", "JAVA_HOME", "SPARK_HOME"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *value = getenv(NAMES[i]);
        if (value)
            strings_addf(rank_settings, "%s=%s", NAMES[i], value);
    }
}

void backend_add_mpi_command(const Fabric *fabric, const Cluster *cluster, const LaunchRequest *request,
                             RankScope scope, Invocation *invocation) {
    AUTO_FREE RankPlacement placement =
        cluster_place_ranks(cluster, request->ranks, fabric->one_host ? 1 : SIZE_MAX);
    if (request->uses_mpi || !cluster_is_local(cluster))
        launch_command_add_launcher(cluster, &placement, request->ranks, invocation);
    if (request->ranks > 1)
        add_host_settings(fabric, request, &invocation->rank_settings);
    if (request->is_python && !cluster_is_local(cluster))
        add_interpreter_settings(&invocation->rank_settings);
    launch_command_add_pin(request->threads, scope == RANK_SCOPE_WORLD ? "world" : "host", invocation);
    strings_extend(&invocation->command, &request->program);
    strings_extend(&invocation->command, &request->arguments);
}
