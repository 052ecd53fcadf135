#include "harness/analysis/gate/findings.h"

#include "harness/analysis/estimate.h"
#include "harness/analysis/gate/reference.h"
#include "harness/analysis/gate/slow_launches.h"
#include "harness/analysis/gate/smirnov.h"
#include "harness/util/scope.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Whole curves are one family of tests and their parts another, so a pair of runs errs at most 5% of the time
 * even if every span sits exactly on its null hypothesis. */
static constexpr double FAMILY_LEVEL = 0.025;
/* A whole curve's estimate must pass the margin, and its test this share of it. */
static constexpr double CURVE_SHIFT = 0.75;
/* A span is suspect when its p-value is within this factor of significance, and at most SUSPECT_LEVEL. */
static constexpr double SUSPECT_FACTOR = 20;
static constexpr double SUSPECT_LEVEL = 0.05;
/* The level of the equivalence test. A pass needs every span to pass, so it takes no correction for their
 * number. Each repeated measurement is another chance to pass, so those are tested at half the level. */
static constexpr double EQUIVALENCE_LEVEL = 0.1;
/* In thresholds: how much slower a median may be in a pass. Fewer sizes average out less noise. */
static constexpr double TOLERANCES[] = {[SPAN_CURVE] = 1, [SPAN_BAND] = 2, [SPAN_POINT] = 5};
/* In tolerances: the slowdown that a pass rules out. */
static constexpr double BOUND_FACTOR = 2;
/* A pass must be within this ratio of each of the baseline's first runs, or within its bound if that is
 * larger. The two performance states of an unchanged machine can differ by almost this much. */
static constexpr double MAX_ANCHOR_RATIOS[] = {[SPAN_CURVE] = 2, [SPAN_BAND] = 4, [SPAN_POINT] = 4};

static double get_sorted_median(const Doubles *sorted) {
    return gsl_stats_median_from_sorted_data(sorted->items, 1, sorted->count);
}

/* Converts `values` from logarithms to times, in place. */
static Estimate estimate_median_time(Doubles *values, double level) {
    EACH (value, values)
        *value = level * exp(*value);
    return estimate_compute_median(values->items, values->count);
}

/* Imported times were rounded for printing, so a step of the last digit is no evidence. Where a curve is
 * flat its sizes round alike, so the steps do not average out. */
static double compute_rounding_error(const SizeSpan *span, const Point *before, const Point *after,
                                     const double *levels) {
    double sum = 0;
    for (size_t i = span->first; i < span->first + span->count; i++) {
        double step = fmax(point_find_last_timed_result(&before[i])->measurement->resolution,
                           point_find_last_timed_result(&after[i])->measurement->resolution);
        sum += log1p(step / exp(levels[i]));
    }
    return sum / (double)span->count;
}

/* Sets the p-value for a change above the drift plus `threshold`. All launches must show the change, and the
 * test uses only the fresh ones. */
static void test_difference(Finding *finding, const Reference *reference, const Samples *candidate,
                            double change, double threshold) {
    double margin = reference->drift + threshold;
    if (fabs(change) < margin)
        return;
    Samples fresh = samples_select_retries(candidate);
    AUTO_FREE Doubles after = samples_sort_values(&fresh);
    const Doubles *before = &reference->sorted;
    const Doubles *lower = change > 0 ? before : &after, *higher = change > 0 ? &after : before;
    finding->matches_baseline_speed = reference_has_speed(reference, get_sorted_median(before) + change,
                                                          fmax(threshold / 2, fabs(change) / 10));
    finding->p_value = smirnov_compute_p_value(lower->items, lower->count, higher->items, higher->count,
                                               margin * (finding->span.kind == SPAN_CURVE ? CURVE_SHIFT : 1));
}

/* With an even count, any value between the two middle launches is a median, and the baseline's slower one is
 * used. That matters where it ran at two speeds; if they are far apart, the midpoint must agree too. */
static bool is_median_slower(const Doubles *before, const Doubles *after, double tolerance) {
    double median = get_sorted_median(after);
    return median > before->items[before->count / 2] + tolerance ||
           median > get_sorted_median(before) + fmax(tolerance, M_LN2);
}

