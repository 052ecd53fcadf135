/* The worker's NAME=VALUE arguments, which docs/adding-a-benchmark.md lists. */
#pragma once

#include "harness/worker/context.h"

const char *worker_get_argument(const WorkerContext *context, const char *name, const char *fallback);
double worker_get_number_argument(const WorkerContext *context, const char *name, double fallback);
