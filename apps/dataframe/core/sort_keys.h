/* Stable sorting by 64-bit keys. */
#pragma once

#include "apps/dataframe/core/column.h"
#include "apps/lib/collectives/exchange.h"
#include "apps/lib/sort/radix_sort.h"

static inline uint64_t int64_to_key(int64_t integer) {
    return (uint64_t)integer ^ 1ull << 63;
}

static inline int64_t key_to_int64(uint64_t key) {
    return (int64_t)(key ^ 1ull << 63);
}

/* A key that sorts as the number does, with NaN last. */
static inline uint64_t float64_to_key(double float64) {
    uint64_t bits;
    float64 += 0.0; /* -0 equals 0 */
    memcpy(&bits, &float64, sizeof bits);
    return isnan(float64) ? UINT64_MAX : bits ^ (-(bits >> 63) | 1ull << 63);
}

static inline double key_to_float64(uint64_t key) {
    uint64_t bits = key >> 63 ? key ^ 1ull << 63 : ~key;
    double float64;
    memcpy(&float64, &bits, sizeof float64);
    return float64;
}

/* For a numeric column with cells. */
static inline uint64_t column_get_numeric_key(const Column *column, size_t position) {
    return column->type == MMF_INT64 ? int64_to_key(column->integers[position])
                                     : float64_to_key(column->float64s[position]);
}

void sort_by_key(SortItem *items, size_t count);
/* Takes ownership of `received`. */
SortItems sort_items_from_buffer(ReceiveBuffer received, int ranks);

typedef enum {
    TIES_ON_ONE_RANK,    /* equal keys go to one rank */
    TIES_SPLIT_BY_VALUE, /* values ascend across items and ranks, and break ties */
} TiePolicy;

/* Collective. Sorts globally, leaving each rank about the same number of items. */
void sort_items_across_ranks(MPI_Comm comm, SortItems *items, TiePolicy ties);
/* Collective. For a stable sort of `total` keys. This rank has those in `local_range`, sorted by key ^
 * `flip`. Returns a new array of where each destination rank's keys start, followed by their end. */
size_t *partition_sorted_keys(MPI_Comm comm, const uint64_t *keys, uint64_t flip, IndexRange local_range,
                              size_t total);
/* The positions of the values, in the order of value_compare. */
Positions column_sort_positions(const Column *column);
