/* The measuring loop for benchmarks in C: performs the steps of a Sampler with the MPI clock. */
#pragma once

#include "harness/bench.h"
#include "harness/worker/context.h"

/* Collective over trial->comm: sets up, measures, verifies and tears down one point. The result is complete
 * on rank 0; release it with measurement_free. A failure aborts the launch. */
Measurement loop_measure_point(WorkerContext *context, Trial *trial);
/* Collective: the same hooks, with one untimed run. */
void loop_run_once(Trial *trial);
