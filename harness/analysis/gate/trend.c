#include "harness/analysis/gate/trend.h"

#include "harness/util/scope.h"

#include <gsl/gsl_statistics_double.h>

static TrendSeries create_series(const SizeSpan *span, const Point *curve, const double *levels,
                                 double threshold) {
    TrendSeries series = {.span = *span, .point = curve + span->first};
    AUTO_FREE Doubles finite_levels = {}, times = {}, log_times = {};
    for (size_t i = span->first; i < span->first + span->count; i++)
        if (isfinite(levels[i]))
            PUSH(&finite_levels, levels[i]);
    double level = gsl_stats_mean(finite_levels.items, 1, finite_levels.count);
    AUTO_FREE Samples samples = span_collect_samples(span, curve, levels);
    for (size_t i = 0; i < samples.count; i++) {
        PUSH(&times, exp(level + samples.items[i].value));
        if (i + 1 < samples.count && samples.items[i + 1].run == samples.items[i].run)
            continue;
        RunTime run_time = {samples.items[i].run, estimate_compute_median(times.items, times.count)};
        PUSH(&series.run_times, run_time);
        PUSH(&log_times, log(run_time.time.value));
        times.count = 0;
    }
    if (log_times.count)
        series.segments = change_points_find_segments(log_times.items, log_times.count, log1p(threshold));
    EACH (segment, &series.segments)
        segment->level = exp(segment->level);

    return series;
}

static void free_series(TrendSeries *series) {
    free(series->run_times.items);
    free(series->segments.items);
}

/* Whether a wider span, from shift `first` on, already reports this shift. */
static bool is_reported(const Trend *trend, size_t first, const SizeSpan *span, const Shift *shift) {
    constexpr size_t MAX_RUN_DISTANCE = 2;
    for (size_t i = first; i < trend->shifts.count; i++) {
        const Shift *reported = &trend->shifts.items[i];
        const SizeSpan *wider = &trend->series.items[reported->series_index].span;
        if (wider->kind == SPAN_POINT)
            break;
        double relative_size = log(shift->after / shift->before) / log(reported->after / reported->before);
        if (wider->first <= span->first && span->first < wider->first + wider->count &&
            reported->run <= shift->run + MAX_RUN_DISTANCE &&
            shift->run <= reported->run + MAX_RUN_DISTANCE && relative_size > 0 && relative_size < 3)
            return true;
    }
    return false;
}

/* The first successful result of `run`. `*next` is the search's start index, so `run` must not decrease. */
static const Result *find_run_result(const Point *point, size_t run, size_t *next) {
    for (; *next < point->results.count && point->results.items[*next]->run <= run; ++*next)
        if (point->results.items[*next]->run == run && !point->results.items[*next]->error)
            return point->results.items[*next];
    return nullptr;
}

/* `series` is the next item of `trend->series`. */
static void add_shifts(Trend *trend, size_t first_of_curve, const TrendSeries *series) {
    AUTO_FREE VECTOR(Shift) new_shifts = {};
    for (size_t i = 1, next = 0; i < series->segments.count; i++) {
        const LevelSegment *segment = &series->segments.items[i];
        const RunTime *run_time = &series->run_times.items[segment->first];
        Shift shift = {.series_index = trend->series.count,
                       .run = run_time->run,
                       .before = segment[-1].level,
                       .after = segment->level};
        if (is_reported(trend, first_of_curve, &series->span, &shift))
            continue;
        const Result *before = find_run_result(series->point, run_time[-1].run, &next);
        const Result *after = find_run_result(series->point, run_time->run, &next);
        if (before && after)
            changes_add_results(&shift.changes, before, after);
        PUSH(&new_shifts, shift);
    }
    EACH (shift, &new_shifts)
        PUSH(&trend->shifts, *shift);
}

static void add_curve(Trend *trend, const Point *curve, size_t count) {
    AUTO_FREE double *levels = curve_compute_levels(curve, count);
    AUTO_FREE SizeSpans spans = curve_list_spans(curve, count);
    size_t first_of_curve = trend->shifts.count;
    EACH (span, &spans) {
        TrendSeries series = create_series(span, curve, levels, trend->threshold);
        size_t shift_count = trend->shifts.count;
        add_shifts(trend, first_of_curve, &series);
        bool is_end_size = span->kind == SPAN_POINT && (span->first == 0 || span->first + 1 == count);
        if (series.run_times.count &&
            (span->kind == SPAN_CURVE || is_end_size || trend->shifts.count > shift_count))
            PUSH(&trend->series, series);
        else
            free_series(&series);
    }
}

static int compare_shifts_by_run(const void *a, const void *b) {
    const Shift *left = a, *right = b;
    if (left->run != right->run)
        return left->run < right->run ? -1 : 1;
    return (left->series_index > right->series_index) - (left->series_index < right->series_index);
}

Trend trend_create(const Runs *runs, double threshold) {
    Trend trend = {.runs = runs, .threshold = threshold, .points = points_group(runs->items, runs->count)};
    for (size_t first = 0, count; first < trend.points.count; first += count) {
        count = curve_count_points(trend.points.items + first, trend.points.count - first);
        add_curve(&trend, trend.points.items + first, count);
    }
    if (trend.shifts.count)
        qsort(trend.shifts.items, trend.shifts.count, sizeof(Shift), compare_shifts_by_run);
    return trend;
}

void trend_free(Trend *trend) {
    EACH (series, &trend->series)
        free_series(series);
    EACH (shift, &trend->shifts)
        changes_free(&shift->changes);
    free(trend->series.items);
    free(trend->shifts.items);
    points_free(&trend->points);
}
