#pragma once

#include "harness/planning/plan.h"

/* Prints the shell command of each job, and logs the plan's notes. */
void dry_run_print_commands(const Plan *plan);
