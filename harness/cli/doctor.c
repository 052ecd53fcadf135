#include "harness/cli/command.h"
#include "harness/fabrics/adapter_selection.h"
#include "harness/fabrics/lab.h"
#include "harness/launchers/host_discovery.h"
#include "harness/launchers/mpi_implementation.h"
#include "harness/planning/catalog.h"
#include "harness/planning/planner.h"
#include "harness/runner/launch.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/temporary_directories.h"

#include <string.h>
#include <sys/resource.h>

static constexpr double COMMAND_TIMEOUT_SECONDS = 60;
static constexpr size_t MAX_LISTED_HOSTS = 8;

/* A problem prevents measurements, and a note only limits which are possible. */
typedef enum { SEVERITY_OK, SEVERITY_NOTE, SEVERITY_PROBLEM } Severity;

static int problem_count;

static PRINTF_LIKE(3) void print_finding(Severity severity, const char *topic, const char *format, ...) {
    AUTO_FREE char *text = TEXT_FROM_ARGUMENTS(format);
    printf("%-8s %-10s %s\n", (const char *[]){"ok", "note", "PROBLEM"}[severity], topic, text);
    fflush(stdout);
    problem_count += severity == SEVERITY_PROBLEM;
}

static void print_hint(const char *text) {
    printf("%20scure: %s\n", "", text);
}

/* The first line that `program --version` prints, or nullptr. */
static char *read_program_version(char *program) {
    char *version = program ? process_capture_output((char *[]){program, "--version", nullptr}, nullptr,
                                                     COMMAND_TIMEOUT_SECONDS)
                            : nullptr;
    if (version)
        version[strcspn(version, "\n")] = '\0';
    return version;
}

static void check_launcher(void) {
    AUTO_FREE char *path = mpi_find_mpirun();
    AUTO_FREE char *version = read_program_version(path);
    if (!version) {
        print_finding(SEVERITY_PROBLEM, "launcher", "%s",
                      path ? "mpirun does not run" : "there is no mpirun");
        print_hint("install openmpi-bin, load your site's MPI module, or set MPIMETER_MPIRUN to its path");
    } else if (!mpi_matches_version(version)) {
        print_finding(SEVERITY_PROBLEM, "launcher",
                      "%s (%s) is not of the library that the workers were built with", path, version);
        print_hint(
            "set MPIMETER_MPIRUN to that library's mpirun, or build again with this one's mpicc as MPICC");
    } else {
        print_finding(SEVERITY_OK, "launcher", "%s: %s", path, version);
    }
}

static void check_workers(void) {
    AUTO(strings_free) Strings programs = {};
    AUTO(strings_free) Strings benchmarks = catalog_list_benchmarks();
    EACH (variant, catalog_get_variants())
        if (!variant->is_python)
            strings_add_unique(&programs, variant->program);
    int previous_problem_count = problem_count;
    EACH (program, &programs) {
        AUTO_FREE char *description = process_capture_output((char *[]){*program, "describe", nullptr},
                                                             nullptr, COMMAND_TIMEOUT_SECONDS);
        if (!description)
            print_finding(SEVERITY_PROBLEM, "workers", "%s does not start", *program);
    }
    if (!programs.count)
        print_finding(SEVERITY_PROBLEM, "workers", "there are none beside this program");
    if (problem_count > previous_problem_count)
        print_hint(
            "load the libraries that they were built with (ldd names those missing), or run make again");
    else
        print_finding(SEVERITY_OK, "workers", "%zu programs with %zu benchmarks", programs.count,
                      benchmarks.count);
}

static void check_gnuplot(void) {
    AUTO_FREE char *version = read_program_version("gnuplot");
    print_finding(version ? SEVERITY_OK : SEVERITY_NOTE, "gnuplot", "%s",
                  version ? version : "is missing, so reports have no figures");
    if (!version)
        print_hint("install gnuplot-nox");
}

typedef struct {
    StringMap packages;
    VECTOR(Strings) dependents; /* by index in `packages` */
} MissingPackages;

static Strings *get_dependents(MissingPackages *missing, const char *package) {
    size_t index = string_map_intern(&missing->packages, package);
    if (index == missing->dependents.count)
        PUSH(&missing->dependents, (Strings){});
    return &missing->dependents.items[index];
}