/* Returns OUTCOME_UNCHANGED only if a slowdown is ruled out, both of most launches and of a minority. The
 * baseline's drift makes a slowdown harder to prove, so it has no part in this. */
static Outcome test_equivalence(Finding *finding, const Doubles *before, const Samples *candidate,
                                const Doubles *after, double tolerance) {
    double baseline_median = get_sorted_median(before), bound = BOUND_FACTOR * tolerance;
    double upper_quartile = before->items[3 * before->count / 4];
    SlowLaunches slow = slow_launches_find(candidate, upper_quartile + bound, before, bound);
    finding->bound = exp(bound);
    finding->slow_launch_count = slow.count;
    finding->slow_ratio = exp(slow.median - baseline_median);
    finding->is_intermittent = slow.is_significant && after->items[0] <= baseline_median + tolerance;
    if (finding->is_intermittent)
        return OUTCOME_INTERMITTENT;
    if (slow.is_significant || is_median_slower(before, after, tolerance) ||
        (finding->span.kind == SPAN_CURVE && get_sorted_median(after) > baseline_median &&
         finding->p_value <= EQUIVALENCE_LEVEL))
        return OUTCOME_SUSPECT;
    double p_value =
        smirnov_compute_p_value(after->items, after->count, before->items, before->count, -bound);
    return p_value <= EQUIVALENCE_LEVEL / (finding->is_remeasured ? 2 : 1) ? OUTCOME_UNCHANGED
                                                                           : OUTCOME_NOISY;
}

/* The level is the median of the first runs, so a slowdown in two of three would otherwise count as normal.
 */
static void test_anchor_runs(Finding *finding, const Reference *reference, const Runs *baseline_runs,
                             double candidate_median) {
    Sample fast = reference->fastest_anchor, slow = reference->slowest_anchor;
    if (exp(fmin(candidate_median, slow.value) - fast.value) <=
        fmax(MAX_ANCHOR_RATIOS[finding->span.kind], finding->bound))
        return;
    finding->outcome = OUTCOME_INCONSISTENT;
    finding->fast_run = &baseline_runs->items[fast.run];
    finding->slow_run = &baseline_runs->items[slow.run];
    finding->run_ratio = exp(slow.value - fast.value);
}

/* Leaves the outcome that the span has unless the correction finds it significant. `rounding` makes a
 * regression harder to show, and a pass no easier. */
static void test_span(Finding *finding, const Runs *baseline_runs, const Samples *baseline,
                      const Samples *candidate, double level, double threshold, double rounding) {
    double tolerance = TOLERANCES[finding->span.kind] * threshold;
    AUTO(reference_free) Reference reference = reference_create(baseline, threshold, tolerance);
    AUTO_FREE Doubles after = samples_sort_values(candidate);
    double change = get_sorted_median(&after) - get_sorted_median(&reference.sorted);
    finding->margin = exp(reference.drift + threshold + rounding);
    finding->baseline_launch_count = reference.sorted.count;
    finding->excluded_run_count = reference.excluded_run_count;
    test_difference(finding, &reference, candidate, change, threshold + rounding);
    finding->outcome = test_equivalence(finding, &reference.sorted, candidate, &after, tolerance);
    if (finding->outcome == OUTCOME_SUSPECT && change >= threshold + rounding &&
        change < reference.drift + threshold + rounding)
        finding->outcome = OUTCOME_DRIFT;
    if (finding->outcome == OUTCOME_UNCHANGED)
        test_anchor_runs(finding, &reference, baseline_runs, get_sorted_median(&after));
    finding->baseline = estimate_median_time(&reference.sorted, level);
    finding->candidate = estimate_median_time(&after, level);
    finding->ratio = estimate_divide(finding->candidate, finding->baseline);
}

static void add_curve(Findings *findings, const MatchedPoints *matched, const Runs *baseline_runs,
                      size_t first, size_t count, double threshold) {
    const Point *before = matched->baseline.items + first, *after = matched->candidate.items + first;
    AUTO_FREE double *levels = curve_compute_levels(before, count);
    AUTO_FREE SizeSpans spans = curve_list_spans(after, count);
    EACH (span, &spans) {
        AUTO_FREE Samples baseline = span_collect_samples(span, before, levels),
                          candidate = span_collect_samples(span, after, levels);
        double level = exp(gsl_stats_mean(levels + span->first, 1, span->count));
        Finding finding = {
            .span = *span, .curve = first, .p_value = 1, .candidate_launch_count = candidate.count};
        finding.span.first += first;
        /* Where no launch covers a span, its sizes are still evaluated one by one. */
        if (baseline.count && candidate.count) {
            finding.is_remeasured = candidate.items[candidate.count - 1].run > 0;
            test_span(&finding, baseline_runs, &baseline, &candidate, level, threshold,
                      compute_rounding_error(span, before, after, levels));
            PUSH(findings, finding);
        }
    }
}

