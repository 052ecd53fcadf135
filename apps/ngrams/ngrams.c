#include "apps/lib/text/ngrams.h"
#include "apps/lib/sort/ranking.h"
#include "apps/text/job.h"
#include "harness/util/scope.h"

typedef struct {
    size_t n;
    KeyCountRun *runs;
} Counting;

static Status count_partition(Scanner *scanner, const DocumentRanges *ranges, int thread, void *context) {
    const Counting *counting = context;
    return ngrams_count(scanner, ranges, counting->n, &counting->runs[thread]);
}

static Status run_ngrams(Trial *trial, uint64_t) {
    AUTO(text_job_close) TextJob job = {};
    TRY(text_job_open(trial, TOKENS_WORDS, &job));
    Counting counting = {text_job_get_ngram_size(trial),
                         memory_allocate((size_t)trial->threads, sizeof(KeyCountRun))};
    Status status = text_job_read(&job, count_partition, &counting);
    if (!status)
        status = ranking_write_file(&job.group, counting.runs, trial->output);
    for (int thread = 0; thread < trial->threads; thread++)
        key_count_run_free(&counting.runs[thread]);
    free(counting.runs);

    return status;
}

TEXT_KERNEL(bigrams, "count the pairs of neighbouring words", 0, text_params, run_ngrams);
TEXT_KERNEL(trigrams, "count the triples of neighbouring words", 0, text_params, run_ngrams);
TEXT_KERNEL(ngrams, "count the runs of --n neighbouring words", 0, ngram_params, run_ngrams);
