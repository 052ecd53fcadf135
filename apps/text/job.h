/* The options and the corpus reader that all text kernels use. */
#pragma once

#include "apps/lib/collectives/worker_group.h"
#include "apps/lib/text/scanner.h"
#include "harness/bench.h"

enum { NGRAM_MAX_WORDS = 64 };

/* --tokens (unset means the job's own rule) and --encoding. */
extern const BenchParam text_tokens, text_encoding;
/* For a descriptor's `params`: those two, and those with --n. */
extern const BenchParam *const text_params[], *const ngram_params[];

typedef struct {
    Corpus corpus;
    WorkerGroup group;
    TokenRule rule;
} TextJob;

/* Collective. Lists trial->input in the phase "list". --tokens overrides `default_rule`. */
[[nodiscard]] Status text_job_open(const Trial *trial, TokenRule default_rule, TextJob *job);
/* Also accepts a zeroed job, or one that failed to open. */
void text_job_close(TextJob *job);

/* The words in a term: 2 for bigrams, 3 for trigrams, --n for ngrams, and otherwise 1. */
size_t text_job_get_ngram_size(const Trial *trial);

/* Processes one thread's partition of the corpus. */
typedef Status (*PartitionReader)(Scanner *scanner, const DocumentRanges *ranges, int thread, void *context);

/* Collective. Runs `reader` on every thread in the phase "count". All ranks return the same status. */
[[nodiscard]] Status text_job_read(const TextJob *job, PartitionReader reader, void *context);

/* Defines NAME_tuned and NAME_serial, which run the same code: `serial` is the baseline on one worker. */
#define TEXT_KERNEL(name_, summary_, flags_, params_, run_)                                                  \
    const Benchmark name_##_tuned =                                                                          \
        TEXT_VARIANT(#name_, "tuned", summary_, (flags_) | BENCH_THREADS, params_, run_),                    \
                    name_##_serial =                                                                         \
                        TEXT_VARIANT(#name_, "serial", summary_, (flags_) | BENCH_SERIAL, params_, run_)
#define TEXT_VARIANT(name_, variant_, summary_, flags_, params_, run_)                                       \
    {.name = (name_),                                                                                        \
     .variant = (variant_),                                                                                  \
     .summary = (summary_),                                                                                  \
     .version = 2,                                                                                           \
     .kind = BENCH_KERNEL,                                                                                   \
     .flags = BENCH_ANSWER | (flags_),                                                                       \
     .inputs = "zipf",                                                                                       \
     .params = (params_),                                                                                    \
     .run = (run_)}
