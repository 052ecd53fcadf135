/* pin THREADS host|world|discover [[@HOST/]NAME[=VALUE]...] -- COMMAND...
 * Starts one rank on cores of its own, with the given settings. Doing this here, before MPI_Init, gives
 * the same binding under every launcher. `host` binds by the rank's index on its host, and `world` by its
 * index in the job, for emulated hosts. `discover` takes no command, and prints this host's HostInfo. A NAME
 * without a value is unset. */
#include "harness/launchers/launch_directories.h"
#include "harness/launchers/launcher.h"
#include "harness/protocol/discovery.h"
#include "harness/protocol/preload.h"
#include "harness/system/host.h"
#include "harness/system/topology.h"
#include "harness/util/failure.h"
#include "harness/util/scope.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int get_integer_variable(const char *name, int fallback) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, nullptr, 10) : fallback;
}

/* Applies [@HOST/]NAME[=VALUE]. */
static void apply_setting(const char *setting) {
    AUTO_FREE char *copy = text_copy(setting);
    char *value = copy;
    if (*value == '@' && !text_equals(strsep(&value, "/") + 1, host_get_name()))
        return;
    const char *name = strsep(&value, "=");
    if (value)
        setenv(name, value, 1);
    else if (name)
        unsetenv(name);
}

static void restore_forwarded_settings(void) {
    AUTO(strings_free) Strings forwarded = {};
    for (char **entry = environ; *entry; entry++)
        if (text_starts_with(*entry, FORWARDED_PREFIX))
            strings_add(&forwarded, *entry + strlen(FORWARDED_PREFIX));
    EACH (setting, &forwarded)
        apply_setting(*setting);
}

static void wait_until_stderr_is_read(void) {
    constexpr int MAX_POLLS = 2000;
    constexpr int POLL_MICROSECONDS = 200;
    for (int polls = 0, unread; polls < MAX_POLLS && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread;
         polls++)
        usleep(POLL_MICROSECONDS);
}

/* mpirun may split buffered output at any byte to interleave other hosts', so one line is written at a time.
 */
static void print_host_info(void) {
    AUTO(host_info_free) HostInfo host = host_discover();
    AUTO(strings_free)
    Strings lines = discovery_format_lines(launcher_get_rank_position(RANK_SCOPE_WORLD).index, &host);
    EACH (line, &lines) {
        fprintf(stderr, "%s\n", *line);
        wait_until_stderr_is_read();
    }
}

/* Restricts `allowed` to the processors near the network adapter, if those have a core for each worker. */
static void restrict_to_near_cpus(hwloc_topology_t topology, long worker_count, hwloc_bitmap_t allowed) {
    const char *list = getenv("MPIMETER_NEAR");
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(near, list ? list : "");
    hwloc_bitmap_and(near, near, allowed);
    hwloc_bitmap_t cores = topology_get_cores(topology, near);
    if (hwloc_bitmap_weight(cores) >= worker_count)
        hwloc_bitmap_copy(allowed, near);
    hwloc_bitmap_free(cores);
    hwloc_bitmap_free(near);
}

/* Returns false, and binds nothing, if there are more workers than cores. */
static bool bind_rank(int index, int count, int threads) {
    hwloc_topology_t topology = topology_load();
    hwloc_bitmap_t allowed = topology_get_allowed_cpus(topology);
    restrict_to_near_cpus(topology, (long)count * threads, allowed);
    hwloc_bitmap_t cores = topology_get_cores(topology, allowed), rank_cpus = hwloc_bitmap_alloc();
    if ((long)count * threads > hwloc_bitmap_weight(cores))
        return false;
    int core = hwloc_bitmap_first(cores);
    for (int core_index = 0; core >= 0 && core_index < (index + 1) * threads;
         core_index++, core = hwloc_bitmap_next(cores, core))
        if (core_index >= index * threads)
            hwloc_bitmap_or(
                rank_cpus, rank_cpus,
                hwloc_get_obj_by_type(topology, topology_get_core_type(topology), (unsigned)core)->cpuset);
    hwloc_bitmap_and(rank_cpus, rank_cpus, allowed);
    /* A failure shows in the placement that the ranks record. */
    hwloc_set_cpubind(topology, rank_cpus, HWLOC_CPUBIND_PROCESS);
    return true;
}

/* Hydra and Slurm close a rank's PMI socket after its MPI_Finalize. That shows that a program which cannot be
 * probed joined the job. Returns in the child; the parent exits with the child's status. */
static void supervise_pmi_session(void) {
    constexpr int CLOSE_TIMEOUT_MILLISECONDS = 2000;
    const char *marker = getenv(PMI_MARKER_VARIABLE);
    int socket = get_integer_variable("PMI_FD", -1), wait_status = 0;
    if (!marker || socket < 0 || get_integer_variable("PMI_RANK", 0) != 0)
        return;
    pid_t child = fork();
    if (child <= 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        return;
    }
    waitpid(child, &wait_status, 0);
    if (!wait_status &&
        poll(&(struct pollfd){.fd = socket, .events = POLLRDHUP}, 1, CLOSE_TIMEOUT_MILLISECONDS) > 0)
        close(open(marker, O_WRONLY | O_CREAT, 0666));
    exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status));
}

/* `is_bound` is false if the workers oversubscribe the cores. */
static void configure_threads(const char *thread_count, bool is_bound) {
    bool binds_threads = is_bound && strtol(thread_count, nullptr, 10) > 1;
    setenv("OMP_NUM_THREADS", thread_count, 1);
    setenv("OPENBLAS_NUM_THREADS", thread_count, 1);
    setenv("OMP_PROC_BIND", binds_threads ? "close" : "false", 1);
    unsetenv("GOMP_CPU_AFFINITY");
    apply_setting(binds_threads ? "OMP_PLACES=cores" : "OMP_PLACES");
    if (is_bound)
        return;
    setenv("OMP_WAIT_POLICY", "passive", 1);
    EACH_MPI_IMPLEMENTATION(mpi) {
        for (const char *const *setting = mpi->oversubscription_settings; setting && *setting; setting++)
            apply_setting(*setting);
    }
}

int main(int argc, char **argv) {
    restore_forwarded_settings();
    int separator = 3;
    for (; separator < argc && !text_equals(argv[separator], "--"); separator++)
        apply_setting(argv[separator]);
    if (argc > 2 && text_equals(argv[2], "discover")) {
        print_host_info();
        return STATUS_OK;
    }
    if (separator + 1 >= argc) {
        log_message("usage: pin THREADS host|world|discover [[@HOST/]NAME[=VALUE]...] -- COMMAND...");
        return STATUS_BAD_INPUT;
    }
    RankPosition position =
        launcher_get_rank_position(text_equals(argv[2], "world") ? RANK_SCOPE_WORLD : RANK_SCOPE_HOST);
    configure_threads(argv[1], bind_rank(position.index, position.count, (int)strtol(argv[1], nullptr, 10)));
    launch_directories_apply_to_rank();
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a rank never outlives its launcher */
    supervise_pmi_session();
    execvp(argv[separator + 1], argv + separator + 1);
    error_set_errno("cannot start %s", argv[separator + 1]);
    failure_send(STATUS_FAILED);
    return STATUS_FAILED;
}
