#include "harness/analysis/gate/change_points.h"
#include "harness/analysis/gate/smirnov.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>

enum { POOLED_COUNT = 11 };

/* Partitions the values 0 to POOLED - 1 by the bits of `mask`. */
static double compute_partition_p_value(unsigned mask) {
    double sides[2][POOLED_COUNT];
    size_t counts[2] = {0, 0};
    for (unsigned i = 0; i < POOLED_COUNT; i++) {
        unsigned side = mask >> i & 1;
        sides[side][counts[side]++] = i;
    }
    return smirnov_compute_p_value(sides[0], counts[0], sides[1], counts[1], 0);
}

/* An exact p-value equals the fraction of all partitions whose p-value is as small. */
TEST(p_values_are_exact) {
    for (int higher = 1; higher < POOLED_COUNT; higher++) {
        Doubles all = {};
        for (unsigned mask = 0; mask < 1U << POOLED_COUNT; mask++)
            if (__builtin_popcount(mask) == higher)
                PUSH(&all, compute_partition_p_value(mask));
        EACH (p, &all) {
            size_t at_most_count = 0;
            EACH (other, &all)
                at_most_count += *other <= *p * (1 + 1e-9);
            assert_true(fabs(*p - (double)at_most_count / (double)all.count) < 1e-12);
        }
        free(all.items);
    }
}

TEST(ties_and_shift_increase_p_value) {
    const double low[] = {1, 1, 1, 1}, high[] = {2, 2, 2, 2};
    assert_true(smirnov_compute_p_value(low, 4, low, 4, 0) == 1);
    assert_true(smirnov_compute_p_value(low, 4, high, 4, 1) == 1);
    assert_true(smirnov_compute_p_value(high, 4, low, 4, 0) == 1);
    assert_true(fabs(smirnov_compute_p_value(low, 4, high, 4, 0.5) - 1.0 / 70) < 1e-15);
    assert_true(fabs(smirnov_compute_min_p_value(4, 4) - 1.0 / 70) < 1e-15);
    assert_int_equal(smirnov_find_min_sample_size(0.05 / 20), 6);
    assert_int_equal(smirnov_find_min_sample_size(0.05 / 1000), 9);
}

/* Of two samples of n, one leads by k with the chance C(2n, n - k) / C(2n, n). */
TEST(asymptotic_p_value_approximates_exact_p_value) {
    enum { COUNT = 501 };
    double values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (double)i;
    for (unsigned lead = 1; lead < 90; lead++) {
        double exact = exp(gsl_sf_lnchoose(2 * COUNT, COUNT - lead) - gsl_sf_lnchoose(2 * COUNT, COUNT));
        double ratio = smirnov_compute_p_value(values, COUNT, values, COUNT, 0.5 - lead) / exact;
        assert_true(ratio > 0.995 && ratio < 1.1);
    }
}

enum { RUN_COUNT = 120 };

/* Scatter of 2% each way, and an outlier in every 17 runs. */
static void fill_run_times(double *values, Random *random) {
    for (size_t i = 0; i < RUN_COUNT; i++)
        values[i] = 0.04 * (random_generate_fraction(random) - 0.5) + (i % 17 == 5 ? 0.5 : 0);
}

TEST(outlier_runs_are_not_change_points) {
    Random random = {1};
    double values[RUN_COUNT];
    for (int trial = 0; trial < 100; trial++) {
        fill_run_times(values, &random);
        LevelSegments segments =
            change_points_find_segments(values, 1 + random_generate_below(&random, RUN_COUNT), 0.05);
        assert_int_equal(segments.count, 1);
        free(segments.items);
    }
}

TEST(temporary_step_is_located_at_both_ends) {
    Random random = {2};
    double values[RUN_COUNT];
    for (int trial = 0; trial < 100; trial++) {
        fill_run_times(values, &random);
        size_t up = 8 + 17 * random_generate_below(&random, 3) + random_generate_below(&random, 10),
               down = up + 17;
        for (size_t i = up; i < down; i++)
            values[i] += 0.1;
        LevelSegments segments = change_points_find_segments(values, RUN_COUNT, 0.05);
        assert_int_equal(segments.count, 3);
        assert_int_equal(segments.items[1].first, up);
        assert_int_equal(segments.items[2].first, down);
        assert_true(fabs(segments.items[1].level - 0.1) < 0.02);
        free(segments.items);
    }
}

TEST(long_history_has_no_spurious_change_points) {
    enum { YEARS = 50, FIRST = 2500, LAST = 2504 };
    static double values[YEARS * RUN_COUNT];
    Random random = {3};
    for (size_t year = 0; year < YEARS; year++)
        fill_run_times(values + year * RUN_COUNT, &random);
    for (size_t i = FIRST; i < COUNT_OF(values); i++)
        values[i] += i < LAST ? 1 : 0.1;
    LevelSegments segments = change_points_find_segments(values, COUNT_OF(values), 0.05);
    assert_int_equal(segments.count, 3);
    assert_int_equal(segments.items[1].first, FIRST);
    assert_int_equal(segments.items[2].first, LAST);
    free(segments.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(p_values_are_exact),
                                       cmocka_unit_test(ties_and_shift_increase_p_value),
                                       cmocka_unit_test(asymptotic_p_value_approximates_exact_p_value),
                                       cmocka_unit_test(long_history_has_no_spurious_change_points),
                                       cmocka_unit_test(outlier_runs_are_not_change_points),
                                       cmocka_unit_test(temporary_step_is_located_at_both_ends)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
