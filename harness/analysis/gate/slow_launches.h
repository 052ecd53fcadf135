/* Detects slowdowns that affect too few launches to move a median. */
#pragma once

#include "harness/analysis/gate/spans.h"

typedef struct {
    size_t count;
    double median;       /* of their samples; NAN if there are none */
    bool is_significant; /* they are too many to be outliers */
} SlowLaunches;

/* The launches of `candidate` above `cutoff`, tested against the launches of `baseline` (sorted, and possibly
 * empty) that come within `tolerance` of them. docs/regression-gate.md lists when they are significant. */
SlowLaunches slow_launches_find(const Samples *candidate, double cutoff, const Doubles *baseline,
                                double tolerance);