static int compare_p_values(const void *a, const void *b) {
    double left = (*(Finding *const *)a)->p_value, right = (*(Finding *const *)b)->p_value;
    return (left > right) - (left < right);
}

/* Holm's step-down correction. Slowdowns and improvements are separate hypotheses, and are corrected
 * separately. */
static void correct_family(Findings *findings, bool has_whole_curves) {
    AUTO_FREE VECTOR(Finding *) family = {};
    EACH (finding, findings)
        if ((finding->span.kind == SPAN_CURVE) == has_whole_curves)
            PUSH(&family, finding);
    if (!family.count)
        return;
    qsort(family.items, family.count, sizeof(Finding *), compare_p_values);
    double min_level = FAMILY_LEVEL / (double)family.count;
    size_t rejected_counts[2] = {0, 0}, min_launch_count = smirnov_find_min_sample_size(min_level);
    EACH (item, &family) {
        Finding *finding = *item;
        bool is_slower = finding->ratio.value > 1;
        finding->required_launch_count = min_launch_count;
        if (finding->p_value <= FAMILY_LEVEL / (double)(family.count - rejected_counts[is_slower])) {
            rejected_counts[is_slower]++;
            if (is_slower)
                finding->outcome = finding->matches_baseline_speed ? OUTCOME_SUSPECT : OUTCOME_SLOWER;
            else if (!finding->matches_baseline_speed && finding->outcome == OUTCOME_UNCHANGED)
                finding->outcome = OUTCOME_FASTER;
        } else if (smirnov_compute_min_p_value(finding->baseline_launch_count,
                                               finding->candidate_launch_count) > min_level)
            finding->outcome = OUTCOME_TOO_FEW;
        else if (is_slower && finding->p_value <= fmin(SUSPECT_LEVEL, SUSPECT_FACTOR * min_level))
            finding->outcome = OUTCOME_SUSPECT;
        if (finding->is_intermittent && finding->outcome != OUTCOME_SLOWER)
            finding->outcome = OUTCOME_INTERMITTENT;
    }
}

/* If a whole curve runs at a speed that also occurs in the baseline, its slower parts are only suspect. */
static void downgrade_partial_spans(Findings *findings) {
    const Finding *whole_curve = nullptr;
    EACH (finding, findings)
        if (finding->span.kind == SPAN_CURVE)
            whole_curve = finding;
        else if (finding->outcome == OUTCOME_SLOWER && whole_curve && whole_curve->curve == finding->curve &&
                 whole_curve->matches_baseline_speed && whole_curve->ratio.value > 1) {
            finding->outcome = OUTCOME_SUSPECT;
            finding->matches_baseline_speed = true;
        }
}

static void attribute_to_hosts(Findings *findings, const MatchedPoints *matched) {
    EACH (finding, findings) {
        if (finding->outcome > OUTCOME_SUSPECT)
            continue;
        size_t first = finding->span.first;
        finding->host =
            control_explain_slowdown(matched->baseline.items + first, matched->candidate.items + first,
                                     finding->span.count, finding->margin);
        if (finding->host.state != HOST_UNCHANGED)
            finding->outcome = OUTCOME_HOST;
    }
}

Findings findings_evaluate(const MatchedPoints *matched, const Runs *baseline_runs, double threshold) {
    Findings findings = {};
    const Points *points = &matched->candidate;
    for (size_t first = 0, count; first < points->count; first += count) {
        count = curve_count_points(points->items + first, points->count - first);
        add_curve(&findings, matched, baseline_runs, first, count, log1p(threshold));
    }
    correct_family(&findings, true);
    correct_family(&findings, false);
    downgrade_partial_spans(&findings);
    attribute_to_hosts(&findings, matched);
    return findings;
}
