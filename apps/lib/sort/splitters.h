/* Splitter selection, for every distributed sample sort. Nothing here is collective. */
#pragma once

#include "apps/lib/sort/radix_sort.h"

/* The samples of all workers. */
typedef struct {
    SortItem *items;
    size_t count;
    KeyPieceGetter
        get_piece; /* for long keys, as in sort_long_keys; nullptr if an item's key is the whole key */
    uint64_t (*get_weight)(const void *context, uint64_t value); /* nullptr if all weigh the same */
    const void *context;
} SplitterSamples;

/* Sorts the samples, stably, and divides them into partitions of about equal weight. Returns a new array with
 * the index of each partition's first sample, or `samples.count` for a partition that starts after them all.
 */
size_t *splitters_select(SplitterSamples samples, size_t partition_count) NEVER_NULL;
