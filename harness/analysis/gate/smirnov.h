/* The one-sided two-sample Smirnov test. Unlike a rank sum, it keeps its power when a few launches
 * run in another performance state of the machine, and it assumes nothing about the distribution. */
#pragma once

#include <stddef.h>

/* The p-value for "`higher` lies more than `shift` above `lower`". Both are sorted and not empty. Ties count
 * against the hypothesis. It is exact unless both hold over 500 values. */
double smirnov_compute_p_value(const double *lower, size_t lower_count, const double *higher,
                               size_t higher_count, double shift);
/* The p-value of samples that do not overlap at all. */
double smirnov_compute_min_p_value(size_t count, size_t other_count);
/* The minimum launch count on each side with which `level` can be reached. */
size_t smirnov_find_min_sample_size(double level);
