#include "harness/analysis/hockney.h"
#include "harness/analysis/models.h"
#include "harness/analysis/scaling.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#define assert_near(actual, expected, tolerance)                                                             \
    assert_true(fabs((actual) - (expected)) <= (tolerance) * fabs((double)(expected)))

static bool contains_value(Estimate estimate, double expected) {
    return estimate.low <= expected && expected <= estimate.high;
}

/* Skewed, with median 1. */
static double generate_skewed_value(Random *random) {
    return 0.8 + 0.2 * -log2(1 - random_generate_fraction(random));
}

TEST(median_interval_uses_tabulated_ranks) {
    static const size_t cases[][3] = {{6, 1, 6}, {10, 2, 9}, {20, 6, 15}, {30, 10, 21}};
    double values[30];
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        size_t count = cases[c][0];
        for (size_t i = 0; i < count; i++)
            values[i] = (double)(count - i);
        Estimate median = estimate_compute_median(values, count);
        assert_true(median.value == (double)(count + 1) / 2);
        assert_true(median.low == (double)cases[c][1] && median.high == (double)cases[c][2]);
        assert_true(values[0] == (double)count);
    }
}

TEST(few_launches_have_no_interval) {
    const double values[] = {1, 2, 3, 4, 10, 4};
    assert_false(estimate_is_defined(estimate_compute_median(values, 0)));
    for (Statistic statistic = STATISTIC_MEDIAN; statistic <= STATISTIC_MIN; statistic++)
        assert_false(estimate_has_interval(estimate_compute(statistic, values, 5)));
    assert_false(estimate_has_interval(estimate_compute(STATISTIC_MIN, values, 6)));
    assert_false(estimate_has_interval(
        estimate_divide(estimate_compute_median(values, 6), estimate_compute_median(values, 5))));
    Estimate mean = estimate_compute(STATISTIC_MEAN, values, 6);
    assert_near(mean.value, 4, 1e-12);
    assert_near(mean.high, 4 * exp(2.570582 * sqrt(10.0 / 6) / 4), 1e-5);
    assert_near(mean.low, 4 / exp(2.570582 * sqrt(10.0 / 6) / 4), 1e-5);
    const double signed_values[] = {-3, -2, -1, 0, 6, 0};
    assert_near(estimate_compute(STATISTIC_MEAN, signed_values, 6).low, -2.570582 * sqrt(10.0 / 6), 1e-6);
}

TEST(intervals_reach_95_percent_coverage) {
    enum { TRIAL_COUNT = 4000 };
    Random random = {1};
    for (size_t count = 6; count <= 30; count += 4) {
        int medians = 0, ratios = 0;
        for (int trial = 0; trial < TRIAL_COUNT; trial++) {
            double slow[30], fast[30];
            for (size_t i = 0; i < count; i++) {
                slow[i] = 3 * generate_skewed_value(&random);
                fast[i] = generate_skewed_value(&random);
            }
            Estimate median = estimate_compute_median(slow, count),
                     ratio = estimate_divide(median, estimate_compute_median(fast, count));
            assert_true(contains_value(ratio, ratio.value));
            medians += contains_value(median, 3);
            ratios += contains_value(ratio, 3);
        }
        assert_in_range(medians, TRIAL_COUNT * 945 / 1000, TRIAL_COUNT - 1);
        assert_in_range(ratios, TRIAL_COUNT * 945 / 1000, TRIAL_COUNT);
    }
}

TEST(karp_flatt_follows_its_definition) {
    assert_false(estimate_is_defined(karp_flatt_compute(estimate_create_point(1), 1)));
    assert_true(karp_flatt_compute(estimate_create_point(5), 4).value < 0);
    Estimate fraction = karp_flatt_compute((Estimate){2, 1.6, 4}, 4);
    assert_near(fraction.value, 1.0 / 3, 1e-12);
    assert_near(fraction.high, 0.5, 1e-12);
    assert_true(fabs(fraction.low) < 1e-12);
}

enum { SIZE_COUNT = 23 };

static void generate_timings(Timing *timings, size_t switch_index, double noise, Random *random) {
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        double bytes = ldexp(1, (int)i), time = i < switch_index ? 1e-6 + bytes / 5e9 : 3e-5 + bytes / 1e10;
        timings[i] = (Timing){
            bytes, estimate_create_point(time * (1 + noise * (2 * random_generate_fraction(random) - 1)))};
    }
}

TEST(hockney_detects_protocol_switch_in_noisy_timings) {
    Random random = {2};
    Timing timings[SIZE_COUNT];
    for (int trial = 0; trial < 100; trial++) {
        size_t switch_index = 8 + random_generate_below(&random, 8);
        generate_timings(timings, switch_index, 0.03, &random);
        HockneyFit fit = hockney_fit_ranges(timings, SIZE_COUNT);
        assert_int_equal(fit.count, 2);
        assert_int_equal(fit.items[1].first, switch_index);
        assert_near(fit.items[0].alpha.value, 1e-6, 0.04);
        assert_near(fit.items[1].alpha.value, 3e-5, 0.06);
        assert_near(hockney_get_bandwidth(&fit.items[1]).value, 1e10, 0.06);
        free(fit.items);
    }
}

