/* A k-way merge of sorted buffers of packed key counts. */
#pragma once

#include "apps/lib/collectives/worker_group.h"
#include "apps/lib/sort/key_count.h"

typedef struct {
    struct MergeCursor *cursors;
    struct MergeEntry *losers; /* a tournament tree; entry 0 is the winner */
    size_t count, bytes, unreleased;
} Merge;

/* Starts to merge the buffers that `thread` received. */
Merge merge_begin(const ShuffleResult *shuffled, int thread);
/* Reads up to `capacity` distinct keys in byte order, each with the sum of its counts; returns 0 at the
 * end. The keys are valid until the next call, since the merge releases the pages of consumed input. */
size_t merge_read_next(Merge *merge, KeyCount *key_counts, size_t capacity);
void merge_end(Merge *merge);
