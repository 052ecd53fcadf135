#include "harness/analysis/gate/comparison.h"

#include "harness/analysis/gate/slow_launches.h"
#include "harness/util/scope.h"

#include <gsl/gsl_cdf.h>

/* A bound such as 1.10 us and the same time from a log may differ in their last bit. */
static constexpr double RELATIVE_TOLERANCE = 1e-12;
static constexpr double SIGN_TEST_LEVEL = 0.05;

static Estimate estimate_sample_median(const Samples *samples) {
    AUTO_FREE Doubles sorted = samples_sort_values(samples);
    return estimate_compute_median(sorted.items, sorted.count);
}

/* As against a baseline, the fresh launches must confirm a violation, and a pass needs all launches. */
static LimitCheck check_limit(const Limit *limit, const Point *point, double volume) {
    AUTO_FREE Samples times = {};
    EACH (result, &point->results)
        if (!(*result)->error)
            PUSH(&times, (Sample){(*result)->median, (*result)->run});
    Samples fresh = samples_select_retries(&times);
    double max_time = (limit->is_bandwidth ? volume / limit->bound : limit->bound) * (1 + RELATIVE_TOLERANCE);
    SlowLaunches violations = slow_launches_find(&times, max_time, &(Doubles){}, 0);
    LimitCheck check = {limit,     point,       point_get_span(point), estimate_sample_median(&times),
                        LIMIT_MET, times.count, violations.count};
    if (check.value.value > max_time && estimate_sample_median(&fresh).value > max_time)
        check.result = LIMIT_VIOLATED;
    else if (violations.is_significant)
        check.result = LIMIT_INTERMITTENT;
    else if (gsl_cdf_binomial_P((unsigned)violations.count, 0.5, (unsigned)times.count) > SIGN_TEST_LEVEL)
        check.result = LIMIT_INCONCLUSIVE;
    if (limit->is_bandwidth)
        check.value = estimate_scale_and_shift(estimate_invert(check.value), volume, 0);

    return check;
}

static void add_to_scope(Comparison *comparison, const Point *point) {
    coverage_add_point(&comparison->coverage, point);
    comparison->conditions |= conditions_get_flags(point);
}

static bool is_selected(const Limit *limit, const Point *point) {
    const Result *timed = point_find_last_timed_result(point);
    return timed && (!limit->is_bandwidth || timed->volume > 0) && limit_matches_key(limit, &point->key);
}

static void add_unmeasured_sizes(Comparison *comparison, const Limit *limit, PointKey key,
                                 uint64_t first_bytes, uint64_t last_bytes) {
    key.bytes = first_bytes;
    PUSH(&comparison->checks,
         (LimitCheck){.limit = limit,
                      .span = {.kind = SPAN_POINT, .key = key, .last_bytes = last_bytes, .count = 1},
                      .value = NO_ESTIMATE,
                      .result = LIMIT_NOT_MEASURED});
}

/* Sizes double, so an end of a range is measured if a selected size is within less than a factor of 2. */
static void check_range_ends(Comparison *comparison, const Limit *limit, const Point *curve, size_t count) {
    if (limit->last_bytes == UINT64_MAX || point_is_kernel(curve))
        return;
    const Point *first = nullptr, *last = nullptr;
    for (const Point *point = curve; point < curve + count; point++)
        if (is_selected(limit, point)) {
            first = first ? first : point;
            last = point;
        }
    if (!first)
        return;
    uint64_t previous_bytes = first->key.bytes / 2, next_bytes = last->key.bytes ? 2 * last->key.bytes : 1;
    if (previous_bytes && previous_bytes >= limit->first_bytes)
        add_unmeasured_sizes(comparison, limit, curve->key, limit->first_bytes, previous_bytes);
    if (next_bytes <= limit->last_bytes)
        add_unmeasured_sizes(comparison, limit, curve->key, next_bytes, limit->last_bytes);
}

static void check_limits(Comparison *comparison) {
    EACH (limit, &comparison->rules->limits) {
        bool has_match = false;
        EACH (point, &comparison->points) {
            if (!is_selected(limit, point))
                continue;
            has_match = true;
            add_to_scope(comparison, point);
            ConditionCheck check = conditions_check_limit(limit, point, comparison->rules->match.allowed);
            if (check.reason)
                gaps_add_condition_check(&comparison->gaps, point, check);
            else
                PUSH(&comparison->checks,
                     check_limit(limit, point, point_find_last_timed_result(point)->volume));
        }
        const Points *points = &comparison->points;
        for (size_t first = 0, count; first < points->count; first += count) {
            count = curve_count_points(points->items + first, points->count - first);
            check_range_ends(comparison, limit, points->items + first, count);
        }
        if (!has_match)
            PUSH(&comparison->checks,
                 (LimitCheck){.limit = limit, .value = NO_ESTIMATE, .result = LIMIT_NOT_MEASURED});
    }
}

