/* The options and the stop list, common to all variants of dedup. */
#pragma once

#include "apps/dedup/bags.h"
#include "apps/dedup/rows.h"
#include "apps/dedup/stemmer.h"
#include "apps/text/job.h"

extern const BenchParam *const dedup_params[];

#define DEDUP_VARIANT(variant_, summary_, flags_, run_)                                                      \
    {.name = "dedup",                                                                                        \
     .variant = (variant_),                                                                                  \
     .summary = (summary_),                                                                                  \
     .version = 3,                                                                                           \
     .kind = BENCH_KERNEL,                                                                                   \
     .flags = BENCH_ANSWER | BENCH_DECIMALS | (flags_),                                                      \
     .inputs = "zipf",                                                                                       \
     .params = dedup_params,                                                                                 \
     .run = (run_)}

typedef struct {
    TextJob text;
    TermTable stopwords;
    size_t top;
    Similarity similarity;
    /* Slightly below --threshold, so that rounding never excludes a pair whose score equals it. */
    double cutoff;
} DedupJob;

/* Collective. All ranks return the same status. Close the job even after a failure. */
[[nodiscard]] Status dedup_job_open(const Trial *trial, DedupJob *job);
void dedup_job_close(DedupJob *job);
