/* Runs a benchmark that chooses its own points (`survey` and bench_measure in harness/bench.h). */
#pragma once

#include "harness/bench.h"
#include "harness/worker/context.h"

/* Collective over trial->comm: calls the `survey` hook at one size, and sends its points from rank 0. */
void groups_measure_points(WorkerContext *context, Trial *trial);
