/* MPICH, and any other library that has its launcher, Hydra. */
#include "harness/launchers/mpi_implementation.h"
#include "harness/protocol/preload.h"
#include "harness/util/scope.h"

static void add_mpirun_arguments(int ranks, const Strings *hosts, Strings *command) {
    STRINGS_ADD(command, "--bind-to", "none", "-n");
    strings_addf(command, "%d", ranks);
    AUTO_FREE char *list = strings_join(hosts, ",");
    if (hosts->count)
        STRINGS_ADD(command, "-hosts", list);
}

/* The library uses UCX or libfabric, and may ignore these settings; fabric verification detects that. */
static void add_transport_settings(Transport transport, Strings *settings) {
    switch (transport) {
    case TRANSPORT_SHARED_MEMORY:
        STRINGS_ADD(settings, "MPIR_CVAR_NOLOCAL=0", "UCX_TLS=sm,self");
        break;
    case TRANSPORT_SOCKETS:
        STRINGS_ADD(settings, "MPIR_CVAR_NOLOCAL=1", "UCX_TLS=tcp,self", "FI_PROVIDER=tcp");
        break;
    case TRANSPORT_VERBS:
        STRINGS_ADD(settings, "MPIR_CVAR_NOLOCAL=1", "UCX_TLS=rc,self", "FI_PROVIDER=verbs");
        break;
    }
}

static void add_adapter_settings(Transport transport, const char *adapter, Strings *settings) {
    strings_addf(settings, "UCX_NET_DEVICES=%s", adapter);
    if (transport == TRANSPORT_SOCKETS)
        strings_addf(settings, "FI_TCP_IFACE=%s", adapter);
}

static void add_world_size_settings(const char *report_path, Strings *settings) {
    strings_addf(settings, PMI_MARKER_VARIABLE "=%s", report_path);
}

/* The report is pin's empty marker file. A PMI client takes its size from the launcher. */
static int parse_world_size(const char *, int requested_ranks) {
    return requested_ranks;
}

static void add_agent_settings(const char *agent, const char *, Strings *settings) {
    strings_add(settings, "HYDRA_LAUNCHER=rsh");
    strings_addf(settings, "HYDRA_LAUNCHER_EXEC=%s", agent);
}

const MpiImplementation mpich_implementation = {
    .name = "MPICH or a derivative",
    .abi = "mpich",
    .pmi_plugin = "pmi2",
    .add_mpirun_arguments = add_mpirun_arguments,
    .add_transport_settings = add_transport_settings,
    .add_adapter_settings = add_adapter_settings,
    .add_world_size_settings = add_world_size_settings,
    .parse_world_size = parse_world_size,
    .rank_variables = {[RANK_SCOPE_HOST] = {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                       [RANK_SCOPE_WORLD] = {"PMI_RANK", "PMI_SIZE"}},
    .add_agent_settings = add_agent_settings,
};
