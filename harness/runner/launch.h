/* Launches one job once, and builds its record. */
#pragma once

#include "harness/runner/launch_process.h"

/* One untimed run of a kernel, which writes `output_path`. */
[[nodiscard]] Status launch_run_untimed(const LaunchContext *context, const Job *job,
                                        const char *output_path);
/* One measured launch. Creates *launch, redacted, even after a failure; each measurement without samples then
 * has an error. */
[[nodiscard]] Status launch_measure_job(const LaunchContext *context, const Job *job, const char *output_path,
                                        LaunchRecord *launch);
/* Removes the results of every measurement, and sets its error to error_get_message(). */
void launch_invalidate_points(LaunchRecord *launch);
