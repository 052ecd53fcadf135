/* The command line and environment of one launch, and the interpretation of its output. */
#pragma once

#include "harness/launchers/environment.h"
#include "harness/util/process.h"

typedef struct {
    Strings command;
    Environment environment;
    Strings rank_settings; /* NAME=VALUE for the ranks only */
    size_t host_count;     /* the number of hosts that the ranks must run on; 0 if unspecified */
} Invocation;

/* process_run with the invocation's command and environment, in private launch directories. With
 * `redirect_tmpdir` the ranks' own temporary files are removed too, which is not for a user's program. */
[[nodiscard]] Status invocation_run(const Invocation *invocation, Process process, bool redirect_tmpdir,
                                    ProcessResult *result);
/* The failure that one of mpimeter's programs reported in `output`, or STATUS_OK if none did. */
[[nodiscard]] Status invocation_parse_reported_error(const char *output);
/* The start of `output` on one line, without credentials and without the launcher's abort notices. If
 * `tail_bytes` is not 0, only that many bytes at the end are used. */
char *invocation_summarize_output(const Invocation *invocation, const char *output,
                                  size_t tail_bytes) NEVER_NULL;
/* An equivalent shell command, with credentials redacted. */
char *invocation_format_command(const Invocation *invocation) NEVER_NULL;
void invocation_free(Invocation *invocation);
