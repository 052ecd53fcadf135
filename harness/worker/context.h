/* The state of one rank of a launch. */
#pragma once

#include "harness/util/string_map.h"
#include "harness/worker/buffer_allocator.h"
#include "harness/worker/load.h"
#include "harness/worker/metrics.h"
#include "harness/worker/sampler.h"
#include "harness/worker/traffic.h"

typedef struct {
    char **arguments;         /* NAME=VALUE words; ends with nullptr */
    const char *records_path; /* nullptr in an untimed launch */
    const BufferAllocator *allocator;
    TrafficMonitor traffic;
    LoadSnapshot initial_load;

    /* Of the point being measured. The sampler's series 0 is the whole operation, and i is parts[i - 1]. */
    Sampler *sampler;
    const char *const *parts;
    Metrics metrics;

    /* During a `survey` hook: the points of the groups in which this rank is rank 0, indexed by input. */
    StringMap group_inputs;
    Measurements group_points;
} WorkerContext;

/* This rank's context, for the entry points and for the functions of bench.h and message.h. SimGrid loads a
 * private copy of the worker for each rank, so simulated ranks do not share it. */
WorkerContext *worker_get_context(void);
