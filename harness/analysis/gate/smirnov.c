#include "harness/analysis/gate/smirnov.h"

#include "harness/util/memory.h"
#include "harness/util/scope.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <stdint.h>

/* How far the first sample's distribution function leads after i of its m values and j of the other's n,
 * times m n. */
static int64_t compute_cdf_difference(size_t i, size_t m, size_t j, size_t n) {
    return (int64_t)(i * n) - (int64_t)(j * m);
}

/* Every order of the pooled values is a path from (0, 0) to (m, n). Returns the fraction that reach
 * `observed`.
 */
static double compute_exact_p_value(size_t m, size_t n, int64_t observed) {
    AUTO_FREE double *reached = memory_allocate(n + 1, sizeof *reached);
    for (size_t i = 1; i <= m; i++)
        for (size_t j = 0; j <= n; j++)
            if (compute_cdf_difference(i, m, j, n) >= observed)
                reached[j] = 1;
            else if (j)
                reached[j] = ((double)i * reached[j] + (double)j * reached[j - 1]) / (double)(i + j);
    return reached[n];
}

/* Counting paths costs m n. Smirnov's limit is as good for samples this large. */
static constexpr size_t MAX_EXACT_COUNT = 500;

static double compute_asymptotic_p_value(double m, double n, double observed) {
    return exp(-2 * observed * observed / (m * n * (m + n)));
}

double smirnov_compute_p_value(const double *lower, size_t lower_count, const double *higher,
                               size_t higher_count, double shift) {
    int64_t observed = 0;
    for (size_t i = 0, j = 0; j < higher_count; j++) {
        while (i < lower_count && lower[i] < higher[j] - shift)
            i++;
        int64_t difference = compute_cdf_difference(i, lower_count, j, higher_count);
        observed = difference > observed ? difference : observed;
    }
    if (lower_count > MAX_EXACT_COUNT && higher_count > MAX_EXACT_COUNT)
        return compute_asymptotic_p_value((double)lower_count, (double)higher_count, (double)observed);
    return observed ? compute_exact_p_value(lower_count, higher_count, observed) : 1;
}

double smirnov_compute_min_p_value(size_t count, size_t other_count) {
    return exp(-gsl_sf_lnchoose((unsigned)(count + other_count), (unsigned)count));
}

size_t smirnov_find_min_sample_size(double level) {
    size_t count = 1;
    while (smirnov_compute_min_p_value(count, count) > level)
        count++;
    return count;
}
