#include "harness/util/process.h"

#include "harness/util/clock.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* How long a launcher gets to end its remote ranks before it is killed. */
static const double GRACE_SECONDS = 3;
enum { MAX_OUTPUT = 64 << 20 };
static volatile sig_atomic_t interrupted;
static int watchdog_descriptor = -1;

void process_set_watchdog_descriptor(int descriptor) {
    watchdog_descriptor = descriptor;
}

static void record_interrupt(int signal_number) {
    interrupted = signal_number;
}

void process_catch_interrupts(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], nullptr, &before);
        if (signals[i] != SIGHUP || before.sa_handler != SIG_IGN) /* respects nohup */
            sigaction(signals[i], &(struct sigaction){.sa_handler = record_interrupt, .sa_flags = SA_RESTART},
                      nullptr);
    }
}

bool process_is_interrupted(void) {
    return interrupted;
}

static bool redirect_descriptor(const char *path, int flags, int target) {
    int descriptor = open(path, flags | O_CLOEXEC, 0666);
    return descriptor >= 0 && dup2(descriptor, target) >= 0;
}

/* Writes errno to the descriptor `report` if the program cannot start. */
[[noreturn]] static void exec_child(const Process *process, pid_t parent, const sigset_t *mask, int report) {
    setsid(); /* SIGINT from the terminal reaches only the parent */
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, nullptr);
    if (getppid() == parent && redirect_descriptor("/dev/null", O_RDONLY, STDIN_FILENO) &&
        (!process->log || (redirect_descriptor(process->log, O_WRONLY | O_CREAT | O_TRUNC, STDOUT_FILENO) &&
                           dup2(STDOUT_FILENO, STDERR_FILENO) >= 0)) &&
        (!process->directory || chdir(process->directory) == 0))
        execvpe(process->argv[0], process->argv, process->environment ? process->environment : environ);
    int cause = errno;
    _exit(file_write_all(report, &cause, sizeof cause) ? 127 : 126);
}

void process_detach(const char *name, int kept_descriptor) {
    enum { MAX_INHERITED_DESCRIPTORS = 64 };
    for (int file = 0; file < MAX_INHERITED_DESCRIPTORS; file++)
        if (file != kept_descriptor)
            close(file);
    setsid();
    prctl(PR_SET_NAME, name);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
}

/* If the parent is killed the child gets SIGTERM, on which Open MPI 4's launcher sometimes hangs. The
 * watchdog outlives the parent and sends SIGKILL after GRACE_SECONDS. */
[[noreturn]] static void run_watchdog(pid_t parent, pid_t child) {
    enum { POLL_MICROSECONDS = 50000 };
    process_detach("mpimeter-guard", watchdog_descriptor);
    sigset_t all;
    sigfillset(&all);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    while (getppid() == parent)
        sigwaitinfo(&all, nullptr);
    kill(child, SIGCONT);
    for (double start = clock_get_seconds(); clock_get_seconds() - start < GRACE_SECONDS;
         usleep(POLL_MICROSECONDS))
        if (kill(child, 0) != 0)
            _exit(0);
    kill(child, SIGKILL);
    _exit(0);
}

/* This process is a subreaper, so it inherits the child's orphans. Those are the ones in `session`. */
static void kill_orphans(pid_t session) {
    char *path = text_format("/proc/self/task/%d/children", getpid()), *list;
    for (bool found = true; found && file_read(path, 1 << 20, &list, nullptr) == STATUS_OK; free(list)) {
        found = false;
        pid_t orphan;
        for (char *rest = list; (orphan = (pid_t)strtol(rest, &rest, 10)) > 0;)
            if (getsid(orphan) == session && kill(orphan, SIGKILL) == 0)
                found |= waitpid(orphan, nullptr, 0) == orphan;
    }
    free(path);
}

static void wait_for_child(const Process *process, pid_t child, const sigset_t *wake, double start,
                           ProcessResult *result) {
    double terminated_at = 0;
    int state = 0;
    while (waitpid(child, &state, WNOHANG) == 0) {
        double now = clock_get_seconds();
        bool late = process->timeout > 0 && now - start > process->timeout;
        if (terminated_at == 0 && (late || interrupted)) {
            result->timed_out = late;
            terminated_at = now;
            kill(child, SIGTERM);
            kill(child, SIGCONT); /* a stopped launcher could not end its remote ranks */
        } else if (terminated_at > 0 && now - terminated_at > GRACE_SECONDS) {
            kill(child, SIGKILL);
        }
        if (sigtimedwait(wake, nullptr, &(struct timespec){.tv_nsec = 250000000}) < 0 && process->tick)
            process->tick(process->context);
    }
    result->seconds = clock_get_seconds() - start;
    result->exit_status = WIFEXITED(state) ? WEXITSTATUS(state) : 128 + WTERMSIG(state);
    kill_orphans(child);
}

static Status run_with_log(const Process *process, ProcessResult *result) {
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot start %s", process->argv[0]);
    sigset_t wake, before;
    sigemptyset(&wake);
    sigaddset(&wake, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &wake, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    double start = clock_get_seconds();
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        exec_child(process, parent, &before, report[1]);
    if (child < 0)
        cause = errno;
    close(report[1]);
    if (child > 0) {
        if (read(report[0], &cause, sizeof cause) != sizeof cause)
            cause = 0;
        pid_t watchdog = fork();
        if (watchdog == 0)
            run_watchdog(parent, child);
        wait_for_child(process, child, &wake, start, result);
        if (watchdog > 0 && kill(watchdog, SIGKILL) == 0)
            waitpid(watchdog, nullptr, 0);
    }
    close(report[0]);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (cause)
        return FAILURE(STATUS_FAILED, "cannot start %s: %s", process->argv[0], strerror(cause));
    return STATUS_OK;
}

Status process_run(const Process *process, ProcessResult *result) {
    *result = (ProcessResult){};
    if (!process->capture)
        return run_with_log(process, result);
    /* In memory, so that a message about a full disk still arrives. */
    int memory = memfd_create("output", MFD_CLOEXEC);
    char *path = text_format("/proc/self/fd/%d", memory);
    Process logged = *process;
    logged.log = path;
    Status status = run_with_log(&logged, result);
    if (status || file_read(path, MAX_OUTPUT, process->capture, nullptr))
        *process->capture = text_copy("");
    close(memory);
    free(path);
    return status;
}

char *process_capture_output(char *const *argv, char *const *environment, double timeout) {
    char *output;
    Process process = {.argv = argv, .environment = environment, .capture = &output, .timeout = timeout};
    ProcessResult result;
    if (process_run(&process, &result) == STATUS_OK && result.exit_status == 0)
        return output;
    free(output);
    return nullptr;
}

char *program_find(const char *name) {
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 && !directory_exists(name) ? path_make_absolute(name) : nullptr;
    AUTO(strings_free) Strings directories = strings_split(getenv("PATH"), ":");
    EACH (directory, &directories) {
        AUTO_FREE char *path = text_format("%s/%s", *directory, name);
        if (access(path, X_OK) == 0 && !directory_exists(path))
            return path_make_absolute(path);
    }
    return nullptr;
}
