#include "apps/text/job.h"

#include "harness/util/scope.h"
#include "harness/util/text.h"

const BenchParam text_tokens = {
    .name = "tokens",
    .help = "the token rule: words (split at spaces, drop punctuation) or sklearn (the default of tfidf)",
    .type = PARAM_CHOICE,
    .choices = "words,sklearn",
};
const BenchParam text_encoding = {
    .name = "encoding",
    .help = "the input's encoding, by its iconv name (default UTF-8)",
    .type = PARAM_TEXT,
};
static const BenchParam text_n = {
    .name = "n",
    .help = "the words in each n-gram",
    .type = PARAM_INTEGER,
    .initial = "4",
    .low = 1,
    .high = NGRAM_MAX_WORDS,
};
const BenchParam *const text_params[] = {&text_tokens, &text_encoding, nullptr};
const BenchParam *const ngram_params[] = {&text_n, &text_tokens, &text_encoding, nullptr};

Status text_job_open(const Trial *trial, TokenRule default_rule, TextJob *job) {
    meter_phase("list");
    huge_pages_tune_allocator();
    const char *tokens = bench_text(&text_tokens);
    job->rule = !tokens ? default_rule : text_equals(tokens, "sklearn") ? TOKENS_SKLEARN : TOKENS_WORDS;
    job->group = worker_group_create(trial->comm, trial->threads);
    return corpus_open(trial->comm, trial->input, bench_text(&text_encoding), &job->corpus);
}

void text_job_close(TextJob *job) {
    corpus_close(&job->corpus);
}

size_t text_job_get_ngram_size(const Trial *trial) {
    const char *name = trial->benchmark->name;
    if (text_equals(name, "ngrams"))
        return (size_t)bench_number(&text_n);
    return text_equals(name, "bigrams") ? 2 : text_equals(name, "trigrams") ? 3 : 1;
}

Status text_job_read(const TextJob *job, PartitionReader reader, void *context) {
    meter_phase("count");
    const WorkerGroup *group = &job->group;
    AUTO_FREE SavedError *errors = memory_allocate((size_t)group->threads, sizeof *errors);
    EACH_THREAD(thread, group) {
        AUTO(scanner_free) Scanner scanner = scanner_create(&job->corpus, job->rule, thread == 0);
        AUTO_FREE DocumentRanges ranges =
            corpus_get_partition(&job->corpus, group->first + thread, group->workers);
        scanner_preload(&scanner, &ranges);
        errors[thread] = error_save(reader(&scanner, &ranges, thread, context));
    }
    return exchange_agree_on_status(group->comm, error_restore_first(errors, (size_t)group->threads));
}
