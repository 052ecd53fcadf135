#include "harness/analysis/evidence.h"

static constexpr double OVERLAP_TOLERANCE = 0.5;

bool evidence_is_usable(const Summary *summary) {
    return !summary->above_link_rate && !summary->busy;
}

Estimate evidence_get_time_range(const Summary *summary) {
    Estimate range = summary->time;
    if (estimate_has_interval(range))
        return range;
    EACH (each, &summary->point->results) {
        const Result *result = *each;
        if (result->error)
            continue;
        double seconds = result_get_time(result, summary->statistic);
        range.low = fmin(range.low, seconds);
        range.high = fmax(range.high, seconds);
    }
    return range;
}

/* `min_value` is the lowest value that the launches give, for an estimate without an interval. */
static Evidence test_lower_bound(Estimate estimate, double min_value, double bound) {
    if (estimate_has_interval(estimate))
        return estimate.low > bound ? EVIDENCE_INTERVAL : EVIDENCE_NONE;
    return estimate.value >= EVIDENCE_LARGE_FACTOR * bound && min_value > bound ? EVIDENCE_OBSERVED
                                                                                : EVIDENCE_NONE;
}

Evidence evidence_test_time_above(const Summary *summary, double seconds) {
    if (!evidence_is_usable(summary))
        return EVIDENCE_NONE;
    return test_lower_bound(summary->time, evidence_get_time_range(summary).low, seconds);
}

Evidence evidence_test_slowdown(const Summary *slower, const Summary *faster, double factor) {
    if (!evidence_is_usable(slower) || !evidence_is_usable(faster))
        return EVIDENCE_NONE;
    return test_lower_bound(estimate_divide(slower->time, faster->time),
                            evidence_get_time_range(slower).low / evidence_get_time_range(faster).high,
                            factor);
}

Evidence evidence_test_large_slowdown(const Summary *slower, const Summary *faster, double factor) {
    bool is_large = slower->time.value >= EVIDENCE_LARGE_FACTOR * factor * faster->time.value;
    return is_large ? evidence_test_slowdown(slower, faster, factor) : EVIDENCE_NONE;
}

bool evidence_is_plausible_overlap(Estimate overlap) {
    return overlap.value >= -OVERLAP_TOLERANCE && overlap.value <= 1 + OVERLAP_TOLERANCE;
}

const char *evidence_get_qualifier(Evidence evidence) {
    return evidence == EVIDENCE_OBSERVED ? "in these timings " : "";
}
