#include "harness/analysis/gate/reference.h"

#include "harness/util/scope.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The fewest runs whose median ignores one outlier. */
static constexpr size_t ANCHOR_RUN_COUNT = 3;
/* In thresholds. A run further from the level is an outlier, and the drift allowance is never larger. */
static constexpr double MAX_DRIFT = 3;
static constexpr double DRIFT_DEVIATIONS = 2;
static constexpr double COMMON_SPEED_FRACTION = 0.2;

/* Of the first `count` runs. Of two middle runs it takes the faster, since the slower may be an outlier. */
static double get_lower_median(const Samples *runs, size_t count) {
    AUTO_FREE Doubles sorted = samples_sort_values(&(Samples){.items = runs->items, .count = count});
    return sorted.items[(count - 1) / 2];
}

/* Later runs can lower the level but never raise it, so accepted slowdowns do not accumulate. */
static double get_accepted_level(const Samples *runs) {
    size_t anchor_count = runs->count < ANCHOR_RUN_COUNT ? runs->count : ANCHOR_RUN_COUNT;
    return fmin(get_lower_median(runs, anchor_count), get_lower_median(runs, runs->count));
}

/* The launches of a run share its drift, so only differences between runs measure it. Both estimates of the
 * spread ignore one outlier. Drift goes both ways and a gradual slowdown does not, so the allowance is at
 * most the largest decrease from a run to a later one. */
static double estimate_drift(const Samples *runs, double level, double max_drift) {
    AUTO_FREE Doubles medians = {};
    double highest = -INFINITY, largest_decrease = 0, spread = 0;
    EACH (run, runs)
        if (fabs(run->value - level) <= max_drift) {
            PUSH(&medians, run->value);
            highest = fmax(highest, run->value);
            largest_decrease = fmax(largest_decrease, highest - run->value);
        }
    if (medians.count >= ANCHOR_RUN_COUNT) {
        AUTO_FREE double *work = memory_allocate(medians.count, sizeof *work);
        doubles_sort(medians.items, medians.count);
        double upper_decile = medians.items[medians.count - 2 - medians.count / 10];
        spread = fmax(upper_decile - level,
                      DRIFT_DEVIATIONS * gsl_stats_mad(medians.items, 1, medians.count, work));
    }

    return fmin(fmin(spread, largest_decrease), max_drift);
}

/* Slow runs are a second speed of the machine if there are several and it recovered from them. Returns the
 * index of the run before which they count as such, or 0. */
static size_t find_last_recovery(const Samples *runs, double cutoff) {
    size_t slow_count = 0, recovery = 0;
    EACH (run, runs)
        if (run->value > cutoff)
            slow_count++;
        else if (slow_count >= 2)
            recovery = run->run;
    return recovery;
}

Reference reference_create(const Samples *baseline, double threshold, double tolerance) {
    AUTO_FREE Samples runs = samples_aggregate_by_run(baseline), included = {};
    double level = get_accepted_level(&runs);
    Reference reference = {.drift = estimate_drift(&runs, level, MAX_DRIFT * threshold)};
    reference.fastest_anchor = reference.slowest_anchor = runs.items[0];
    for (size_t i = 1; i < runs.count && i < ANCHOR_RUN_COUNT; i++)
        if (runs.items[i].value < reference.fastest_anchor.value)
            reference.fastest_anchor = runs.items[i];
        else if (runs.items[i].value > reference.slowest_anchor.value)
            reference.slowest_anchor = runs.items[i];
    double cutoff = level + reference.drift + tolerance;
    size_t recovery = find_last_recovery(&runs, cutoff);
    const Sample *sample = baseline->items, *end = baseline->items + baseline->count;
    EACH (run, &runs) {
        bool is_included = run->value <= cutoff;
        reference.excluded_run_count += !is_included;
        for (; sample < end && sample->run == run->run; sample++) {
            if (is_included)
                PUSH(&included, *sample);
            if (is_included || run->run < recovery)
                PUSH(&reference.observed, *sample);
        }
    }
    reference.sorted = samples_sort_values(&included);
    double accumulated_slowdown =
        gsl_stats_median_from_sorted_data(reference.sorted.items, 1, included.count) - level;
    if (runs.count > ANCHOR_RUN_COUNT && accumulated_slowdown > 0)
        EACH (value, &reference.sorted)
            *value -= accumulated_slowdown;

    return reference;
}

void reference_free(Reference *reference) {
    free(reference->sorted.items);
    free(reference->observed.items);
}

static bool is_common_speed(const Sample *samples, size_t count, double speed, double tolerance) {
    size_t near_count = 0;
    for (size_t i = 0; i < count; i++)
        near_count += fabs(samples[i].value - speed) <= tolerance;
    return near_count >= 2 && (double)near_count >= COMMON_SPEED_FRACTION * (double)count;
}

/* A speed persists over consecutive launches, so each run is also tested alone. */
bool reference_has_speed(const Reference *reference, double speed, double tolerance) {
    const Samples *samples = &reference->observed;
    size_t run_count = 0, matching_count = 0;
    for (size_t first = 0; first < samples->count; run_count++) {
        Samples run = samples_get_run(samples, first);
        matching_count += is_common_speed(run.items, run.count, speed, tolerance);
        first += run.count;
    }
    return (double)matching_count >= COMMON_SPEED_FRACTION * (double)run_count ||
           is_common_speed(samples->items, samples->count, speed, tolerance);
}
