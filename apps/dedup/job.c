#include "apps/dedup/job.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <math.h>

static const BenchParam threshold = {
    .name = "threshold",
    .help = "the least similarity of a pair that is listed",
    .type = PARAM_NUMBER,
    .initial = "0.95",
    .low = -1,
    .high = 1,
};
static const BenchParam top = {
    .name = "top",
    .help = "how many of the commonest stems are compared",
    .type = PARAM_INTEGER,
    .initial = "1000",
    .low = 1,
    .high = MAX_COLUMNS,
};
static const BenchParam stopwords = {
    .name = "stopwords",
    .help = "a UTF-8 file of words to leave out (default: a built-in English list)",
    .type = PARAM_FILE,
};
static const BenchParam similarity = {
    .name = "similarity",
    .help = "Pearson's correlation of the weights, or the sum of their products",
    .type = PARAM_CHOICE,
    .initial = "pearson",
    .choices = "pearson,dot",
};
const BenchParam *const dedup_params[] = {&threshold,   &top,           &stopwords, &similarity,
                                          &text_tokens, &text_encoding, nullptr};

/* Far above the rounding error of a score, and far below its last printed decimal. dedup_twin.py has the
 * same constant. */
static constexpr double ROUNDING_ALLOWANCE = 1e-11;

enum { MAX_STOP_LIST = 64 << 20 };

static const char ENGLISH_STOPWORDS[] = {
#embed "english_stopwords.txt"
};

/* Commas and semicolons separate words as spaces do, and # or a vertical bar starts a comment. */
static void blank_separators_and_comments(char *text, size_t size) {
    bool comment = false;
    for (char *at = text; at < text + size; at++) {
        comment = *at == '#' || *at == '|' || (comment && *at != '\n' && *at != '\r');
        if (comment || *at == ',' || *at == ';')
            *at = ' ';
    }
}

/* The list goes through the documents' own token rule, or "Don't" would never match. */
static Status add_stopwords(DedupJob *job, const char *path, const char *text, size_t size) {
    Tokenizer *tokenizer = tokenizer_create(job->text.rule, simd_get_level());
    Tokens tokens;
    size_t valid = strnlen(text, tokenizer_split_text(tokenizer, text, size, &tokens));
    if (valid == size)
        tokens_count_terms(&tokens, &job->stopwords, nullptr);
    tokenizer_free(tokenizer);
    if (valid == size)
        return STATUS_OK;
    return FAILURE(STATUS_BAD_INPUT, "%s is not UTF-8 text at byte offset %zu; save the stop list as UTF-8",
                   path, valid);
}

static Status read_stopwords(MPI_Comm comm, DedupJob *job) {
    const char *path = bench_text(&stopwords);
    if (!path)
        return add_stopwords(job, "", ENGLISH_STOPWORDS, sizeof ENGLISH_STOPWORDS);
    AUTO_FREE char *text = nullptr;
    size_t size = 0;
    TRY(exchange_agree_on_status(
        comm, exchange_get_rank(comm) ? STATUS_OK : file_read(path, MAX_STOP_LIST, &text, &size)));
    exchange_broadcast(comm, 0, &text, &size);
    blank_separators_and_comments(text, size);
    return add_stopwords(job, path, text, size);
}

Status dedup_job_open(const Trial *trial, DedupJob *job) {
    bool dot = text_equals(bench_text(&similarity), "dot");
    double min_score = bench_number(&threshold);
    *job = (DedupJob){.top = (size_t)bench_number(&top),
                      .similarity = dot ? SIMILARITY_DOT : SIMILARITY_PEARSON,
                      .cutoff = min_score - ROUNDING_ALLOWANCE * (dot ? fabs(min_score) : 1)};
    TRY(text_job_open(trial, TOKENS_WORDS, &job->text));
    return read_stopwords(trial->comm, job);
}

void dedup_job_close(DedupJob *job) {
    terms_free(&job->stopwords);
    text_job_close(&job->text);
}
