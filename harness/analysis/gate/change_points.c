#include "harness/analysis/gate/change_points.h"

#include "harness/util/scope.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* In standard errors of the difference of two medians. It is high because every split of every span is tried.
 */
static constexpr double MIN_STEP_SCORE = 5;
static constexpr double MEDIAN_INEFFICIENCY = 1.2533;
/* The median distance between two normal values, in standard deviations. */
static constexpr double MEDIAN_DISTANCE = 0.9539;

/* Trying every start is quadratic. A longer segment is split, and its parts are merged later. */
static constexpr size_t MAX_SEGMENT_LENGTH = 1000;

static double compute_range_median(const double *values, size_t first, size_t end) {
    AUTO_FREE double *copy = memory_allocate(end - first, sizeof *copy);
    memcpy(copy, values + first, (end - first) * sizeof *copy);
    return gsl_stats_median(copy, 1, end - first);
}

/* From successive differences, which a few steps do not inflate. */
static double estimate_standard_deviation(const double *values, size_t count) {
    AUTO_FREE double *differences = memory_allocate(count, sizeof *differences);
    for (size_t i = 1; i < count; i++)
        differences[i - 1] = fabs(values[i] - values[i - 1]);
    return gsl_stats_median(differences, 1, count - 1) / MEDIAN_DISTANCE;
}

/* A running median keeps steps where they are, and removes whatever is shorter than `min_length`. */
static double *remove_spikes(const double *values, size_t count, size_t min_length) {
    double *smoothed = memory_allocate(count, sizeof *smoothed);
    size_t window = 2 * min_length - 1;
    for (size_t i = 0; i < count; i++) {
        size_t first = i < min_length ? 0 : i - (min_length - 1);
        first = first + window > count ? count - window : first;
        smoothed[i] = compute_range_median(values, first, first + window);
    }
    return smoothed;
}

/* The least-squares partition, with `penalty` per segment. The caller sets the levels. */
static LevelSegments partition_values(const double *values, size_t count, size_t min_length, double penalty) {
    AUTO_FREE double *sums = memory_allocate(count + 1, sizeof *sums),
                     *min_costs = memory_allocate(count + 1, sizeof *min_costs);
    AUTO_FREE size_t *starts = memory_allocate(count + 1, sizeof *starts);
    for (size_t end = 1; end <= count; end++) {
        sums[end] = sums[end - 1] + values[end - 1];
        min_costs[end] = INFINITY;
        for (size_t first = end > MAX_SEGMENT_LENGTH ? end - MAX_SEGMENT_LENGTH : 0;
             first + min_length <= end; first++) {
            double sum = sums[end] - sums[first];
            double cost = min_costs[first] + penalty - sum * sum / (double)(end - first);
            if (cost < min_costs[end]) {
                min_costs[end] = cost;
                starts[end] = first;
            }
        }
    }
    LevelSegments segments = {};
    for (size_t end = count; end; end = starts[end])
        segments.count++;
    segments.items = memory_allocate(segments.count, sizeof(LevelSegment));
    for (size_t end = count, i = segments.count; end; end = starts[end])
        segments.items[--i].first = starts[end];

    return segments;
}

static size_t get_segment_end(const LevelSegments *segments, size_t i, size_t count) {
    return i + 1 < segments->count ? segments->items[i + 1].first : count;
}

static void set_level(LevelSegments *segments, size_t i, const double *values, size_t count) {
    segments->items[i].level =
        compute_range_median(values, segments->items[i].first, get_segment_end(segments, i, count));
}

/* Merges the two segments with the weakest step between them, unless that step is significant. */
static bool merge_weakest_step(LevelSegments *segments, const double *values, size_t count, double min_step,
                               double scatter) {
    LevelSegment *items = segments->items;
    size_t weakest = 0;
    double minimum = 1;
    for (size_t i = 1; i < segments->count; i++) {
        size_t end = get_segment_end(segments, i, count);
        double error =
            MEDIAN_INEFFICIENCY * scatter *
            sqrt(1 / (double)(items[i].first - items[i - 1].first) + 1 / (double)(end - items[i].first));
        double strength = fabs(items[i].level - items[i - 1].level) / fmax(min_step, MIN_STEP_SCORE * error);
        if (strength < minimum) {
            minimum = strength;
            weakest = i;
        }
    }
    if (!weakest)
        return false;
    memmove(items + weakest, items + weakest + 1, (--segments->count - weakest) * sizeof *items);
    set_level(segments, weakest - 1, values, count);
    return true;
}

/* Smoothing can move a step that lies next to a spike, so the raw values locate it. */
static void locate_step(LevelSegment *after, const double *values, size_t end, size_t min_length) {
    const LevelSegment *before = after - 1;
    double cost = 0, minimum = INFINITY;
    for (size_t first = before->first + min_length; first + min_length <= end; first++) {
        if (cost < minimum) {
            minimum = cost;
            after->first = first;
        }
        cost += fabs(values[first] - before->level) - fabs(values[first] - after->level);
    }
}

LevelSegments change_points_find_segments(const double *values, size_t count, double min_step) {
    size_t min_length = count < 10 ? 2 : 3;
    LevelSegments segments = {};
    if (count < 2 * min_length) {
        PUSH(&segments, (LevelSegment){0, compute_range_median(values, 0, count)});
        return segments;
    }
    double scatter = estimate_standard_deviation(values, count);
    AUTO_FREE double *smoothed = remove_spikes(values, count, min_length);
    segments = partition_values(smoothed, count, min_length,
                                fmax(min_step * min_step / 2, 2 * scatter * scatter * log((double)count)));

    for (size_t i = 0; i < segments.count; i++)
        set_level(&segments, i, values, count);
    while (merge_weakest_step(&segments, values, count, min_step, scatter))
        continue;
    for (size_t i = 1; i < segments.count; i++)
        locate_step(&segments.items[i], values, get_segment_end(&segments, i, count), min_length);
    return segments;
}
