#include "harness/analysis/models.h"

#include "harness/analysis/scaling.h"
#include "harness/util/scope.h"

#include <gsl/gsl_fit.h>
#include <string.h>

/* T = serial + parallel / p is a line in 1 / p, and f = serial / (serial + parallel). */
AmdahlFit amdahl_fit_times(const double *workers, const double *seconds, size_t count) {
    AmdahlFit fit = {NO_ESTIMATE, NAN, NAN};
    if (count < 3)
        return fit;
    AUTO_FREE double *reciprocals = memory_allocate(2 * count, sizeof *reciprocals);
    double *weights = reciprocals + count;
    for (size_t i = 0; i < count; i++) {
        reciprocals[i] = 1 / workers[i];
        weights[i] = pow(seconds[i], -2);
    }
    double serial, parallel, serial_variance, covariance, parallel_variance, error;
    gsl_fit_wlinear(reciprocals, 1, weights, 1, seconds, 1, count, &serial, &parallel, &serial_variance,
                    &covariance, &parallel_variance, &error);
    double total_time = serial + parallel;
    if (parallel > 0 && total_time > 0) {
        double variance = (parallel * parallel * serial_variance - 2 * serial * parallel * covariance +
                           serial * serial * parallel_variance) /
                          pow(total_time, 4);
        fit.serial_fraction = estimate_create_from_variance(
            serial / total_time, variance * error / (double)(count - 2), count - 2);
        fit.asymptotic_time = serial > 0 ? serial : NAN;
        for (size_t i = 0; i < count; i++)
            fit.max_relative_error =
                fmax(fit.max_relative_error, fabs((serial + parallel * reciprocals[i]) / seconds[i] - 1));
    }

    return fit;
}

NeededSize isoefficiency_find_size(const double *bytes, const double *efficiencies, size_t count,
                                   double target) {
    size_t first_efficient = count;
    while (first_efficient && efficiencies[first_efficient - 1] >= target)
        first_efficient--;
    if (first_efficient == 0)
        return (NeededSize){bytes[0], SIZE_AT_MOST};
    if (first_efficient == count)
        return (NeededSize){bytes[count - 1], SIZE_ABOVE};
    double fraction = (target - efficiencies[first_efficient - 1]) /
                      (efficiencies[first_efficient] - efficiencies[first_efficient - 1]);
    return (NeededSize){bytes[first_efficient - 1] *
                            pow(bytes[first_efficient] / bytes[first_efficient - 1], fraction),
                        SIZE_BETWEEN};
}

static double get_trend_margin(Estimate fraction) {
    return 0.25 * fmax(fabs(fraction.value), 1e-3);
}

/* Whether `a` exceeds `b` by a quarter, with disjoint intervals. */
static bool is_significantly_above(Estimate a, Estimate b) {
    return a.value - b.value > get_trend_margin(b) && a.low > b.high;
}

KarpFlattTrend karp_flatt_classify_trend(Estimate fewer, Estimate more) {
    if (!estimate_has_interval(fewer) || !estimate_has_interval(more))
        return TREND_UNKNOWN;
    if (fmax(more.high - fewer.low, fewer.high - more.low) <= get_trend_margin(fewer))
        return TREND_STEADY;
    return is_significantly_above(more, fewer)   ? TREND_RISING
           : is_significantly_above(fewer, more) ? TREND_FALLING
                                                 : TREND_UNKNOWN;
}

Loss scaling_find_max_loss(const Summary *summary, const char *prefix) {
    double ideal = summary_is_weak(summary) ? 1 : scaling_get_ideal_speedup(summary), total = 0, largest = 0;
    double second_largest = 0, largest_lower_bound = NAN;
    const char *name = nullptr;
    bool has_common_metric = false;
    EACH (metric, &summary->values) {
        if (!text_starts_with(metric->name, prefix))
            continue;
        Estimate before = summary_get_value(summary->baseline, metric->name);
        has_common_metric |= estimate_is_defined(before);
        double loss = fmax(metric->estimate.value - fmax(before.value, 0) / ideal, 0);
        total += loss;
        second_largest = fmax(second_largest, fmin(loss, largest));
        if (loss > largest) {
            largest_lower_bound = metric->estimate.low - fmax(before.high, 0) / ideal;
            largest = loss;
            name = metric->name + strlen(prefix);
        }
    }
    return has_common_metric && name && !(largest_lower_bound <= second_largest)
               ? (Loss){name, largest / total}
               : (Loss){};
}
