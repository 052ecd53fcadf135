/* value_counts of numbers, which need no table of keys: they are sorted, and equal neighbours are added up.
 */
#pragma once

#include "apps/dataframe/ops/value_counts.h"
#include "apps/lib/collectives/exchange.h"

/* This rank's part of a series. */
typedef struct {
    const Column *column;
    const int64_t *weights; /* may be nullptr */
    bool keep_missing;
} CountInput;

static inline uint64_t get_row_weight(CountInput input, size_t row) {
    return input.weights ? (uint64_t)input.weights[row] : 1;
}

/* Collective. Gives each rank a range of the values, sorted by count and then by value. With `is_short`, rank
 * 0 gets all. */
void count_numbers(MPI_Comm comm, CountInput input, bool is_short, bool ascending,
                   ValueCounts *result_counts);
