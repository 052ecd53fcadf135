/* One distinct launch of a plan. */
#pragma once

#include "harness/fabrics/fabric.h"
#include "harness/planning/input.h"

constexpr int JOB_MAX_RANKS = 1 << 20;

typedef struct Job {
    const BenchmarkManifest *manifest; /* owned by the catalog, or by the plan for a user's program */
    Settings options;                  /* the value of each parameter */
    const char *parameters;            /* those that differ from their defaults; interned */
    Input *input;                      /* owned by the plan, like the fabric */
    Fabric *fabric;
    Sizes sizes; /* empty for a kernel */
    int ranks, threads, launches;
    double timeout, budget; /* in seconds; a budget of 0 is the worker's default */
    bool has_default_ranks; /* --ranks was not given */
    bool skips_mpi_check;   /* --no-mpi-check */
} Job;

/* Such as "wordcount tuned on shm, 2 ranks". */
char *job_format_title(const Job *job) NEVER_NULL;
/* Its `options` are a new copy. */
JobIdentity job_create_identity(const Job *job);
/* Sets the scalar fields only, so the result owns no memory yet. */
LaunchRequest job_create_request(const Job *job);
/* A new list of the paths in its options of type PARAMETER_FILE. */
Strings job_list_option_files(const Job *job);
/* A launch's `digests`, of the user's files that the job depends on. Its input must be prepared. */
Settings job_compute_digests(const Job *job);
Job job_copy(const Job *job);
void job_free(Job *job);
