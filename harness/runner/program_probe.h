/* Makes the ranks of a user's program time themselves, and report whether they formed one MPI job. */
#pragma once

#include "harness/planning/job.h"

/* Appends the NAME=VALUE entries for the ranks' environment. */
void program_probe_add_settings(const Job *job, const char *scratch_directory, const char *records_path,
                                Strings *settings);
/* The size of MPI_COMM_WORLD in the launch that has just ended, or 0 if no rank joined an MPI job. Removes
 * the ranks' report from `scratch_directory`. */
int program_probe_read_world_size(const Job *job, const char *scratch_directory, const LaunchRecord *launch);
