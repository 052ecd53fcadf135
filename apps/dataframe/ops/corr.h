/* The correlation matrix from sums over rows, which moves far less than passing columns does. */
#pragma once

#include "apps/dataframe/core/frame.h"
#include "apps/dataframe/ops/moments.h"

/* Whether a table that is split by rows is tall and narrow enough. */
bool corr_is_suited_to_sums(mmf_method method, size_t rows, size_t columns, int ranks);
/* Collective. Uses only the labels and layout of `frame`. Returns nullptr if cancellation makes any
 * coefficient inaccurate. */
mmf_frame *corr_compute_from_moments(const mmf_frame *frame, const Moments *moments, size_t min_periods);
