/* The strength of evidence for a comparison of times, as findings and studies state it (docs/analysis.md). */
#pragma once

#include "harness/analysis/summary.h"

typedef enum {
    EVIDENCE_NONE,
    EVIDENCE_OBSERVED, /* no interval, but a large effect in every launch: state it only of these timings */
    EVIDENCE_INTERVAL, /* the 95% interval excludes the bound */
} Evidence;

/* The minimum factor that counts as a large effect. */
static constexpr double EVIDENCE_LARGE_FACTOR = 1.5;

/* False for a busy point, and for a time that implies more than the link's rate. */
bool evidence_is_usable(const Summary *summary);
/* The time's interval, or without one the range of the launches. */
Estimate evidence_get_time_range(const Summary *summary);
/* Whether the time of `summary` is above `seconds`. */
Evidence evidence_test_time_above(const Summary *summary, double seconds);
/* Whether the time of `slower` is above `factor` times that of `faster`. */
Evidence evidence_test_slowdown(const Summary *slower, const Summary *faster, double factor);
/* The same, but the ratio of the values must be a large effect even where there is an interval. */
Evidence evidence_test_large_slowdown(const Summary *slower, const Summary *faster, double factor);
/* False far outside 0 to 1, where the three times behind an overlap contradict each other. */
bool evidence_is_plausible_overlap(Estimate overlap);

/* The prefix of a statement: "in these timings " for EVIDENCE_OBSERVED, else "". */
const char *evidence_get_qualifier(Evidence evidence);
