/* A value with its 95% interval. docs/analysis.md has the definitions. */
#pragma once

#include <math.h>
#include <stddef.h>

/* No interval is given for fewer launches, since none of the median reaches 95%. */
enum { MIN_LAUNCHES_FOR_INTERVAL = 6 };

/* `low` and `high` are NAN when there is no interval, and `value` too when it is undefined. */
typedef struct {
    double value, low, high;
} Estimate;

#define NO_ESTIMATE ((Estimate){NAN, NAN, NAN})

static inline Estimate estimate_create_point(double value) {
    return (Estimate){value, NAN, NAN};
}

static inline bool estimate_is_defined(Estimate estimate) {
    return isfinite(estimate.value);
}

static inline bool estimate_has_interval(Estimate estimate) {
    return isfinite(estimate.low) && isfinite(estimate.high);
}

typedef enum { STATISTIC_MEDIAN, STATISTIC_MEAN, STATISTIC_MIN } Statistic;

/* "median", "mean" or "min", which is also the key in a stored point. */
const char *statistic_get_name(Statistic statistic);
/* Any other name, and nullptr, is the median. */
Statistic statistic_parse(const char *name);

/* The interval lies between two order statistics, so it assumes no distribution. */
Estimate estimate_compute_median(const double *values, size_t count);
/* The mean has Student's interval, on the logarithmic scale unless a value is negative. The minimum has none.
 */
Estimate estimate_compute(Statistic statistic, const double *values, size_t count);
/* Of two independent, positive estimates. It has an interval if both have a positive one. */
Estimate estimate_divide(Estimate numerator, Estimate denominator);
/* offset + factor x estimate. */
Estimate estimate_scale_and_shift(Estimate estimate, double factor, double offset);
/* 1 / estimate, where that is positive. */
Estimate estimate_invert(Estimate estimate);
/* Student's interval around a fitted value; none without a degree of freedom. */
Estimate estimate_create_from_variance(double value, double variance, size_t degrees_of_freedom);