static void free_missing_packages(MissingPackages *missing) {
    EACH (names, &missing->dependents)
        strings_free(names);
    free(missing->dependents.items);
    string_map_free(&missing->packages);
}

static void check_packages(void) {
    AUTO(free_missing_packages) MissingPackages missing = {};
    EACH (variant, catalog_get_variants()) {
        const char *package = catalog_find_missing_package(variant);
        if (package)
            strings_addf(get_dependents(&missing, package), "%s %s", variant->name, variant->variant);
    }
    if (!file_exists(SMPIMAIN))
        strings_add(get_dependents(&missing, "libsimgrid-dev"), "the sim: fabrics");
    for (size_t i = 0; i < missing.dependents.count; i++) {
        const char *package = missing.packages.keys.items[i];
        AUTO_FREE char *list = strings_join(&missing.dependents.items[i], ", ");
        AUTO_FREE char *hint = text_format("install %s%s", package,
                                           text_starts_with(package, "lib") ? " and run make again" : "");
        print_finding(SEVERITY_NOTE, "packages", "without %s these are skipped: %s", package, list);
        print_hint(hint);
    }
    if (!missing.dependents.count)
        print_finding(SEVERITY_OK, "packages", "all optional ones are installed");
}

static void check_host(const HostInfo *host, bool is_listed) {
    const char *name = host->name;
    int cores = host->allowed_core_count;
    AUTO_FREE char *adapters = host_format_adapters(host);
    if (is_listed || cores < 2)
        print_finding(cores < 2 ? SEVERITY_NOTE : SEVERITY_OK, "cores", "%s lets us use %d", name, cores);
    if (cores < 2)
        print_hint("two ranks here would share it and be marked; ask the batch system or container for more");
    if (is_listed)
        print_finding(SEVERITY_OK, "adapters", "%s has %s", name, adapters);
    if (!host->allows_cross_memory) {
        print_finding(SEVERITY_NOTE, "memory",
                      "%s denies cross-memory attach, so shm copies large messages twice", name);
        print_hint("give the container CAP_SYS_PTRACE, or set kernel.yama.ptrace_scope to 1 or 0");
    }
}

static void check_fabrics(const Cluster *cluster) {
    AUTO(strings_free) Strings networks = fabric_list_networks(&cluster->discovered_hosts);
    AUTO(strings_free) Strings fabrics = {};
    strings_add(&fabrics, "shm");
    strings_extend(&fabrics, &networks);
    if (cluster->hosts.count < 2)
        strings_add_unique(&fabrics, "tcp");
    AUTO_FREE char *list = strings_join(&fabrics, ", ");
    print_finding(fabrics.count > 1 ? SEVERITY_OK : SEVERITY_PROBLEM, "fabrics", "%s", list);
    if (fabrics.count == 1)
        print_hint(
            "no network joins all the hosts; bring one up, or name its interface with --fabric tcp:IFACE");
    struct rlimit locked;
    if ((strings_contain(&fabrics, "ib") || strings_contain(&fabrics, "roce")) &&
        getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur != RLIM_INFINITY) {
        print_finding(SEVERITY_NOTE, "memory", "only %s may be locked, and RDMA needs more",
                      format_bytes(locked.rlim_cur).text);
        print_hint(
            "set memlock to unlimited in /etc/security/limits.conf, and for the batch system's daemon");
    }
}

static bool check_cluster(Cluster *cluster) {
    if (cluster_discover_hosts(cluster)) {
        print_finding(SEVERITY_PROBLEM, "hosts", "%s", error_get_message());
        return false;
    }
    for (size_t i = 0; i < cluster->discovered_hosts.count; i++)
        check_host(&cluster->discovered_hosts.items[i], i < MAX_LISTED_HOSTS);
    check_fabrics(cluster);
    return true;
}

static void check_namespaces(void) {
    if (emulator_check_availability() == STATUS_OK) {
        print_finding(SEVERITY_OK, "namespaces", "the lab can make its hosts");
        return;
    }
    print_finding(SEVERITY_NOTE, "namespaces", "the lab is skipped: %s", error_get_message());
    print_hint(
        "install iproute2, and allow user namespaces: sysctl user.max_user_namespaces=10000, on Ubuntu "
        "kernel.apparmor_restrict_unprivileged_userns=0, in Docker --privileged");
}

