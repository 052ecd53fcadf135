/* Runs the launcher's process for one job, and diagnoses how it ended. */
#pragma once

#include "harness/runner/invocation.h"

typedef struct {
    const Cluster *cluster;
    const char *scratch_directory; /* on a file system that every host shares */
    void (*tick)(void *context);   /* as in Process; may be nullptr */
    void *tick_context;
} LaunchContext;

/* Sets *wall_seconds even after a failure. */
[[nodiscard]] Status launch_run_process(const LaunchContext *context, const Job *job,
                                        const Invocation *invocation, double *wall_seconds);
