/* The rules of measurement (docs/method.md) as a state machine that reads no clock and calls no MPI function.
 * loop.c and twin.py both drive it: get a step, perform it, record its duration, until SAMPLER_DONE. All
 * ranks get the same steps. twin_sampler.py mirrors the enums and structs of this file. */
#pragma once

#include "harness/util/memory.h"

#include <stdint.h>

typedef enum : int {
    SAMPLER_MESSAGES, /* batches of repetitions, and a last batch for verification */
    SAMPLER_ESTIMATE, /* batches for half of the budget, without verification */
    SAMPLER_KERNEL,   /* single runs */
} SamplerMode;

typedef struct {
    SamplerMode mode;
    int series_count; /* the whole operation and its parts; at least 1 */
    int rank_count;
    int warm_up_count; /* of a kernel; negative selects the default */
    double budget;     /* seconds of samples in each series; negative selects the default */
    double operations, steady_after, period; /* as in Trial */
} SamplerOptions;

typedef enum : int {
    SAMPLER_DONE,
    SAMPLER_TIME_BARRIERS, /* time `batch` consecutive barriers */
    SAMPLER_RUN_UNSAMPLED, /* from a barrier, time `batch` repetitions of the series */
    SAMPLER_RUN_SAMPLED,   /* the same; the duration becomes a sample */
} SamplerAction;

typedef struct {
    SamplerAction action;
    int series_index;
    uint64_t batch;
    bool invalidates; /* call the `invalidate` hook first */
    bool reduces;     /* record the maximum duration over the ranks, not this rank's */
} SamplerStep;

typedef struct Sampler Sampler;

Sampler *sampler_create(const SamplerOptions *options) NEVER_NULL;
/* Accepts nullptr. */
void sampler_free(Sampler *sampler);
/* Returns the same step until sampler_record_duration is called. */
SamplerStep sampler_get_step(const Sampler *sampler);
void sampler_record_duration(Sampler *sampler, double seconds);
/* The repetitions in each sample of a series. */
uint64_t sampler_get_batch(const Sampler *sampler, int series_index);
/* Seconds per operation. After SAMPLER_DONE, the caller replaces each by its maximum over the ranks. */
Doubles *sampler_get_samples(Sampler *sampler, int series_index);
