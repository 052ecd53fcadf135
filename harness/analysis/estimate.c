#include "harness/analysis/estimate.h"

#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* The probability that the true value lies beyond one bound of an interval. */
static constexpr double TAIL_PROBABILITY = 0.025;

const char *statistic_get_name(Statistic statistic) {
    return (const char *[]){"median", "mean", "min"}[statistic];
}

Statistic statistic_parse(const char *name) {
    for (Statistic statistic = STATISTIC_MEAN; statistic <= STATISTIC_MIN; statistic++)
        if (text_equals(name, statistic_get_name(statistic)))
            return statistic;
    return STATISTIC_MEDIAN;
}

/* The largest j for which P(Binomial(count, 1/2) < j) <= TAIL_PROBABILITY. */
static size_t find_lower_rank(size_t count) {
    size_t rank = 0;
    for (double cumulative = 0;
         (cumulative += gsl_ran_binomial_pdf((unsigned)rank, 0.5, (unsigned)count)) <= TAIL_PROBABILITY;)
        rank++;
    return rank;
}

Estimate estimate_compute_median(const double *values, size_t count) {
    if (!count)
        return NO_ESTIMATE;
    AUTO_FREE double *sorted = memcpy(memory_allocate(count, sizeof *sorted), values, count * sizeof *sorted);
    gsl_sort(sorted, 1, count);
    Estimate median = estimate_create_point(gsl_stats_median_from_sorted_data(sorted, 1, count));
    size_t rank = find_lower_rank(count);
    if (rank) {
        median.low = sorted[rank - 1];
        median.high = sorted[count - rank];
    }

    return median;
}

Estimate estimate_create_from_variance(double value, double variance, size_t degrees_of_freedom) {
    if (!degrees_of_freedom)
        return estimate_create_point(value);
    double half_width =
        gsl_cdf_tdist_Qinv(TAIL_PROBABILITY, (double)degrees_of_freedom) * sqrt(fmax(variance, 0));
    return (Estimate){value, value - half_width, value + half_width};
}

Estimate estimate_compute(Statistic statistic, const double *values, size_t count) {
    if (!count || statistic == STATISTIC_MEDIAN)
        return estimate_compute_median(values, count);
    if (statistic == STATISTIC_MIN)
        return estimate_create_point(gsl_stats_min(values, 1, count));
    double mean = gsl_stats_mean(values, 1, count);
    if (count < MIN_LAUNCHES_FOR_INTERVAL)
        return estimate_create_point(mean);
    Estimate student =
        estimate_create_from_variance(mean, gsl_stats_variance(values, 1, count) / (double)count, count - 1);
    if (!(mean > 0) || gsl_stats_min(values, 1, count) < 0)
        return student;
    /* The delta method on the logarithm of the mean, which keeps the interval of a time positive. */
    double factor = exp((student.high - mean) / mean);
    return (Estimate){mean, mean / factor, mean * factor};
}

/* Of independent estimates. Each side's distances add in quadrature, so a skewed interval stays skewed. */
static Estimate add_estimates(Estimate a, Estimate b) {
    double sum = a.value + b.value;
    return (Estimate){sum, sum - hypot(a.value - a.low, b.value - b.low),
                      sum + hypot(a.high - a.value, b.high - b.value)};
}

static Estimate compute_logarithm(Estimate estimate) {
    return (Estimate){log(estimate.value), log(estimate.low), log(estimate.high)};
}

Estimate estimate_divide(Estimate numerator, Estimate denominator) {
    if (!(numerator.value > 0 && denominator.value > 0))
        return NO_ESTIMATE;
    double ratio = numerator.value / denominator.value;
    if (!(numerator.low > 0 && denominator.low > 0))
        return estimate_create_point(ratio);
    Estimate log_ratio = add_estimates(compute_logarithm(numerator),
                                       estimate_scale_and_shift(compute_logarithm(denominator), -1, 0));
    return (Estimate){ratio, ratio * exp(log_ratio.low - log_ratio.value),
                      ratio * exp(log_ratio.high - log_ratio.value)};
}

Estimate estimate_scale_and_shift(Estimate estimate, double factor, double offset) {
    double a = offset + factor * estimate.low, b = offset + factor * estimate.high;
    return (Estimate){offset + factor * estimate.value, fmin(a, b), fmax(a, b)};
}

Estimate estimate_invert(Estimate estimate) {
    if (!(estimate.value > 0))
        return NO_ESTIMATE;
    if (!(estimate.low > 0))
        return estimate_create_point(1 / estimate.value);
    return (Estimate){1 / estimate.value, 1 / estimate.high, 1 / estimate.low};
}
