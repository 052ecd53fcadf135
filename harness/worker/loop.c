#include "harness/worker/loop.h"

#include "harness/util/scope.h"
#include "harness/worker/arguments.h"
#include "harness/worker/channel.h"

#include <math.h>

static double reduce_to_maximum(const Trial *trial, double seconds) {
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, trial->comm);
    return seconds;
}

/* This rank's time for one batch, from a barrier. */
static void time_batch(Trial *trial, const char *part, uint64_t batch, TimingSample *timing) {
    trial->part = part;
    /* Replacing the last repetition's output would time how the system frees that file. */
    if (trial->rank == 0 && trial->benchmark->flags & BENCH_ANSWER)
        unlink(trial->output);
    MPI_Barrier(trial->comm);
    meter_start_sample();
    Status status = trial->benchmark->run(trial, batch);
    meter_stop_sample(timing);
    trial->part = nullptr;
    channel_abort_on_error(status);
}

static double time_barriers(const Trial *trial, uint64_t count) {
    double start = meter_now();
    while (count--)
        MPI_Barrier(trial->comm);
    return meter_now() - start;
}

static Sampler *create_sampler(const WorkerContext *context, const Trial *trial, SamplerMode mode,
                               int series_count) {
    SamplerOptions options = {.mode = mode,
                              .series_count = series_count,
                              .rank_count = trial->ranks,
                              .warm_up_count = (int)worker_get_number_argument(context, "warm_ups", -1),
                              .budget = worker_get_number_argument(context, "budget", -1),
                              .operations = trial->operations,
                              .steady_after = trial->steady_after,
                              .period = trial->period};
#ifdef SIMULATED /* a simulated network has no connections to set up */
    options.period = 1;
#endif
    return sampler_create(&options);
}

static double perform_message_step(Trial *trial, const char *part, SamplerStep step) {
    if (step.invalidates && trial->benchmark->invalidate)
        trial->benchmark->invalidate(trial);
    TimingSample timing;
    if (step.action == SAMPLER_TIME_BARRIERS)
        timing.seconds = time_barriers(trial, step.batch);
    else
        time_batch(trial, part, step.batch, &timing);
    return step.reduces ? reduce_to_maximum(trial, timing.seconds) : timing.seconds;
}

static int count_parts(const char *const *parts) {
    int count = 0;
    while (parts && parts[count])
        count++;
    return count;
}

/* Series 0 runs `first_part`, and series i runs more_parts[i - 1]; `more_parts` may be nullptr. */
static Sampler *sample_messages(const WorkerContext *context, Trial *trial, SamplerMode mode,
                                const char *first_part, const char *const *more_parts) {
    int series_count = 1 + count_parts(more_parts);
    Sampler *sampler = create_sampler(context, trial, mode, series_count);
    for (SamplerStep step; (step = sampler_get_step(sampler)).action != SAMPLER_DONE;) {
        const char *part = more_parts && step.series_index ? more_parts[step.series_index - 1] : first_part;
        sampler_record_duration(sampler, perform_message_step(trial, part, step));
    }
    for (int i = 0; i < series_count; i++) {
        Doubles *samples = sampler_get_samples(sampler, i);
        MPI_Allreduce(MPI_IN_PLACE, samples->items, (int)samples->count, MPI_DOUBLE, MPI_MAX, trial->comm);
    }
    return sampler;
}

static void measure_messages(WorkerContext *context, Trial *trial) {
    context->parts = trial->benchmark->parts;
    context->sampler = sample_messages(context, trial, SAMPLER_MESSAGES, nullptr, context->parts);
    for (const char *const *part = context->parts; part && *part; part++)
        metrics_add_sample(&context->metrics, "time.", *part, bench_median(*part), "s");
}

static void measure_kernel(WorkerContext *context, Trial *trial) {
    Sampler *sampler = context->sampler = create_sampler(context, trial, SAMPLER_KERNEL, 1);
    for (SamplerStep step; (step = sampler_get_step(sampler)).action != SAMPLER_DONE;) {
        /* Metrics from `setup` and from warm-up runs are discarded. */
        if (!sampler_get_samples(sampler, 0)->count)
            metrics_remove_all(&context->metrics);
        TimingSample timing;
        time_batch(trial, nullptr, step.batch, &timing);
        sampler_record_duration(sampler, step.reduces
                                             ? metrics_add_timing(&context->metrics, trial->comm, &timing)
                                             : timing.seconds);
    }
#ifndef SIMULATED /* there, all ranks share one process */
    metrics_add_memory(&context->metrics, trial->comm);
#endif
}

void bench_report(const char *name, double value, const char *unit) {
    metrics_add_sample(&worker_get_context()->metrics, "", name, value, unit);
}

double bench_median(const char *part) {
    const WorkerContext *context = worker_get_context();
    for (int i = 0; context->sampler && i <= count_parts(context->parts); i++)
        if (text_equals(i ? context->parts[i - 1] : nullptr, part))
            return samples_compute_median(sampler_get_samples(context->sampler, i));
    return NAN;
}

double bench_estimate(Trial *trial, const char *part) {
    Sampler *sampler = sample_messages(worker_get_context(), trial, SAMPLER_ESTIMATE, part, nullptr);
    double seconds = samples_compute_median(sampler_get_samples(sampler, 0));
    sampler_free(sampler);
    return seconds;
}

static void begin_trial(Trial *trial) {
    trial->state = nullptr;
    trial->operations = 1;
    trial->volume = 0;
    trial->steady_after = 0;
    trial->period = 1;
    if (trial->benchmark->setup)
        channel_abort_on_error(trial->benchmark->setup(trial));
}

static void end_trial(Trial *trial) {
    if (trial->benchmark->verify)
        channel_abort_on_error(trial->benchmark->verify(trial));
    /* A rank that fails verification aborts before this barrier, so no timing of the point is sent. */
    MPI_Barrier(trial->comm);
    if (trial->benchmark->teardown)
        trial->benchmark->teardown(trial);
}

void loop_run_once(Trial *trial) {
    begin_trial(trial);
    channel_abort_on_error(trial->benchmark->run(trial, 1));
    end_trial(trial);
}

Measurement loop_measure_point(WorkerContext *context, Trial *trial) {
    bool is_kernel = trial->benchmark->kind == BENCH_KERNEL;
    metrics_remove_all(&context->metrics);
    begin_trial(trial);
    if (is_kernel)
        measure_kernel(context, trial);
    else
        measure_messages(context, trial);
    end_trial(trial);
    Measurement point = measurement_create(trial->bytes);
    point.volume = fmax(trial->volume, 0);
    point.batch = sampler_get_batch(context->sampler, 0);
    Doubles *samples = sampler_get_samples(context->sampler, 0);
    point.samples = STEAL(*samples);
    metrics_store_medians(&context->metrics, &point);
    if (trial->rank == 0)
        traffic_add_payload(&context->traffic, &point, trial->operations, is_kernel);
    sampler_free(STEAL(context->sampler));
    context->parts = nullptr;
    return point;
}
