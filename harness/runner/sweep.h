/* Executes a plan, and stores each launch as it ends. */
#pragma once

#include "harness/planning/plan.h"
#include "harness/storage/run_writer.h"

/* Executes the plan into the new run `output_directory`; nullptr creates one under results/. `command` is
 * stored as the command line. *run_path gets the run's directory, to free, or nullptr if nothing was stored.
 * STATUS_FAILED means that the run is incomplete, and that its finished launches are kept. */
[[nodiscard]] Status sweep_start_run(Plan *plan, const Strings *command, const char *output_directory,
                                     char **run_path);

/* What a resumed run adds to a sweep. */
typedef struct {
    const LaunchRecords *stored_launches; /* the successful ones are not repeated */
    /* Called before each launch is stored. A failure stops the sweep. */
    Status (*check_launch)(const LaunchRecord *launch, void *context);
    void *context;
} Resumption;

/* Executes the plan into an open run, and marks it complete if no launch fails. `resumption` is nullptr for a
 * new run. */
[[nodiscard]] Status sweep_execute_plan(Plan *plan, RunWriter *writer, const Resumption *resumption);
/* The job that a stored launch belongs to, or nullptr. */
const Job *sweep_find_job(const Plan *plan, const LaunchRecord *launch);
