/* The MapReduce report's word count: when its stages run, and the statistics of its Figures 2 to 4. */
#include "apps/lib/sort/ranking.h"
#include "apps/schemes/stages.h"
#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <assert.h>
#include <math.h>

/* What a reader takes in each round of overlapping stages; its words are still in cache for the mappers. */
enum { ROUND_BYTES = 256 << 10 };

static const BenchParam queues = {
    .name = "queues",
    .help = "pipeline: the readers, the mappers and the reducers on each rank (default: one per thread)",
    .type = PARAM_INTEGER,
    .low = 1,
    .high = 256,
    .same_answer = true,
};
static const BenchParam improvements = {
    .name = "improvements",
    .help = "pipeline: which of the MapReduce report's proposals to use",
    .type = PARAM_CHOICE,
    .initial = "all",
    .choices = "all,none,batching,buffering,overlap,counts",
    .same_answer = true,
};

static bool is_improvement_enabled(const char *improvement) {
    const char *chosen = bench_text(&improvements);
    return text_equals(chosen, "all") || text_equals(chosen, improvement);
}

/* One task per lane and stage. Threads dequeue tasks by incrementing `next`. */
typedef struct {
    Pipeline *pipeline;
    atomic_size_t next;
    size_t end;
    bool exchanges; /* the main thread first exchanges the mappers' output so far */
} Round;

static void exchange_words(Pipeline *pipeline) {
    queues_exchange(pipeline->job->group.comm, pipeline->to_reducers, (int)pipeline->width);
}

static void run_round_tasks(Round *round, int thread) {
    size_t width = round->pipeline->width;
    assert(width > 0);
    if (thread == 0 && round->exchanges)
        exchange_words(round->pipeline);
    for (size_t task; (task = atomic_fetch_add(&round->next, 1)) < round->end;)
        pipeline_run_stage(round->pipeline, (Stage)(task / width), task % width, thread == 0);
}

static void run_round(Pipeline *pipeline, Stage first, Stage last, bool exchanges) {
    Round round = {pipeline, first * pipeline->width, (last + 1) * pipeline->width, exchanges};
    EACH_THREAD(thread, &pipeline->job->group) {
        run_round_tasks(&round, thread);
    }
}

/* Every rank goes through the same number of rounds, since each holds a collective. */
static void run_overlapped_rounds(Pipeline *pipeline) {
    uint64_t rounds = 1 + pipeline->job->corpus.bytes / pipeline->reducers / ROUND_BYTES;
    for (uint64_t round = 0; round < rounds; round++) {
        pipeline->read_limit = round + 1 < rounds ? ROUND_BYTES : UINT64_MAX;
        run_round(pipeline, STAGE_READ, STAGE_REDUCE, round > 0 && !pipeline->improved.counts);
    }
}

static Status run_stages(Pipeline *pipeline) {
    if (pipeline->improved.overlap) {
        meter_phase("stream");
        run_overlapped_rounds(pipeline);
    } else {
        meter_phase("read");
        run_round(pipeline, STAGE_READ, STAGE_READ, false);
    }
    meter_phase("map");
    pipeline->all_read = true;
    run_round(pipeline, STAGE_MAP, STAGE_MAP, false);
    meter_phase("exchange");
    Status status = error_restore_first(pipeline->read_errors, pipeline->width);
    TRY(exchange_agree_on_status(pipeline->job->group.comm, status));
    exchange_words(pipeline);
    meter_phase("reduce");
    run_round(pipeline, STAGE_REDUCE, STAGE_REDUCE, false);
    return STATUS_OK;
}

/* The sort takes one run from each thread, however many reducers there are. */
static KeyCountRun gather_reducers(Pipeline *pipeline, size_t thread, size_t threads) {
    if (thread >= pipeline->width)
        return (KeyCountRun){};
    TermTable *counts = &pipeline->lanes[thread].reducer.counts;
    for (size_t i = thread + threads; i < pipeline->width; i += threads) {
        TermTable *more = &pipeline->lanes[i].reducer.counts;
        terms_add_batch(counts, more->items, more->count, nullptr);
        terms_free(more);
    }
    KeyCountRun run = terms_pack_run(counts);
    terms_free(counts);
    return run;
}

static Status write_counts(Pipeline *pipeline, const char *path) {
    meter_phase("sort");
    const WorkerGroup *group = &pipeline->job->group;
    AUTO_FREE KeyCountRun *runs = memory_allocate((size_t)group->threads, sizeof *runs);
    EACH_THREAD(thread, group) {
        runs[thread] = gather_reducers(pipeline, (size_t)thread, (size_t)group->threads);
    }
    return ranking_write_file(group, runs, path);
}

/* Means and standard deviations over the lanes of all ranks. */
static void report_balance(const Pipeline *pipeline) {
    enum { METRIC_COUNT = STAGE_COUNT + 1 };
    static const char *const names[METRIC_COUNT][3] = {{"reader.mean", "reader.deviation", "s"},
                                                       {"mapper.mean", "mapper.deviation", "s"},
                                                       {"reducer.mean", "reducer.deviation", "s"},
                                                       {"queue.mean", "queue.deviation", ""}};
    double sums[METRIC_COUNT][2] = {}, lanes = (double)pipeline->reducers;
    for (const Lane *lane = pipeline->lanes; lane < pipeline->lanes + pipeline->width; lane++)
        for (size_t i = 0; i < METRIC_COUNT; i++) {
            double value = i < STAGE_COUNT ? lane->seconds[i] : (double)lane->reducer.entries;
            sums[i][0] += value;
            sums[i][1] += value * value;
        }
    exchange_reduce(pipeline->job->group.comm, sums, 2 * (size_t)METRIC_COUNT, MPI_DOUBLE, MPI_SUM);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        double mean = sums[i][0] / lanes;
        bench_report(names[i][0], mean, names[i][2]);
        bench_report(names[i][1], sqrt(fmax(0, sums[i][1] / lanes - mean * mean)), names[i][2]);
    }
}

static Status run_pipeline(Trial *trial, uint64_t) {
    AUTO(text_job_close) TextJob job = {};
    TRY(text_job_open(trial, TOKENS_WORDS, &job));
    size_t width = bench_text(&queues) ? (size_t)bench_number(&queues) : (size_t)trial->threads;
    Improvements improved = {is_improvement_enabled("batching"), is_improvement_enabled("buffering"),
                             is_improvement_enabled("overlap"), is_improvement_enabled("counts")};
    AUTO(pipeline_free) Pipeline pipeline = pipeline_create(&job, width, improved);
    TRY(run_stages(&pipeline));
    TRY(write_counts(&pipeline, trial->output));
    report_balance(&pipeline);
    return STATUS_OK;
}

static const BenchParam *const params[] = {&queues, &improvements, &text_tokens, &text_encoding, nullptr};

const Benchmark wordcount_pipeline =
    TEXT_VARIANT("wordcount", "pipeline", "readers, mappers and reducers over balanced queues", BENCH_THREADS,
                 params, run_pipeline);
