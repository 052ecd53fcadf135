/* Removes credentials from a run's records: before they are written, and again when they are read, since
 * release 0.2.0 stored them. Both give the same points. */
#pragma once

#include "harness/model/launch_record.h"

/* The `input` of a user's program: `name`, then the redacted arguments of `command`. */
char *redaction_format_command(const char *name, const Strings *command) NEVER_NULL;
/* The same from an `input` of release 0.2.0, in which only `command` delimits the arguments. Returns nullptr
 * unless `input` ends with the command's unredacted arguments. */
char *redaction_convert_input(const char *input, const Strings *command);
/* A launch's `digests.credentials` for this command, interned, or nullptr if it holds no credential. */
const char *redaction_compute_digest(const Strings *command);

/* These change their records in place, and add the credentials to `found` unless it is nullptr. */
void redaction_redact_launch(LaunchRecord *launch, Strings *found);
/* `launches` may be nullptr. */
void redaction_redact_run(RunHeader *header, LaunchRecords *launches, Strings *found);
/* Free text, interned, without the credentials in `known` or any that are recognizable. */
const char *redaction_redact_text(const char *text, const Strings *known);
