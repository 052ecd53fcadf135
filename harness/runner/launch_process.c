#include "harness/runner/launch_process.h"

#include "harness/runner/scratch.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <signal.h>

static constexpr int PROGRAM_TAIL_BYTES = 16000;
static constexpr int SHOWN_TAIL_BYTES = 2000;

/* UCX only warns of a device or transport that it lacks, and continues with the others. */
static Status check_ucx_warning(const char *output) {
    for (const char *line = strstr(output, "UCX  WARN"); line; line = strstr(line + 1, "UCX  WARN")) {
        size_t length = strcspn(line, "\n");
        if (memmem(line, length, "not available", strlen("not available")))
            return FAILURE(STATUS_FAILED, "%.*s", (int)length, line);
    }
    return STATUS_OK;
}

/* Every launch of a job repeats its warnings, so each is logged only once. */
static void log_worker_warnings(const char *output) {
    static constexpr char PREFIX[] = "\nmpimeter-warning ";
    static StringMap logged;
    for (const char *line = strstr(output, PREFIX); line; line = strstr(line, PREFIX)) {
        line += strlen(PREFIX);
        AUTO_FREE char *warning = text_format("%.*s", (int)strcspn(line, "\n"), line);
        if (string_map_add(&logged, warning))
            log_message("warning: %s", warning);
    }
}

static Status check_exit(const LaunchContext *context, const Job *job, const Invocation *invocation,
                         const ProcessResult *result, const char *output) {
    AUTO_FREE char *stored_failure = scratch_consume_file(context->scratch_directory, FAILURES_FILE);
    if (process_is_interrupted())
        return FAILURE(STATUS_FAILED, "interrupted");
    if (stored_failure)
        TRY(invocation_parse_reported_error(stored_failure));
    TRY(invocation_parse_reported_error(output));
    log_worker_warnings(output);
    if (job->fabric->pinned)
        TRY(check_ucx_warning(output));
    if (result->timed_out)
        return FAILURE(
            STATUS_FAILED, "timed out after %g s; %sraise --timeout if it needs longer", job->timeout,
            invocation->host_count > 1 ? "look for a firewall, or an interface such as docker0 that does not "
                                         "reach the other hosts (name one with --fabric tcp:IFACE), or "
                                       : "");
    if (!result->exit_status)
        return STATUS_OK;
    AUTO_FREE char *summary = invocation_summarize_output(
        invocation, output, manifest_is_user_program(job->manifest) ? SHOWN_TAIL_BYTES : 0);
    return FAILURE(STATUS_FAILED, "ended with status %d%s%s%s", result->exit_status,
                   result->exit_status == 128 + SIGKILL ? " (killed, perhaps for lack of memory)" : "",
                   *summary ? ": " : "", summary);
}

static char *read_log_tail(FILE *log) {
    char *tail = memory_allocate(PROGRAM_TAIL_BYTES + 1, 1);
    off_t size = lseek(fileno(log), 0, SEEK_END);
    if (pread(fileno(log), tail, PROGRAM_TAIL_BYTES,
              size > PROGRAM_TAIL_BYTES ? size - PROGRAM_TAIL_BYTES : 0) < 0)
        *tail = '\0';
    return tail;
}

Status launch_run_process(const LaunchContext *context, const Job *job, const Invocation *invocation,
                          double *wall_seconds) {
    *wall_seconds = 0;
    bool is_user_program = manifest_is_user_program(job->manifest);
    /* A user's program may print any amount, and credentials too. */
    AUTO_FCLOSE FILE *log = is_user_program ? file_open_unnamed(context->scratch_directory) : nullptr;
    if (is_user_program && !log)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot create a file for the program's output in %s or /tmp",
                             context->scratch_directory);
    AUTO_FREE char *output = nullptr;
    AUTO_FREE char *log_path = log ? text_format("/proc/self/fd/%d", fileno(log)) : nullptr;
    Process process = {.log = log_path,
                       .capture = log ? nullptr : &output,
                       .timeout = job->timeout,
                       .tick = context->tick,
                       .context = context->tick_context};
    ProcessResult result = {};
    Status status = invocation_run(invocation, process, !log, &result);
    *wall_seconds = result.seconds;
    TRY(status);
    if (log)
        output = read_log_tail(log);
    return check_exit(context, job, invocation, &result, output);
}
