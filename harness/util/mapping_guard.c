#include "harness/util/mapping_guard.h"

#include "harness/util/failure.h"
#include "harness/util/files.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Nodes are reused and never freed, so that the signal handler can walk the list without a lock. */
struct MappingGuard {
    _Atomic uintptr_t start; /* 0 in an unused node */
    _Atomic size_t size;
    char *path, *fault_message;
    int descriptor;
    MappingGuard *next;
};

static MappingGuard *_Atomic guards;
static pthread_mutex_t guards_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t guard_count;
static struct sigaction previous_action;
static bool is_installed;

[[noreturn]] static void exit_with_message(const char *message) {
    static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_exiting))
        for (;;)
            pause(); /* another thread reports it */
    if (getenv(FAILURE_FILE_VARIABLE))
        failure_send(FAILURE(STATUS_BAD_INPUT, "%s", message));
    else
        dprintf(STDERR_FILENO, "mpimeter: %s\n", message);
    _exit(STATUS_BAD_INPUT);
}

static void forward_signal(int signal_number, siginfo_t *info, void *context) {
    bool was_sent = info->si_code <= 0;
    if (previous_action.sa_handler == SIG_IGN && was_sent)
        return;
    bool has_handler = previous_action.sa_handler != SIG_DFL && previous_action.sa_handler != SIG_IGN;
    if (!has_handler || previous_action.sa_flags & SA_RESETHAND)
        signal(signal_number, SIG_DFL);
    if (!has_handler)
        raise(signal_number);
    else if (previous_action.sa_flags & SA_SIGINFO)
        previous_action.sa_sigaction(signal_number, info, context);
    else
        previous_action.sa_handler(signal_number);
}

static void handle_bus_error(int signal_number, siginfo_t *info, void *context) {
    for (const MappingGuard *guard = guards; guard && info->si_code == BUS_ADRERR; guard = guard->next) {
        uintptr_t start = guard->start;
        if (start && (uintptr_t)info->si_addr - start < guard->size)
            exit_with_message(guard->fault_message);
    }
    forward_signal(signal_number, info, context);
}

static void install_handler(void) {
    sigaction(SIGBUS, nullptr, &previous_action);
    struct sigaction action = {.sa_sigaction = handle_bus_error,
                               .sa_mask = previous_action.sa_mask,
                               .sa_flags =
                                   SA_SIGINFO | (previous_action.sa_flags & (SA_ONSTACK | SA_RESTART))};
    is_installed = sigaction(SIGBUS, &action, nullptr) == 0;
}

/* A handler that the program has installed since then stays. It may forward to ours, so ours must not be
 * installed above it again. */
static void restore_handler(void) {
    struct sigaction current;
    if (sigaction(SIGBUS, nullptr, &current) != 0)
        return;
    if (current.sa_sigaction == handle_bus_error)
        is_installed = sigaction(SIGBUS, &previous_action, nullptr) != 0;
}

MappingGuard *mapping_guard_create(const char *path, int descriptor, const void *data, size_t size) {
    pthread_mutex_lock(&guards_lock);
    MappingGuard *guard = guards;
    while (guard && guard->start)
        guard = guard->next;
    if (!guard) {
        guard = memory_allocate(1, sizeof *guard);
        guard->next = guards;
        guards = guard;
    }
    guard->path = text_copy(path);
    guard->fault_message = text_format(
        "%s was truncated or became unreadable while it was read; run again once it is complete", path);
    guard->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    guard->size = size;
    guard->start = (uintptr_t)data;
    guard_count++;
    if (!is_installed)
        install_handler();
    pthread_mutex_unlock(&guards_lock);
    return guard;
}

Status mapping_guard_check(const MappingGuard *guard) {
    struct stat metadata;
    if (!guard || fstat(guard->descriptor, &metadata) != 0 || (size_t)metadata.st_size == guard->size)
        return STATUS_OK;
    return FAILURE(STATUS_BAD_INPUT,
                   "%s was %s from %zu to %zu bytes while it was read; run again once it is complete",
                   guard->path, (size_t)metadata.st_size < guard->size ? "truncated" : "extended",
                   (size_t)guard->size, (size_t)metadata.st_size);
}

void mapping_guard_destroy(MappingGuard *guard) {
    if (!guard)
        return;
    pthread_mutex_lock(&guards_lock);
    guard->start = 0;
    if (guard->descriptor >= 0)
        close(guard->descriptor);
    free(guard->path);
    free(guard->fault_message);
    if (--guard_count == 0)
        restore_handler();
    pthread_mutex_unlock(&guards_lock);
}
