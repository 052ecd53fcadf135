/* The unredacted command of an incomplete run, for --resume. It is encrypted with the user's key, in a file
 * that is never copied with the run and is removed when the run is complete. */
#pragma once

#include "harness/util/text.h"

/* Saves the words after "--" in `request`, if they hold a credential. */
[[nodiscard]] Status saved_command_write(const char *run_path, const Strings *request);
/* Replaces `command`, as the run's header has it, by the original. Fails if it is redacted and the original
 * is absent or was encrypted with another key. */
[[nodiscard]] Status saved_command_restore(const char *run_path, Strings *command);
void saved_command_remove(const char *run_path);
