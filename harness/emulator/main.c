/* lab HOST=BITS... [HOST+HOST=BITS...] -- COMMAND...
 * Runs a command on the first of some emulated hosts, from where MPI's launcher reaches the others. All of it
 * lives in namespaces that the kernel removes when this process ends, however it ends.
 * Under the name `agent` it replaces ssh: agent HOST WORD... */
#include "harness/emulator/network.h"
#include "harness/launchers/launch_directories.h"
#include "harness/launchers/mpi_implementation.h"
#include "harness/launchers/scheduler.h"
#include "harness/util/failure.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define AGENT EMULATOR_DIRECTORY "/agent"

static void exit_on_failure(Status status) {
    if (!status)
        return;
    failure_send(STATUS_FAILED);
    _exit(STATUS_FAILED);
}

static Status find_host(const Network *network, const char *name, size_t *index) {
    for (*index = 0; *index < network->hosts.count; ++*index)
        if (text_equals(network->hosts.items[*index].name, name))
            return STATUS_OK;
    return FAILURE(STATUS_FAILED, "the lab has no host %s", name);
}

static Status parse_link(Network *network, char *word) {
    char *names = strsep(&word, "="), *first = strsep(&names, "+");
    int64_t bit_rate;
    TRY(parse_integer("a link's bits a second", word ? word : "", 1, INT64_MAX, &bit_rate));
    if (!names) {
        PUSH(&network->hosts, (EmulatedHost){first, (uint64_t)bit_rate});
        return STATUS_OK;
    }
    ThrottledPath path = {.bit_rate = (uint64_t)bit_rate};
    TRY(find_host(network, first, &path.endpoints[0]));
    TRY(find_host(network, names, &path.endpoints[1]));
    PUSH(&network->paths, path);
    return STATUS_OK;
}

static Status map_id_to_root(const char *path, unsigned id) {
    char line[32];
    snprintf(line, sizeof line, "0 %u 1", id);
    return emulator_write_file(path, line);
}

/* Root needs no user namespace, in which it would lose the capability to read other users' files. */
static Status unshare_namespaces(void) {
    int namespaces = CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC;
    uid_t user = geteuid();
    gid_t group = getegid();
    if (unshare(namespaces) == 0)
        return STATUS_OK;
    if (unshare(namespaces | CLONE_NEWUSER) != 0 || emulator_write_file("/proc/self/setgroups", "deny") ||
        map_id_to_root("/proc/self/uid_map", user) || map_id_to_root("/proc/self/gid_map", group))
        return FAILURE_ERRNO(STATUS_FAILED, "user namespaces are forbidden here");
    return STATUS_OK;
}

static Status mount_private_directories(void) {
    AUTO_FREE char *self = realpath("/proc/self/exe", nullptr);
    bool mounted = self && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                   mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) == 0 &&
                   mount("tmpfs", EMULATOR_DIRECTORY, "tmpfs", 0, nullptr) == 0 && symlink(self, AGENT) == 0;
    return mounted ? STATUS_OK : FAILURE_ERRNO(STATUS_FAILED, "cannot mount a private /proc");
}

[[noreturn]] static void execute_on_host(const char *host, char **command) {
    exit_on_failure(network_enter_host(host));
    execvp(command[0], command);
    exit_on_failure(FAILURE_ERRNO(STATUS_FAILED, "cannot start %s", command[0]));
    _exit(STATUS_FAILED);
}

/* Returns in the child. The parent reaps orphans, and exits with the child's status. */
static void continue_in_child(void) {
    pid_t child = fork(), reaped;
    if (child < 0)
        exit_on_failure(FAILURE_ERRNO(STATUS_FAILED, "cannot start the lab"));
    if (child == 0)
        return;
    int state = 0;
    while ((reaped = wait(&state)) > 0 && reaped != child) {
    }
    _exit(WIFEXITED(state) ? WEXITSTATUS(state) : 128 + WTERMSIG(state));
}

/* When PID 1 of a namespace exits, the kernel kills the others. It cannot see its parent, so a pipe shows
 * whether that has exited already. */
static void become_init_process(void) {
    int parent_pipe[2];
    if (pipe(parent_pipe) != 0)
        exit_on_failure(FAILURE_ERRNO(STATUS_FAILED, "cannot start the lab"));
    continue_in_child();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(parent_pipe[1]);
    if (poll(&(struct pollfd){.fd = parent_pipe[0], .events = POLLIN}, 1, 0) != 0)
        _exit(STATUS_FAILED);
    close(parent_pipe[0]);
}

/* Makes mpirun reach the emulated hosts through AGENT, and not look for them in a scheduler's allocation. */
static void configure_launcher(void) {
    static Strings settings; /* putenv keeps the items */
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (mpi->add_agent_settings)
            mpi->add_agent_settings(AGENT, EMULATOR_DIRECTORY, &settings);
    }
    EACH (setting, &settings)
        putenv(*setting);
    scheduler_hide_allocation();
    launch_directories_unset_session();
}

int main(int argc, char **argv) {
    if (argc > 2 && text_equals(basename(argv[0]), "agent")) {
        Strings words = {};
        strings_add_all(&words, (const char *const *)argv + 2);
        execute_on_host(argv[1], (char *[]){"/bin/sh", "-c", strings_join(&words, " "), nullptr});
    }
    static Network network;
    int separator = 1;
    for (; separator < argc && !text_equals(argv[separator], "--"); separator++)
        exit_on_failure(parse_link(&network, text_copy(argv[separator])));
    if (separator + 1 >= argc || !network.hosts.count) {
        log_message("usage: lab HOST=BITS... [HOST+HOST=BITS...] -- COMMAND...");
        return STATUS_BAD_INPUT;
    }
    exit_on_failure(unshare_namespaces());
    become_init_process();
    exit_on_failure(mount_private_directories());
    exit_on_failure(network_build(&network));
    configure_launcher();
    continue_in_child();
    execute_on_host(network.hosts.items[0].name, argv + separator + 1);
}
