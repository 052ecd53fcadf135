/* Open MPI 4 and 5. */
#include "harness/launchers/mpi_implementation.h"
#include "harness/launchers/settings_file.h"
#include "harness/util/scope.h"

static int get_built_version(void) {
    return mpi_get_build()->open_mpi_version;
}

/* Version 4's mpiexec calls itself OpenRTE. */
static int parse_version(const char *version_text) {
    bool is_open_mpi = strstr(version_text, " (Open") || text_starts_with(version_text, "Open MPI ");
    return is_open_mpi ? (int)strtol(strrchr(version_text, ' ') + 1, nullptr, 10) : 0;
}

static void add_mpirun_arguments(int ranks, const Strings *hosts, Strings *command) {
    STRINGS_ADD(command, "--bind-to", "none", "--map-by", "slot:oversubscribe", "-n");
    strings_addf(command, "%d", ranks);
    AUTO_FREE char *list = strings_join(hosts, ",");
    if (hosts->count)
        STRINGS_ADD(command, "--host", list);
}

static void add_transport_settings(Transport transport, Strings *settings) {
    /* These libraries select their own transports for collectives. */
    STRINGS_ADD(settings, "OMPI_MCA_coll_hcoll_enable=0", "OMPI_MCA_coll_ucc_enable=0");
    /* UCX ignores `btl`, so the PML is always pinned too. */
    switch (transport) {
    case TRANSPORT_SHARED_MEMORY:
        STRINGS_ADD(settings, "OMPI_MCA_pml=ob1",
                    get_built_version() < 5 ? "OMPI_MCA_btl=self,vader" : "OMPI_MCA_btl=self,sm");
        break;
    case TRANSPORT_SOCKETS:
        STRINGS_ADD(settings, "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_osc=^ucx");
        break;
    case TRANSPORT_VERBS:
        STRINGS_ADD(settings, "OMPI_MCA_pml=ucx", "OMPI_MCA_pml_ucx_tls=any", "OMPI_MCA_pml_ucx_devices=any",
                    "OMPI_MCA_btl=self", "UCX_TLS=rc,self");
        break;
    }
}

static void add_adapter_settings(Transport transport, const char *adapter, Strings *settings) {
    strings_addf(settings, "%s=%s",
                 transport == TRANSPORT_VERBS ? "UCX_NET_DEVICES" : "OMPI_MCA_btl_tcp_if_include", adapter);
}

/* Version 5's launcher copies this from the user's file to the ranks, where it conflicts with if_include. */
static void add_conflicting_variables(Strings *names) {
    if (get_built_version() >= 5)
        strings_add(names, "OMPI_MCA_btl_tcp_if_exclude");
}

/* Otherwise Open MPI prints an error for each large message. */
static void disable_cross_memory(Strings *settings) {
    strings_add(settings, get_built_version() < 5 ? "OMPI_MCA_btl_vader_single_copy_mechanism=none"
                                                  : "OMPI_MCA_smsc=^cma");
}

/* nullptr if it is unknown. */
static const char *get_site_directory(void) {
    const char *relocated = getenv("OPAL_SYSCONFDIR"), *built = mpi_get_build()->settings_directory;
    return relocated ? relocated : *built ? built : nullptr;
}

static void read_file_settings(Strings *settings) {
    const char *home = getenv("HOME"), *requested = getenv("OMPI_MCA_mca_base_param_files");
    AUTO(strings_free) Strings paths = strings_split(requested, ",");
    EACH (path, &paths)
        settings_file_read("", *path, "OMPI_MCA_", settings);
    if (!requested) {
        settings_file_read(home, "/.openmpi/mca-params.conf", "OMPI_MCA_", settings);
        settings_file_read(get_site_directory(), "/openmpi-mca-params.conf", "OMPI_MCA_", settings);
    }
    if (get_built_version() >= 5) {
        settings_file_read(home, "/.prte/mca-params.conf", "PRTE_MCA_", settings);
        settings_file_read(get_site_directory(), "/prte-mca-params.conf", "PRTE_MCA_", settings);
    }
}

static char *read_enforced_settings(Strings *settings) {
    static const char NAME[] = "/openmpi-mca-params-override.conf";
    const char *directory = get_site_directory();
    settings_file_read(directory, NAME, "OMPI_MCA_", settings);
    return text_format("%s%s", directory ? directory : "", NAME);
}