TEST(hockney_reports_no_spurious_switch_or_bandwidth) {
    Random random = {3};
    Timing timings[SIZE_COUNT];
    for (int trial = 0; trial < 100; trial++) {
        generate_timings(timings, SIZE_COUNT, 0.05, &random);
        HockneyFit fit = hockney_fit_ranges(timings, SIZE_COUNT);
        assert_int_equal(fit.count, 1);
        free(fit.items);
    }
    const Timing flat[] = {{1, estimate_create_point(1.01)},
                           {2, estimate_create_point(1.02)},
                           {4, estimate_create_point(1)},
                           {8, estimate_create_point(0.99)}};
    HockneyFit fit = hockney_fit_ranges(flat, COUNT_OF(flat)), none = hockney_fit_ranges(flat, 2);
    assert_false(estimate_is_defined(hockney_get_bandwidth(fit.items)));
    assert_near(fit.items[0].alpha.value, 1.005, 0.001);
    assert_int_equal(none.count, 0);
    free(fit.items);
    free(none.items);
}

TEST(half_bandwidth_is_at_alpha_over_beta) {
    Timing timings[SIZE_COUNT];
    generate_timings(timings, SIZE_COUNT, 0, &(Random){});
    assert_near(bandwidth_find_half_size(timings, SIZE_COUNT), 5000, 0.01);
    assert_true(isnan(bandwidth_find_half_size(timings + 15, SIZE_COUNT - 15)));
}

TEST(amdahl_recovers_the_serial_fraction) {
    const double workers[] = {2, 4, 8, 16}, slower[] = {1, 2, 3, 4};
    double seconds[4];
    for (size_t i = 0; i < 4; i++)
        seconds[i] = 7 * (0.1 + 0.9 / workers[i]);
    AmdahlFit fit = amdahl_fit_times(workers, seconds, 4);
    assert_near(fit.serial_fraction.value, 0.1, 1e-9);
    assert_near(fit.asymptotic_time, 0.7, 1e-9);
    assert_false(estimate_is_defined(amdahl_fit_times(workers, seconds, 2).serial_fraction));
    assert_false(estimate_is_defined(amdahl_fit_times(workers, slower, 4).serial_fraction));
}

TEST(isoefficiency_interpolates_and_never_extrapolates) {
    const double bytes[] = {1, 100, 10000}, rising[] = {0.4, 0.6, 0.8}, dipping[] = {0.9, 0.6, 0.8};
    assert_near(isoefficiency_find_size(bytes, rising, 3, 0.5).bytes, 10, 1e-9);
    assert_near(isoefficiency_find_size(bytes, dipping, 3, 0.7).bytes, 1000, 1e-9);
    assert_int_equal(isoefficiency_find_size(bytes, rising, 3, 0.3).bound, SIZE_AT_MOST);
    assert_int_equal(isoefficiency_find_size(bytes, rising, 3, 0.9).bound, SIZE_ABOVE);
}

TEST(trend_requires_disjoint_intervals) {
    const Estimate small = {0.05, 0.04, 0.06}, large = {0.1, 0.09, 0.11}, wide = {0.1, 0.05, 0.2};
    assert_int_equal(karp_flatt_classify_trend(small, large), TREND_RISING);
    assert_int_equal(karp_flatt_classify_trend(large, small), TREND_FALLING);
    assert_int_equal(karp_flatt_classify_trend(small, wide), TREND_UNKNOWN);
    const Estimate narrow = {0.051, 0.05, 0.052};
    assert_int_equal(karp_flatt_classify_trend(narrow, narrow), TREND_STEADY);
    assert_int_equal(karp_flatt_classify_trend(estimate_create_point(0.05), estimate_create_point(0.5)),
                     TREND_UNKNOWN);
    assert_int_equal(karp_flatt_classify_trend(NO_ESTIMATE, small), TREND_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(median_interval_uses_tabulated_ranks),
        cmocka_unit_test(few_launches_have_no_interval),
        cmocka_unit_test(intervals_reach_95_percent_coverage),
        cmocka_unit_test(karp_flatt_follows_its_definition),
        cmocka_unit_test(hockney_detects_protocol_switch_in_noisy_timings),
        cmocka_unit_test(hockney_reports_no_spurious_switch_or_bandwidth),
        cmocka_unit_test(half_bandwidth_is_at_alpha_over_beta),
        cmocka_unit_test(amdahl_recovers_the_serial_fraction),
        cmocka_unit_test(isoefficiency_interpolates_and_never_extrapolates),
        cmocka_unit_test(trend_requires_disjoint_intervals),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
