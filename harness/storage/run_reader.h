/* Reads stored runs (docs/run-format.md), validates them and redacts their credentials. */
#pragma once

#include "harness/model/run.h"

bool directory_is_run(const char *directory);
/* Appends the run in the directory `path`. After a failure `runs` is as it was. */
[[nodiscard]] Status runs_append_run(Runs *runs, const char *path);
/* Appends each of the paths. A directory named twice is read once. */
[[nodiscard]] Status runs_read(Runs *runs, const Strings *paths);
/* The header as it is stored, with any credentials that release 0.2.0 left in it. Free it after a failure
 * too. */
[[nodiscard]] Status run_read_header(const char *path, RunHeader *header);
