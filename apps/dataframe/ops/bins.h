/* value_counts in equal-width bins. */
#pragma once

#include "apps/dataframe/ops/value_counts.h"
#include "apps/lib/collectives/exchange.h"

/* Collective. Gives every rank all bins: float64 right edges, and int64 counts. */
[[nodiscard]] Status count_in_bins(MPI_Comm comm, Column *column, const mmf_count_options *options,
                                   ValueCounts *result_counts);
