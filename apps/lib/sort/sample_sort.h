/* The distributed sample sort: sorted runs are partitioned at splitters, shuffled, and merged by their new
 * owners. */
#pragma once

#include "apps/lib/sort/merge.h"

/* Collective. Takes ownership of one run from each thread. Afterwards every key of a worker precedes every
 * key of the next, the workers hold about as much work each, and each buffer is sorted. */
ShuffleResult sample_sort_shuffle(const WorkerGroup *group, KeyCountRun *runs);

/* Sampling affects the load balance, never the order. A partition's relative deviation from the mean is
 * about 1 / sqrt(min_samples). */
typedef struct {
    int min_samples;      /* per worker */
    size_t max_key_bytes; /* longer sampled keys are truncated */
} Sampling;

#define DEFAULT_SAMPLING ((Sampling){.min_samples = 32, .max_key_bytes = 128})

/* worker_group_shuffle, or an equivalent function. */
typedef ShuffleResult (*Shuffle)(const WorkerGroup *group, SendBuffer *send_buffers);

ShuffleResult sample_sort_shuffle_custom(const WorkerGroup *group, KeyCountRun *runs, Sampling sampling,
                                         Shuffle shuffle);
