/* Finishes an incomplete run. */
#pragma once

#include "harness/util/arguments.h"

/* Executes the launches that the run lacks, or that failed. `overrides` may replace its hosts, its timeout
 * and the credentials in its command. Changes to the run's original working directory, so `run_path` must be
 * absolute. */
[[nodiscard]] Status sweep_resume_run(const char *run_path, const Arguments *overrides);
