/* Runs a kernel once, untimed, for its output. */
#pragma once

#include "harness/planning/job.h"

/* A regular file at `output_path` is replaced atomically, and a device or a pipe is written to. nullptr is
 * standard output. */
[[nodiscard]] Status app_execute_job(const Cluster *cluster, const Job *job, const char *output_path);
