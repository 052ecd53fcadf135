/* Translates a job into the command and environment of one launch. */
#pragma once

#include "harness/planning/job.h"

/* The file in the scratch directory to which ranks write their errors. */
#define FAILURES_FILE "failures"

/* `records_path` is the worker's result file, or nullptr for one untimed run. `output_path` is a kernel's
 * output file. */
Invocation invocation_create(const Cluster *cluster, const Job *job, const char *scratch_directory,
                             const char *records_path, const char *output_path);
