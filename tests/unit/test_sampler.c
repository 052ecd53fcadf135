#include "harness/worker/sampler.h"
#include "tests/support/testing.h"

static const SamplerOptions MESSAGE_OPTIONS = {
    .mode = SAMPLER_MESSAGES, .series_count = 1, .rank_count = 2, .budget = -1, .operations = 1, .period = 1};

/* Synthetic durations: a repetition of series i takes (i + 1) * repetition_seconds. */
typedef struct {
    double repetition_seconds, barrier_seconds, first_batch_delay;
} Durations;

typedef struct {
    Sampler *sampler;
    VECTOR(SamplerStep) steps; /* without SAMPLER_TIME_BARRIERS */
    size_t invalidation_count;
    uint64_t warm_up_repetitions;
} Trace;

static void free_trace(Trace *trace) {
    sampler_free(trace->sampler);
    free(trace->steps.items);
}

static Trace run_sampler(SamplerOptions options, Durations durations) {
    Trace trace = {.sampler = sampler_create(&options)};
    RESERVE(&trace.steps, 1);
    for (SamplerStep step; (step = sampler_get_step(trace.sampler)).action != SAMPLER_DONE;) {
        double seconds = (double)step.batch * durations.barrier_seconds;
        if (step.action != SAMPLER_TIME_BARRIERS) {
            seconds = (double)step.batch * durations.repetition_seconds * (step.series_index + 1) +
                      (trace.steps.count ? 0 : durations.first_batch_delay);
            PUSH(&trace.steps, step);
            trace.invalidation_count += step.invalidates;
            trace.warm_up_repetitions +=
                step.action == SAMPLER_RUN_UNSAMPLED && step.reduces ? step.batch : 0;
        }
        sampler_record_duration(trace.sampler, seconds);
    }
    return trace;
}

static size_t count_samples(SamplerOptions options, double repetition_seconds) {
    [[gnu::cleanup(free_trace)]] Trace trace =
        run_sampler(options, (Durations){.repetition_seconds = repetition_seconds});
    return sampler_get_samples(trace.sampler, 0)->count;
}

static uint64_t calibrate_batch(SamplerOptions options, Durations durations) {
    [[gnu::cleanup(free_trace)]] Trace trace = run_sampler(options, durations);
    return sampler_get_batch(trace.sampler, 0);
}

TEST(batch_duration_exceeds_clock_overhead_and_barrier_skew) {
    assert_in_range(calibrate_batch(MESSAGE_OPTIONS, (Durations){1e-6, 1e-7, 0}), 100, 121);
    assert_in_range(calibrate_batch(MESSAGE_OPTIONS, (Durations){1e-6, 1e-5, 0}), 400, 481);
    /* 40 barriers would exceed a fifth of the budget. */
    assert_in_range(calibrate_batch(MESSAGE_OPTIONS, (Durations){1e-6, 1e-3, 0}), 800, 961);
}

TEST(slow_first_batch_does_not_fix_the_batch_size) {
    assert_in_range(calibrate_batch(MESSAGE_OPTIONS, (Durations){1e-6, 1e-7, 5e-3}), 100, 121);
}

TEST(batch_reaches_steady_after_within_its_time_limit) {
    SamplerOptions options = MESSAGE_OPTIONS;
    options.steady_after = 7;
    assert_in_range(calibrate_batch(options, (Durations){1e-3, 1e-7, 0}), 7, 9);
    assert_int_equal(calibrate_batch(options, (Durations){0.05, 1e-7, 0}), 1);
}

TEST(warm_up_lasts_24_operations_within_four_budgets) {
    [[gnu::cleanup(free_trace)]] Trace fast = run_sampler(MESSAGE_OPTIONS, (Durations){3e-4, 0, 0});
    [[gnu::cleanup(free_trace)]] Trace slow = run_sampler(MESSAGE_OPTIONS, (Durations){3e-3, 0, 0});
    assert_int_equal(fast.warm_up_repetitions, 24);
    assert_int_equal(slow.warm_up_repetitions, 6);
}

TEST(sample_count_follows_the_budget_within_limits) {
    SamplerOptions options = MESSAGE_OPTIONS;
    assert_int_equal(count_samples(options, 3e-4), 13);
    assert_int_equal(count_samples(options, 0.2), 3);
    assert_int_equal(count_samples(options, 0.3), 1);
    options.mode = SAMPLER_ESTIMATE;
    assert_int_equal(count_samples(options, 3e-4), 6);
    options.budget = 10;
    assert_int_equal(count_samples(options, 3e-4), 1000);
}

