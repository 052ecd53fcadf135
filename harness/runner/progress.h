/* Shows a sweep's progress and remaining time on standard error. */
#pragma once

#include "harness/planning/plan.h"

typedef struct {
    const Plan *plan;
    const int *remaining_launches; /* by job */
    double *launch_seconds;        /* of each job's latest launch; 0 until known */
    size_t finished_count, job_index;
    double launch_start_time, last_draw_time;
    bool is_terminal;
} Progress;

/* The caller owns `remaining_launches`, and keeps it up to date. */
Progress progress_create(const Plan *plan, const int *remaining_launches);
void progress_start_launch(Progress *progress, size_t job_index);
/* `context` is a Progress, so that this can be Process.tick. */
void progress_draw_line(void *context);
void progress_finish_launch(Progress *progress);
/* Call before printing anything else. */
void progress_clear_line(const Progress *progress);
void progress_free(Progress *progress);
