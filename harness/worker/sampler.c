#include "harness/worker/sampler.h"

#include <math.h>

static constexpr double MESSAGE_BUDGET_SECONDS = 0.004;
static constexpr double KERNEL_BUDGET_SECONDS = 0.25;
/* A batch is long compared with the clock's overhead and with the skew of ranks that leave a barrier. */
static constexpr double MIN_BATCH_SECONDS = 100e-6;
static constexpr double BARRIERS_PER_BATCH = 40;
/* Caches take about ten round trips to settle on a large message, so warm-up continues for WARM_UP_OPERATIONS
 * if they fit in MAX_WARM_UP_BUDGETS. */
static constexpr double MIN_WARM_UP_BUDGETS = 0.2;
static constexpr double WARM_UP_OPERATIONS = 24;
static constexpr double MAX_WARM_UP_BUDGETS = 4;
/* A batch of this duration is an average in itself, and is sampled once. */
static constexpr double LONG_BATCH_SECONDS = 0.25;
/* `steady_after` grows a batch no further than this. */
static constexpr double MAX_STEADY_SECONDS = 0.04;
enum { MIN_SAMPLES = 3, MAX_SAMPLES = 1000, MAX_BATCH = 16777216, MAX_GROWTH = 8 };
enum { BARRIER_TIMINGS = 4, BARRIERS_PER_TIMING = 2, KERNEL_WARM_UPS = 1 };

/* Each message series passes through the first three stages in turn; then all are sampled. */
typedef enum {
    STAGE_CONNECT,
    STAGE_BARRIERS,
    STAGE_CALIBRATE,
    STAGE_SAMPLE,
    STAGE_VERIFY,
    STAGE_KERNEL,
    STAGE_DONE
} SamplerStage;

typedef struct {
    uint64_t batch;
    double batch_seconds;
    Doubles samples;
} Series;

/* What the current stage has accumulated. */
typedef struct {
    int step_count;
    double seconds, operations;
} StageProgress;

struct Sampler {
    SamplerOptions options;
    SamplerStage stage;
    StageProgress progress;
    int series_index;
    double barrier_seconds;
    size_t sample_count; /* planned for each series */
    Series *series;
};

static void enter_stage(Sampler *sampler, SamplerStage stage) {
    sampler->stage = stage;
    sampler->progress = (StageProgress){};
}

/* MPI connects two ranks at their first message, which could use up the whole warm-up. A pair is connected by
 * the first barrier. */
static void begin_series(Sampler *sampler, int series_index) {
    sampler->series_index = series_index;
    sampler->barrier_seconds = INFINITY;
    enter_stage(sampler, sampler->options.rank_count > 2 ? STAGE_CONNECT : STAGE_BARRIERS);
}

Sampler *sampler_create(const SamplerOptions *options) {
    Sampler *sampler = memory_allocate(1, sizeof *sampler);
    sampler->options = *options;
    if (options->budget < 0)
        sampler->options.budget =
            options->mode == SAMPLER_KERNEL ? KERNEL_BUDGET_SECONDS : MESSAGE_BUDGET_SECONDS;
    if (options->mode == SAMPLER_ESTIMATE)
        sampler->options.budget /= 2;
    if (options->warm_up_count < 0)
        sampler->options.warm_up_count = KERNEL_WARM_UPS;
    sampler->series = memory_allocate((size_t)options->series_count, sizeof *sampler->series);
    for (int i = 0; i < options->series_count; i++)
        sampler->series[i].batch = 1;
    if (options->mode == SAMPLER_KERNEL)
        enter_stage(sampler, STAGE_KERNEL);
    else
        begin_series(sampler, 0);
    return sampler;
}

void sampler_free(Sampler *sampler) {
    if (!sampler)
        return;
    for (int i = 0; i < sampler->options.series_count; i++)
        free(sampler->series[i].samples.items);
    free(sampler->series);
    free(sampler);
}

/* Invalidation changes the state of the caches, so it normally precedes an extra batch that is no sample. A
 * long batch is not affected by that, and would be expensive to repeat. */
static bool is_sample_verified(const Sampler *sampler) {
    return sampler->options.mode == SAMPLER_MESSAGES && sampler->options.series_count == 1 &&
           sampler->series->batch_seconds >= LONG_BATCH_SECONDS;
}

SamplerStep sampler_get_step(const Sampler *sampler) {
    SamplerStep step = {.action = SAMPLER_RUN_UNSAMPLED,
                        .series_index = sampler->series_index,
                        .batch = sampler->series[sampler->series_index].batch};
    switch (sampler->stage) {
    case STAGE_CONNECT:
        step.batch = (uint64_t)sampler->options.period;
        break;
    case STAGE_BARRIERS:
        step.action = SAMPLER_TIME_BARRIERS;
        step.batch = BARRIERS_PER_TIMING;
        step.reduces = true;
        break;
    case STAGE_CALIBRATE:
        step.reduces = true;
        break;
    case STAGE_SAMPLE:
        step.action = SAMPLER_RUN_SAMPLED;
        step.invalidates = is_sample_verified(sampler);
        break;
    case STAGE_VERIFY:
        step.invalidates = true;
        break;
    case STAGE_KERNEL:
        step.reduces = sampler->progress.step_count >= sampler->options.warm_up_count;
        step.action = step.reduces ? SAMPLER_RUN_SAMPLED : SAMPLER_RUN_UNSAMPLED;
        break;
    case STAGE_DONE:
        step.action = SAMPLER_DONE;
        break;
    }
    return step;
}