TEST(kernel_stops_at_the_sample_limit) {
    SamplerOptions options = MESSAGE_OPTIONS;
    options.mode = SAMPLER_KERNEL;
    assert_int_equal(count_samples(options, 0), 1000);
}

TEST(group_runs_one_period_before_calibration) {
    SamplerOptions options = MESSAGE_OPTIONS;
    options.period = options.rank_count = 64;
    [[gnu::cleanup(free_trace)]] Trace trace = run_sampler(options, (Durations){1e-6, 1e-7, 10});
    assert_int_equal(trace.steps.items[0].batch, 64);
    assert_int_equal(trace.steps.items[0].action, SAMPLER_RUN_UNSAMPLED);
    assert_in_range(sampler_get_batch(trace.sampler, 0), 100, 121);
}

TEST(series_alternate_and_hold_seconds_per_operation) {
    SamplerOptions options = MESSAGE_OPTIONS;
    options.series_count = 9;
    options.operations = 2;
    [[gnu::cleanup(free_trace)]] Trace trace = run_sampler(options, (Durations){1e-6, 1e-7, 0});
    size_t sample_count = 0;
    EACH (step, &trace.steps)
        if (step->action == SAMPLER_RUN_SAMPLED)
            assert_int_equal(step->series_index, sample_count++ % 9);
    for (int i = 0; i < 9; i++) {
        const Doubles *samples = sampler_get_samples(trace.sampler, i);
        assert_int_equal(9 * samples->count, sample_count);
        assert_float_equal(samples->items[0] * 1e6, (i + 1) / 2.0, 1e-6);
    }
}

static void assert_last_batch_invalidates(int series_count, double repetition_seconds, SamplerAction action) {
    SamplerOptions options = MESSAGE_OPTIONS;
    options.series_count = series_count;
    [[gnu::cleanup(free_trace)]] Trace trace = run_sampler(options, (Durations){repetition_seconds, 0, 0});
    SamplerStep last = trace.steps.items[trace.steps.count - 1];
    assert_true(last.invalidates && trace.invalidation_count == 1 && last.series_index == 0);
    assert_int_equal(last.batch, sampler_get_batch(trace.sampler, 0));
    assert_int_equal(last.action, action);
}

TEST(invalidated_batch_is_last_and_is_a_sample_only_if_long) {
    assert_last_batch_invalidates(1, 1e-6, SAMPLER_RUN_UNSAMPLED);
    assert_last_batch_invalidates(1, 0.3, SAMPLER_RUN_SAMPLED);
    assert_last_batch_invalidates(3, 0.3, SAMPLER_RUN_UNSAMPLED);
}

TEST(kernel_warms_up_and_samples_until_the_budget_is_spent) {
    SamplerOptions options = {.mode = SAMPLER_KERNEL, .series_count = 1, .warm_up_count = -1, .budget = -1};
    [[gnu::cleanup(free_trace)]] Trace trace = run_sampler(options, (Durations){0.1, 0, 5});
    assert_int_equal(trace.steps.count, 4);
    assert_int_equal(sampler_get_samples(trace.sampler, 0)->count, 3);
    options.warm_up_count = 0;
    [[gnu::cleanup(free_trace)]] Trace cold = run_sampler(options, (Durations){0.1, 0, 5});
    assert_int_equal(cold.steps.count, 1);
    assert_float_equal(sampler_get_samples(cold.sampler, 0)->items[0], 5.1, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batch_duration_exceeds_clock_overhead_and_barrier_skew),
        cmocka_unit_test(slow_first_batch_does_not_fix_the_batch_size),
        cmocka_unit_test(batch_reaches_steady_after_within_its_time_limit),
        cmocka_unit_test(warm_up_lasts_24_operations_within_four_budgets),
        cmocka_unit_test(sample_count_follows_the_budget_within_limits),
        cmocka_unit_test(kernel_stops_at_the_sample_limit),
        cmocka_unit_test(group_runs_one_period_before_calibration),
        cmocka_unit_test(series_alternate_and_hold_seconds_per_operation),
        cmocka_unit_test(invalidated_batch_is_last_and_is_a_sample_only_if_long),
        cmocka_unit_test(kernel_warms_up_and_samples_until_the_budget_is_spent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
