/* Models of how a kernel scales. docs/analysis.md has the definitions. */
#pragma once

#include "harness/analysis/summary.h"

typedef struct {
    Estimate serial_fraction;  /* undefined below three points, or if more workers do not help at all */
    double asymptotic_time;    /* the limit for infinitely many workers; NAN if the model sets no limit */
    double max_relative_error; /* the largest relative distance between the model and a time */
} AmdahlFit;

/* Fits T = T1 (f + (1 - f) / p) to times at distinct numbers of workers. */
AmdahlFit amdahl_fit_times(const double *workers, const double *seconds, size_t count);

typedef enum { SIZE_BETWEEN, SIZE_AT_MOST, SIZE_ABOVE } SizeBound;

typedef struct {
    double bytes;
    SizeBound bound; /* unless SIZE_BETWEEN, `bytes` is the smallest or the largest size measured */
} NeededSize;

/* The input size from which the efficiency stays at `target` or above. Sizes ascend; `count` is not 0. */
NeededSize isoefficiency_find_size(const double *bytes, const double *efficiencies, size_t count,
                                   double target);

typedef enum { TREND_UNKNOWN, TREND_STEADY, TREND_RISING, TREND_FALLING } KarpFlattTrend;

/* How the Karp-Flatt fraction moves between two numbers of workers. Every trend, TREND_STEADY too, needs
 * intervals that show it. */
KarpFlattTrend karp_flatt_classify_trend(Estimate fewer, Estimate more);

typedef struct {
    const char *name; /* without the prefix; nullptr if nothing is known */
    double share;     /* of the time that all parts lose against ideal scaling */
} Loss;

/* Of the values that start with `prefix`, the one that is furthest above its ideal share of the baseline's.
 * Nothing is known unless the baseline has values of that kind too, nor if the interval of that loss
 * reaches down to the next largest. */
Loss scaling_find_max_loss(const Summary *summary, const char *prefix);
