/* The jobs of a sweep, and the fabrics and inputs that they share. planner.h creates a plan. */
#pragma once

#include "harness/model/run.h"
#include "harness/planning/job.h"

/* Starts as {}. */
typedef struct {
    VECTOR(Job) jobs;
    Cluster cluster;
    VECTOR(Fabric *) fabrics;
    VECTOR(Input *) inputs;
    VECTOR(BenchmarkManifest *) programs; /* the user's */
    Strings suites;                       /* the names of those used */
    Strings notes;                        /* what was skipped, and why */
    Strings request;                      /* the arguments that recreate this plan */
    const char *label;                    /* interned */
    uint64_t seed;
    size_t visited_line_count, visited_job_count; /* for the limits, so skipped and repeated ones count too */
    bool is_full;
    bool uses_serial_reference; /* outputs are verified against the serial variant, not just each other */
} Plan;

/* Adds a note, unless an equal one exists. */
void plan_add_note(Plan *plan, const char *format, ...) PRINTF_LIKE(2);
/* The plan's fabric of this name, which is opened on first use. */
[[nodiscard]] Status plan_intern_fabric(Plan *plan, const char *name, Fabric **fabric);
/* The plan's input that equals `candidate`, which is added if there is none. Takes ownership of `candidate`.
 * Fails if another path has the same name. */
[[nodiscard]] Status plan_intern_input(Plan *plan, Input candidate, Input **input);
/* Adds a copy of `job`. If the plan has a job with the same points, that one gets the larger launch count. */
[[nodiscard]] Status plan_add_job(Plan *plan, const Job *job);
/* Drops every job and size except those of these points. */
void plan_keep_points(Plan *plan, const PointKey *keys, size_t key_count);
/* output_path_check against every file that the plan reads: inputs, platforms and the files of options. */
[[nodiscard]] Status plan_check_output_path(const Plan *plan, const char *option, const char *output_path);
/* A new list for RunHeader.plan. */
PlanEntries plan_list_entries(const Plan *plan);
void plan_free(Plan *plan);