static void add_launch_count_gaps(Comparison *comparison) {
    EACH (finding, &comparison->findings)
        if (finding->outcome == OUTCOME_TOO_FEW &&
            finding->required_launch_count > comparison->required_launch_count)
            comparison->required_launch_count = finding->required_launch_count;
    EACH (finding, &comparison->findings)
        if (finding->outcome == OUTCOME_TOO_FEW && finding->span.count == 1)
            gaps_add(
                &comparison->gaps, GAP_LAUNCHES, &comparison->matched.candidate.items[finding->span.first],
                text_format("too few launches: %zu in the baseline and %zu in the candidate; %zu on each "
                            "side are needed",
                            finding->baseline_launch_count, finding->candidate_launch_count,
                            comparison->required_launch_count));
}

static void collect_changes(Comparison *comparison) {
    const Points *before = &comparison->matched.baseline, *after = &comparison->matched.candidate;
    for (size_t i = 0; i < after->count; i += curve_count_points(after->items + i, after->count - i))
        changes_add_points(&comparison->changes, &before->items[i], &after->items[i]);
}

/* Within an outcome, the largest change comes first. */
static int compare_findings_by_severity(const void *a, const void *b) {
    const Finding *left = a, *right = b;
    if (left->outcome != right->outcome)
        return left->outcome < right->outcome ? -1 : 1;
    if (left->ratio.value != right->ratio.value)
        return (left->ratio.value > right->ratio.value) != (left->outcome == OUTCOME_FASTER) ? -1 : 1;
    if (left->span.kind != right->span.kind)
        return left->span.kind < right->span.kind ? -1 : 1;
    return (left->span.first > right->span.first) - (left->span.first < right->span.first);
}

static GateVerdict compute_verdict(const Comparison *comparison) {
    bool is_undecided =
        comparison->is_incomplete || comparison->gaps.count || comparison->lacks_hosts ||
        (comparison->baseline->count ? !comparison->findings.count : !comparison->checks.count);
    GateVerdict verdict = is_undecided ? GATE_UNDECIDED : GATE_PASS;
    EACH (finding, &comparison->findings)
        verdict = verdict_select_worse(verdict, outcome_get_verdict(finding->outcome));
    EACH (check, &comparison->checks)
        verdict = verdict_select_worse(verdict, limit_result_get_verdict(check->result));
    return verdict;
}

static void match_points(Comparison *comparison) {
    const Runs *baseline = comparison->baseline;
    if (baseline->count == 1 && run_is_copy(baseline->items, comparison->candidate->items)) {
        EACH (point, &comparison->points)
            gaps_add(&comparison->gaps, GAP_SAME_RUN, point,
                     text_copy("the baseline holds only the candidate itself"));
        return;
    }
    AUTO(points_free) Points baseline_points = points_group(baseline->items, baseline->count);
    comparison->matched =
        points_match(&baseline_points, &comparison->points, comparison->rules->match, &comparison->gaps);
}

Comparison comparison_create(const Runs *baseline, const Runs *candidate, const GateRules *rules) {
    Comparison comparison = {.baseline = baseline,
                             .candidate = candidate,
                             .rules = rules,
                             .points = points_group(candidate->items, candidate->count)};
    EACH (run, candidate)
        comparison.is_incomplete |= !run->complete;
    match_points(&comparison);
    comparison.findings = findings_evaluate(&comparison.matched, baseline, rules->threshold);
    add_launch_count_gaps(&comparison);
    collect_changes(&comparison);
    check_limits(&comparison);
    EACH (point, &comparison.matched.candidate)
        add_to_scope(&comparison, point);
    coverage_finish(&comparison.coverage, candidate->items);
    comparison.lacks_hosts =
        comparison.coverage.unmeasured_count && !(rules->match.allowed & CONDITION_UNMEASURED_HOSTS);
    if (comparison.findings.count)
        qsort(comparison.findings.items, comparison.findings.count, sizeof(Finding),
              compare_findings_by_severity);
    comparison.verdict = compute_verdict(&comparison);
    return comparison;
}

void comparison_free(Comparison *comparison) {
    free(comparison->findings.items);
    gaps_free(&comparison->gaps);
    free(comparison->checks.items);
    changes_free(&comparison->changes);
    coverage_free(&comparison->coverage);
    points_free(&comparison->points);
    points_free(&comparison->matched.baseline);
    points_free(&comparison->matched.candidate);
}

bool comparison_has_gap(const Comparison *comparison, GapKind kind) {
    EACH (gap, &comparison->gaps)
        if (gap->kind == kind)
            return true;
    return false;
}

static void add_retry_result(RetryResults *retries, const Result *result) {
    EACH (existing, retries)
        if ((*existing)->launch == result->launch)
            return;
    PUSH(retries, result);
}

RetryResults comparison_list_retries(const Comparison *comparison) {
    RetryResults retries = {};
    EACH (finding, &comparison->findings)
        if (outcome_get_verdict(finding->outcome) != GATE_PASS)
            add_retry_result(
                &retries, point_find_last_timed_result(&comparison->matched.candidate.items[finding->curve]));
    EACH (check, &comparison->checks)
        if (check->point && check->result != LIMIT_MET)
            add_retry_result(&retries, point_find_last_timed_result(check->point));
    EACH (gap, &comparison->gaps)
        if (gap->retry)
            add_retry_result(&retries, gap->retry);
    return retries;
}
