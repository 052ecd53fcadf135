#include "harness/analysis/hockney.h"

#include "harness/util/scope.h"

#include <gsl/gsl_fit.h>

static constexpr size_t MIN_RANGE_LENGTH = 3;
static constexpr size_t MAX_BOUNDARIES = 128;
/* A further range must remove this much squared relative error: as much as four timings 10% off. */
static constexpr double RANGE_COST = 0.04;
/* Where launches scatter more, it must remove this many times the squared scatter of a timing. */
static constexpr double NOISE_COST = 10;

typedef struct {
    double *bytes, *seconds, *weights;
} Columns;

double hockney_predict_time(const HockneyRange *range, double bytes) {
    return range->alpha.value + range->beta.value * bytes;
}

Estimate hockney_get_bandwidth(const HockneyRange *range) {
    return range->beta.low > 0 ? estimate_invert(range->beta) : NO_ESTIMATE;
}

/* Returns the squared relative error. Neither coefficient may be negative. The weights are relative, so
 * GSL's variances are scaled by the residual. */
static double fit_line(const Columns *columns, HockneyRange *range) {
    const double *x = columns->bytes + range->first, *y = columns->seconds + range->first,
                 *w = columns->weights + range->first;
    size_t count = range->last - range->first + 1, degrees_of_freedom = count - 2;
    double alpha, beta, alpha_variance, covariance, beta_variance, error;
    gsl_fit_wlinear(x, 1, w, 1, y, 1, count, &alpha, &beta, &alpha_variance, &covariance, &beta_variance,
                    &error);
    if (alpha < 0) {
        gsl_fit_wmul(x, 1, w, 1, y, 1, count, &beta, &beta_variance, &error);
        alpha = alpha_variance = 0;
        degrees_of_freedom++;
    } else if (!(beta >= 0)) {
        gsl_fit_wmul(&(double){1}, 0, w, 1, y, 1, count, &alpha, &alpha_variance, &error);
        beta = beta_variance = 0;
        degrees_of_freedom++;
    }
    range->alpha = estimate_create_from_variance(alpha, alpha_variance * error / (double)degrees_of_freedom,
                                                 degrees_of_freedom);
    range->beta = estimate_create_from_variance(beta, beta_variance * error / (double)degrees_of_freedom,
                                                degrees_of_freedom);
    range->alpha.low = fmax(range->alpha.low, 0);
    for (size_t i = 0; i < count; i++)
        range->max_relative_error =
            fmax(range->max_relative_error, fabs(hockney_predict_time(range, x[i]) / y[i] - 1));
    return error;
}

static double compute_range_cost(const Timing *timings, size_t count) {
    AUTO_FREE Doubles scatter = {};
    for (const Timing *timing = timings; timing < timings + count; timing++)
        if (estimate_has_interval(timing->time))
            PUSH(&scatter, (timing->time.high - timing->time.low) / timing->time.value / 4);
    double median_scatter = estimate_compute_median(scatter.items, scatter.count).value;

    /* Capped, since a launch that is slow at every size widens the intervals without hiding a step. */
    return fmin(fmax(RANGE_COST, NOISE_COST * median_scatter * median_scatter), 3 * RANGE_COST);
}

/* The minimum-cost segmentation of the timings before some index. */
typedef struct {
    double cost;
    size_t range_count;
    HockneyRange last;
} Segmentation;

static void find_segmentations(const Columns *columns, size_t count, double range_cost,
                               Segmentation *segmentations) {
    size_t stride = 1 + count / MAX_BOUNDARIES;
    for (size_t end = 1; end <= count; end++) {
        segmentations[end].cost = INFINITY;
        if (end % stride && end < count)
            continue;
        for (size_t first = 0; first + MIN_RANGE_LENGTH <= end; first += stride) {
            HockneyRange range = {.first = first, .last = end - 1};
            double cost = segmentations[first].cost + range_cost + fit_line(columns, &range);
            if (cost < segmentations[end].cost)
                segmentations[end] = (Segmentation){cost, segmentations[first].range_count + 1, range};
        }
    }
}

HockneyFit hockney_fit_ranges(const Timing *timings, size_t count) {
    AUTO_FREE double *numbers = memory_allocate(3 * count + 1, sizeof *numbers);
    Columns columns = {numbers, numbers + count, numbers + 2 * count};
    for (size_t i = 0; i < count; i++) {
        columns.bytes[i] = timings[i].bytes;
        columns.seconds[i] = timings[i].time.value;
        columns.weights[i] = pow(timings[i].time.value, -2);
    }
    AUTO_FREE Segmentation *segmentations = memory_allocate(count + 1, sizeof *segmentations);
    find_segmentations(&columns, count, compute_range_cost(timings, count), segmentations);
    size_t range_count = segmentations[count].range_count;
    HockneyFit fit = {memory_allocate(range_count + 1, sizeof(HockneyRange)), range_count, range_count};
    for (size_t end = count; range_count; end = segmentations[end].last.first)
        fit.items[--range_count] = segmentations[end].last;

    return fit;
}

static double compute_bandwidth(const Timing *timing) {
    return timing->bytes / timing->time.value;
}

size_t bandwidth_find_peak(const Timing *timings, size_t count) {
    size_t peak = 0;
    for (size_t i = 1; i < count; i++)
        if (compute_bandwidth(&timings[i]) > compute_bandwidth(&timings[peak]))
            peak = i;
    return peak;
}

/* Between two sizes the time is interpolated linearly, as in the model. */
double bandwidth_find_half_size(const Timing *timings, size_t count) {
    const Timing *above = &timings[bandwidth_find_peak(timings, count)];
    double half_peak = compute_bandwidth(above) / 2;
    while (above > timings && compute_bandwidth(above - 1) >= half_peak)
        above--;
    if (above == timings)
        return NAN;
    const Timing *below = above - 1;
    double deficit = half_peak * below->time.value - below->bytes,
           surplus = above->bytes - half_peak * above->time.value;
    return below->bytes + (above->bytes - below->bytes) * deficit / (deficit + surplus);
}