/* Open MPI's dump of its parameters states the size of MPI_COMM_WORLD. The source "api" keeps the
 * environment's values out of it. */
static void add_world_size_settings(const char *report_path, Strings *settings) {
    strings_add(settings, "OMPI_MCA_mpi_show_mca_params=api");
    strings_addf(settings, "OMPI_MCA_mpi_show_mca_params_file=%s", report_path);
}

static int parse_world_size(const char *report, int) {
    static const char PREFIX[] = "(out of a total of ";
    const char *match = strstr(report, PREFIX);
    return match ? (int)strtol(match + strlen(PREFIX), nullptr, 10) : 0;
}

static void add_launcher_settings(const Strings *fabric_settings, Strings *settings) {
    STRINGS_ADD(settings, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                "OMPI_MCA_odls_base_sigkill_timeout=0");
    /* PCI discovery is half of a launch's cost, and only RDMA transports use its result. */
    if (strings_contain(fabric_settings, "OMPI_MCA_pml=ob1"))
        STRINGS_ADD(settings, "HWLOC_COMPONENTS=-linuxio,-x86", "HWLOC_PLUGINS_PATH=/nonexistent");
}

static void add_agent_settings(const char *agent, const char *directory, Strings *settings) {
    STRINGS_ADD(settings, "OMPI_MCA_plm=rsh", "OMPI_MCA_plm_rsh_no_tree_spawn=1",
                "OMPI_MCA_orte_keep_fqdn_hostnames=1", "PRTE_MCA_plm=ssh", "PRTE_MCA_plm_ssh_no_tree_spawn=1",
                "PRTE_MCA_prte_keep_fqdn_hostnames=1");
    strings_addf(settings, "OMPI_MCA_plm_rsh_agent=%s", agent);
    strings_addf(settings, "PRTE_MCA_plm_ssh_agent=%s", agent);
    strings_addf(settings, "OMPI_MCA_orte_tmpdir_base=%s", directory);
    strings_addf(settings, "PRTE_MCA_prte_tmpdir_base=%s", directory);
}

const MpiImplementation open_mpi_implementation = {
    .name = "Open MPI",
    .abi = "openmpi",
    .pmi_plugin = "pmix",
    .parse_version = parse_version,
    .get_built_version = get_built_version,
    .add_mpirun_arguments = add_mpirun_arguments,
    .add_transport_settings = add_transport_settings,
    .add_adapter_settings = add_adapter_settings,
    .add_conflicting_variables = add_conflicting_variables,
    .disable_cross_memory = disable_cross_memory,
    .read_file_settings = read_file_settings,
    .read_enforced_settings = read_enforced_settings,
    .add_world_size_settings = add_world_size_settings,
    .parse_world_size = parse_world_size,
    .add_launcher_settings = add_launcher_settings,
    .file_prefix = "OMPI_MCA_",
    .disable_files_setting = "OMPI_MCA_mca_base_param_files=/dev/null",
    .recorded_prefixes = TEXT_LIST("OMPI_MCA_", "PMIX_MCA_", "PRTE_MCA_"),
    .transport_prefixes = TEXT_LIST("OMPI_MCA_pml=", "OMPI_MCA_btl=", "OMPI_MCA_btl_tcp_if_"),
    .placement_prefixes =
        TEXT_LIST("OMPI_MCA_rmaps_", "OMPI_MCA_hwloc_base_", "PRTE_MCA_rmaps_", "PRTE_MCA_hwloc_default_"),
    .abort_notices = TEXT_LIST("Primary job", "mpirun detected", "prterun detected", "MPI_ABORT was"),
    .rank_variables = {[RANK_SCOPE_HOST] = {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                       [RANK_SCOPE_WORLD] = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}},
    .oversubscription_settings = TEXT_LIST("OMPI_MCA_mpi_yield_when_idle=1"),
    .session_variables = TEXT_LIST("OMPI_MCA_orte_local_tmpdir_base", "PRTE_MCA_prte_local_tmpdir_base"),
    .session_suffix = "_tmpdir_base",
    .segment_variables =
        TEXT_LIST("OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory",
                  "OMPI_MCA_osc_sm_backing_directory", "OMPI_MCA_osc_rdma_backing_directory"),
    .segment_suffix = "_backing_directory",
    .add_agent_settings = add_agent_settings,
};
