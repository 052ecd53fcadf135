/* Many runs in time order. */
#pragma once

#include "harness/storage/baselines.h"

/* A gate stores its retries of suspected regressions inside the run, in directories with this prefix and a
 * number. */
#define RETRY_DIRECTORY_PREFIX "again-"

/* Reads runs, oldest first, into an empty list. Each name is a run, a directory of runs, or a baseline in
 * `store`. Copies of a run count once. `except` (which may be nullptr) is left out, unless it is the only
 * run.
 */
[[nodiscard]] Status history_read(Runs *runs, const Strings *names, const char *store, const Run *except);
/* Reads a run, then its retries, into an empty list. */
[[nodiscard]] Status history_read_candidate(Runs *runs, const char *path);
