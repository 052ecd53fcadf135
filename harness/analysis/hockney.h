/* The latency-bandwidth model T = alpha + beta x bytes, fitted to each protocol's range of sizes. */
#pragma once

#include "harness/analysis/estimate.h"
#include "harness/util/memory.h"

typedef struct {
    double bytes; /* payload */
    Estimate time;
} Timing;

typedef struct {
    size_t first, last;        /* indexes of its timings */
    Estimate alpha;            /* seconds */
    Estimate beta;             /* seconds a byte */
    double max_relative_error; /* the largest relative distance between the line and a timing */
} HockneyRange;

typedef VECTOR(HockneyRange) HockneyFit;

/* `timings` are in order of size. Fewer than three give no range. Free the items. */
HockneyFit hockney_fit_ranges(const Timing *timings, size_t count);
double hockney_predict_time(const HockneyRange *range, double bytes);
/* 1 / beta; undefined where the range does not distinguish beta from 0. */
Estimate hockney_get_bandwidth(const HockneyRange *range);

/* The index of the highest bandwidth. `count` is not 0. */
size_t bandwidth_find_peak(const Timing *timings, size_t count);
/* The payload from which bandwidth stays above half its peak, below the peak size. NAN if the smallest size
 * is above half the peak. */
double bandwidth_find_half_size(const Timing *timings, size_t count);
