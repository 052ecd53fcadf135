/* Checks on output paths that several commands share. */
#pragma once

#include "harness/util/error.h"

/* Fails if `path` resolves to the name of a file of a stored run or baseline. The names are rejected in any
 * directory, which also protects a run that does not exist yet. `option` names `path` in the message. */
[[nodiscard]] Status output_check_not_run_file(const char *option, const char *path);
