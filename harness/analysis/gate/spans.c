#include "harness/analysis/gate/spans.h"

#include "harness/analysis/summary.h"
#include "harness/util/scope.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static constexpr size_t BAND_COUNT = 3;
static constexpr size_t MIN_BAND_LENGTH = 3;
/* Trimmed from each end, so that an outlier at one size does not change a launch's sample. */
static constexpr double TRIM_FRACTION = 0.2;

bool point_is_kernel(const Point *point) {
    return point->results.items[0]->launch->identity.kind == KIND_KERNEL;
}

const Result *point_find_last_timed_result(const Point *point) {
    for (size_t i = point->results.count; i-- > 0;)
        if (!point->results.items[i]->error)
            return point->results.items[i];
    return nullptr;
}

double point_compute_median_time(const Point *point) {
    AUTO_FREE Doubles times = {};
    RESERVE(&times, point->results.count);
    EACH (result, &point->results)
        if (!(*result)->error)
            PUSH(&times, (*result)->median);
    return times.count ? gsl_stats_median(times.items, 1, times.count) : NAN;
}

static int compare_key_to_point(const void *key, const void *point) {
    return point_key_compare(key, &((const Point *)point)->key);
}

Point *points_find(const Points *points, const PointKey *key) {
    return points->count ? bsearch(key, points->items, points->count, sizeof(Point), compare_key_to_point)
                         : nullptr;
}

size_t curve_count_points(const Point *points, size_t count) {
    size_t length = 1;
    while (length < count && !point_is_kernel(points) &&
           point_key_find_differences(&points->key, &points[length].key) == KEY_BYTES)
        length++;
    return length;
}

static SizeSpan create_span(SpanKind kind, const Point *curve, size_t first, size_t end) {
    return (SizeSpan){kind, curve[first].key, curve[end - 1].key.bytes, first, end - first};
}

SizeSpan point_get_span(const Point *point) {
    return create_span(point_is_kernel(point) ? SPAN_CURVE : SPAN_POINT, point, 0, 1);
}

SizeSpans curve_list_spans(const Point *curve, size_t count) {
    SizeSpans spans = {};
    PUSH(&spans, create_span(SPAN_CURVE, curve, 0, count));
    for (size_t band = 0; band < BAND_COUNT && count / BAND_COUNT >= MIN_BAND_LENGTH; band++)
        PUSH(&spans,
             create_span(SPAN_BAND, curve, band * count / BAND_COUNT, (band + 1) * count / BAND_COUNT));
    for (size_t i = 0; i < count && count > 1; i++)
        PUSH(&spans, create_span(SPAN_POINT, curve, i, i + 1));
    return spans;
}

double *curve_compute_levels(const Point *curve, size_t count) {
    double *levels = memory_allocate(count, sizeof *levels);
    for (size_t i = 0; i < count; i++)
        levels[i] = log(point_compute_median_time(&curve[i]));
    return levels;
}

/* A run's results lie in one array, in time order. */
int results_compare_by_time(const void *a, const void *b) {
    const Result *left = *(const Result *const *)a, *right = *(const Result *const *)b;
    if (left->run != right->run)
        return left->run < right->run ? -1 : 1;
    return (left > right) - (left < right);
}

/* A time at one size of a span. */
typedef struct {
    const Result *result;
    size_t point_index;
} SpanResult;

typedef VECTOR(SpanResult) SpanResults;

/* In time order. A launch is one sample, so only its first time at each size counts. */
static SpanResults list_span_results(const SizeSpan *span, const Point *curve) {
    SpanResults entries = {};
    for (size_t point_index = span->first; point_index < span->first + span->count; point_index++) {
        const LaunchRecord *launch = nullptr;
        EACH (result, &curve[point_index].results)
            if (!(*result)->error && (*result)->launch != launch) {
                launch = (*result)->launch;
                PUSH(&entries, (SpanResult){*result, point_index});
            }
    }
    if (span->count > 1 && entries.count)
        qsort(entries.items, entries.count, sizeof(SpanResult), results_compare_by_time);
    return entries;
}

Samples span_collect_samples(const SizeSpan *span, const Point *curve, const double *levels) {
    AUTO_FREE SpanResults entries = list_span_results(span, curve);
    AUTO_FREE double *values = memory_allocate(span->count, sizeof *values);
    Samples samples = {};
    size_t covered_count = 0;
    EACH (entry, &entries) {
        const Result *result = entry->result;
        values[covered_count++] = log(result->median) - levels[entry->point_index];
        if (entry + 1 < entries.items + entries.count && entry[1].result->launch == result->launch)
            continue;
        if (2 * covered_count > span->count) {
            gsl_sort(values, 1, covered_count);
            PUSH(&samples,
                 (Sample){gsl_stats_trmean_from_sorted_data(TRIM_FRACTION, values, 1, covered_count),
                          result->run});
        }
        covered_count = 0;
    }

    return samples;
}

Doubles samples_sort_values(const Samples *samples) {
    Doubles values = {};
    RESERVE(&values, samples->count + 1);
    EACH (sample, samples)
        values.items[values.count++] = sample->value;
    gsl_sort(values.items, 1, values.count);
    return values;
}

Samples samples_get_run(const Samples *samples, size_t first) {
    size_t end = first + 1;
    while (end < samples->count && samples->items[end].run == samples->items[first].run)
        end++;
    return (Samples){.items = samples->items + first, .count = end - first};
}

Samples samples_aggregate_by_run(const Samples *samples) {
    Samples runs = {};
    AUTO_FREE Doubles values = {};
    for (size_t first = 0; first < samples->count; first += values.count) {
        Samples run = samples_get_run(samples, first);
        values.count = 0;
        EACH (sample, &run)
            PUSH(&values, sample->value);
        PUSH(&runs, (Sample){gsl_stats_median(values.items, 1, values.count), run.items[0].run});
    }
    return runs;
}

Samples samples_select_retries(const Samples *candidate) {
    size_t first = 0;
    while (first < candidate->count && candidate->items[first].run == 0)
        first++;
    return first == candidate->count
               ? *candidate
               : (Samples){.items = candidate->items + first, .count = candidate->count - first};
}
