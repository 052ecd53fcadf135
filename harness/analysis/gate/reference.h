/* Reduces the baseline's launches of one span to the reference that a candidate is tested against. */
#pragma once

#include "harness/analysis/gate/spans.h"

/* All values are logarithms, like those of the samples. */
typedef struct {
    Doubles sorted;   /* the launches of the included runs, at the level first accepted; never empty */
    Samples observed; /* the launches, by run, whose speeds count as normal states of the machine */
    double drift;     /* the allowance for variation between runs */
    size_t excluded_run_count;
    /* The medians of the fastest and the slowest of the runs that set the level first accepted. */
    Sample fastest_anchor, slowest_anchor;
} Reference;

/* `baseline` is not empty. A run is excluded if it is slower than the level first accepted by more than
 * `tolerance` plus the drift. */
Reference reference_create(const Samples *baseline, double threshold, double tolerance);
void reference_free(Reference *reference);

/* Whether a fifth of the observed launches ran within `tolerance` of `speed`, overall or in a fifth of the
 * runs. */
bool reference_has_speed(const Reference *reference, double speed, double tolerance);