static void begin_sampling(Sampler *sampler) {
    double batch_seconds = 0;
    for (int i = 0; i < sampler->options.series_count; i++)
        batch_seconds += sampler->series[i].batch_seconds / sampler->options.series_count;
    double min_count = batch_seconds < LONG_BATCH_SECONDS ? MIN_SAMPLES : 1;
    sampler->sample_count =
        (size_t)fmin(MAX_SAMPLES, fmax(min_count, sampler->options.budget / batch_seconds));
    sampler->series_index = 0;
    enter_stage(sampler, STAGE_SAMPLE);
}

/* Warms up, and grows the batch until it is long enough. A slow first batch does not fix the batch size,
 * because the batch can grow until the warm-up time is spent. */
static void record_calibration(Sampler *sampler, double seconds) {
    const SamplerOptions *options = &sampler->options;
    Series *series = &sampler->series[sampler->series_index];
    double batch = (double)series->batch;
    series->batch_seconds = seconds;
    sampler->progress.seconds += seconds;
    sampler->progress.operations += batch * options->operations;
    double skew_seconds = fmin(BARRIERS_PER_BATCH * sampler->barrier_seconds, options->budget / 5),
           steady_seconds = fmin(options->steady_after * seconds / batch, MAX_STEADY_SECONDS),
           target_seconds = fmax(MIN_BATCH_SECONDS, fmax(skew_seconds, steady_seconds));
    if (seconds < target_seconds && series->batch < MAX_BATCH) {
        series->batch = (uint64_t)ceil(batch * fmin(MAX_GROWTH, 1.2 * target_seconds / seconds));
        return;
    }
    double budgets =
        sampler->progress.operations < WARM_UP_OPERATIONS ? MAX_WARM_UP_BUDGETS : MIN_WARM_UP_BUDGETS;
    if (sampler->progress.seconds < budgets * options->budget)
        return;
    if (sampler->series_index + 1 < options->series_count)
        begin_series(sampler, sampler->series_index + 1);
    else
        begin_sampling(sampler);
}

/* The series alternate, so that drift affects them equally. */
static void record_sample(Sampler *sampler, double seconds) {
    Series *series = &sampler->series[sampler->series_index];
    PUSH(&series->samples, seconds / ((double)series->batch * sampler->options.operations));
    sampler->series_index = (sampler->series_index + 1) % sampler->options.series_count;
    if (sampler->series_index > 0 || series->samples.count < sampler->sample_count)
        return;
    bool needs_extra_batch = sampler->options.mode == SAMPLER_MESSAGES && !is_sample_verified(sampler);
    enter_stage(sampler, needs_extra_batch ? STAGE_VERIFY : STAGE_DONE);
}

static void record_kernel_run(Sampler *sampler, double seconds) {
    if (sampler->progress.step_count <= sampler->options.warm_up_count)
        return;
    Doubles *samples = &sampler->series->samples;
    PUSH(samples, seconds);
    sampler->progress.seconds += seconds;
    if (sampler->progress.seconds >= sampler->options.budget || samples->count == MAX_SAMPLES)
        enter_stage(sampler, STAGE_DONE);
}

void sampler_record_duration(Sampler *sampler, double seconds) {
    sampler->progress.step_count++;
    switch (sampler->stage) {
    case STAGE_CONNECT:
        enter_stage(sampler, STAGE_BARRIERS);
        break;
    case STAGE_BARRIERS:
        sampler->barrier_seconds = fmin(sampler->barrier_seconds, seconds / BARRIERS_PER_TIMING);
        if (sampler->progress.step_count == BARRIER_TIMINGS)
            enter_stage(sampler, STAGE_CALIBRATE);
        break;
    case STAGE_CALIBRATE:
        record_calibration(sampler, seconds);
        break;
    case STAGE_SAMPLE:
        record_sample(sampler, seconds);
        break;
    case STAGE_KERNEL:
        record_kernel_run(sampler, seconds);
        break;
    case STAGE_VERIFY:
    case STAGE_DONE:
        enter_stage(sampler, STAGE_DONE);
        break;
    }
}

uint64_t sampler_get_batch(const Sampler *sampler, int series_index) {
    return sampler->series[series_index].batch;
}

Doubles *sampler_get_samples(Sampler *sampler, int series_index) {
    return &sampler->series[series_index].samples;
}