/* The default variant of a two-rank benchmark that needs no input, or nullptr. */
static const BenchmarkManifest *find_pair_benchmark(void) {
    EACH (variant, catalog_get_variants())
        if (variant->kind == KIND_PAIR && !*variant->inputs)
            return catalog_find_variant(variant->name, nullptr);
    return nullptr;
}

static void check_job(const LaunchContext *context, const Job *job) {
    AUTO(launch_record_free) LaunchRecord record = {};
    if (launch_measure_job(context, job, "", &record)) {
        print_finding(SEVERITY_PROBLEM, "launch", "2 ranks on %s: %s", job->fabric->name,
                      error_get_message());
        print_hint("mend the problems above first; `mpimeter run --dry-run` prints commands to try by hand");
    } else {
        const char *verification = verification_names[record.measurements.items[0].verification];
        print_finding(SEVERITY_OK, "launch", "2 ranks on %s took %s with %s; the wire is %s",
                      job->fabric->name, format_seconds(record.wall_seconds).text, record.mpi_version,
                      verification);
    }
}

static void check_launches(const BenchmarkManifest *manifest, const Arguments *user_arguments,
                           bool is_local) {
    AUTO(arguments_free) Arguments arguments = {};
    const char *temporary = is_local ? getenv("TMPDIR") : ".";
    strings_add(&arguments.operands, manifest->name);
    arguments_set(&arguments, "variant", manifest->variant);
    arguments_set(&arguments, "sizes", "64K");
    arguments_set(&arguments, "timeout", "60");
    for (size_t i = 0; i < user_arguments->names.count; i++)
        arguments_set(&arguments, user_arguments->names.items[i], user_arguments->values.items[i]);
    AUTO_FREE char *directory = path_make_absolute(temporary ? temporary : "/tmp");
    AUTO_FREE char *scratch = text_format("%s/.mpimeter-XXXXXX", directory);
    AUTO(plan_free) Plan plan = {};
    if (plan_create(&arguments, nullptr, &plan)) {
        print_finding(SEVERITY_PROBLEM, "launch", "%s", error_get_message());
    } else if (!temporary_directory_create(scratch)) {
        print_finding(SEVERITY_PROBLEM, "launch", "cannot write in %s", directory);
        print_hint(is_local ? "set TMPDIR to a directory of your own"
                            : "change to a directory of your own that all hosts share");
    } else {
        for (size_t i = 0; i < plan.jobs.count && !process_is_interrupted(); i++)
            check_job(&(LaunchContext){.cluster = &plan.cluster, .scratch_directory = scratch},
                      &plan.jobs.items[i]);
        temporary_directory_remove(scratch);
    }
}

static Status run_doctor_command(const Arguments *arguments) {
    if (arguments->operands.count || arguments->command.count)
        return FAILURE(STATUS_BAD_INPUT, "`doctor` takes no names; give hosts as --hosts a,b");
    AUTO(cluster_free) Cluster cluster = {};
    TRY(cluster_read(arguments, &cluster));
    check_launcher();
    check_workers();
    check_gnuplot();
    check_packages();
    check_namespaces();
    process_catch_interrupts();
    const BenchmarkManifest *benchmark = find_pair_benchmark();
    if (check_cluster(&cluster) && benchmark)
        check_launches(benchmark, arguments, cluster_is_local(&cluster));
    if (problem_count)
        return FAILURE(STATUS_FAILED, "%d problem%s to mend before measuring", problem_count,
                       problem_count == 1 ? "" : "s");
    return STATUS_OK;
}

const Command doctor_command = {.name = "doctor",
                                .operands = "[OPTION...]",
                                .summary =
                                    "Check that this machine or cluster is ready, and say how to mend it",
                                .options = (const Option *const[]){cluster_options, nullptr},
                                .examples = "mpimeter doctor\n"
                                            "mpimeter doctor --hosts node1,node2",
                                .run = run_doctor_command};
