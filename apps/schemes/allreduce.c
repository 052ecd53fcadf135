/* The mpi4py thesis's scheme: whole documents by rank, a local counter, an allreduce of the counters, and
 * an ordered write of each rank's slice. */
#include "apps/lib/io/fields.h"
#include "apps/lib/sort/radix_sort.h"
#include "apps/lib/text/ngrams.h"
#include "apps/schemes/counter.h"
#include "apps/schemes/ordered.h"
#include "apps/text/job.h"
#include "apps/tfidf/scores.h"
#include "harness/util/scope.h"

/* Collective. Formats this rank's rows from its documents; all ranks return the same status. */
typedef Status (*RowProducer)(const Trial *trial, Scanner *scanner, const DocumentRanges *ranges,
                              Bytes *rows);

static Status count_words(Scanner *scanner, const DocumentRanges *ranges, KeyCountRun *run) {
    AUTO(terms_free) TermTable table = {};
    TRY(scanner_count_terms(scanner, ranges, &table));
    *run = terms_pack_run(&table);
    return STATUS_OK;
}

static Status count_rows(const Trial *trial, Scanner *scanner, const DocumentRanges *ranges, Bytes *rows) {
    size_t n = text_job_get_ngram_size(trial);
    AUTO(key_count_run_free) KeyCountRun run = {};
    Status status = n == 1 ? count_words(scanner, ranges, &run) : ngrams_count(scanner, ranges, n, &run);
    TRY(exchange_agree_on_status(trial->comm, status));
    meter_phase("allreduce");
    AUTO_FREE Bytes counter = counter_allreduce(trial->comm, &run);
    meter_phase("sort");
    *rows = counter_format_partition(&counter, trial->rank, trial->ranks);
    return STATUS_OK;
}

/* The term-document matrix of one rank's documents. */
typedef struct {
    TermTable terms;
    SortItems cells; /* term ids and counts; those of document i end at ends[i] */
    size_t *ends;
} Matrix;

static void free_matrix(Matrix *matrix) {
    terms_free(&matrix->terms);
    free(matrix->cells.items);
    free(matrix->ends);
}

static Status read_matrix(Scanner *scanner, const DocumentRanges *ranges, Matrix *matrix) {
    AUTO(bag_free) Bag bag = {};
    for (size_t i = 0; i < ranges->count; i++) {
        TRY(scanner_read_bag(scanner, ranges->items[i], &matrix->terms, &bag));
        EACH (id, &bag.ids)
            PUSH(&matrix->cells, (SortItem){*id, bag.counts.items[*id]});
        matrix->ends[i] = matrix->cells.count;
    }
    return STATUS_OK;
}

/* Swaps the matrix's terms for those of the whole corpus, in byte order and with the number of documents
 * that hold each. */
static void reduce_frequencies(MPI_Comm comm, Matrix *matrix) {
    TermTable *local = &matrix->terms, global = {};
    EACH (term, local)
        term->count = 0;
    EACH (cell, &matrix->cells)
        local->items[cell->key].count++;
    KeyCountRun run = terms_pack_run(local);
    Bytes counter = counter_allreduce(comm, &run);
    terms_add_packed(&global, (ByteView){counter.items, counter.count}, nullptr);
    free(counter.items);
    uint32_t *new_ids = memory_allocate(local->count, sizeof *new_ids);
    for (size_t id = 0; id < local->count; id++)
        new_ids[id] =
            terms_find(&global, term_get_bytes(&local->items[id]), term_get_size(&local->items[id]));
    EACH (cell, &matrix->cells)
        cell->key = new_ids[cell->key];
    free(new_ids);
    terms_free(local);
    *local = global;
}

static void score_document(const Corpus *corpus, size_t document, const TermTable *terms, SortItem *cells,
                           size_t count, Bytes *rows) {
    SortItem *scratch = memory_reallocate(nullptr, count, sizeof *scratch);
    sort_items(cells, scratch, count);
    free(scratch);
    const char *path = corpus->items[document].name;
    char *name = memory_allocate(strlen(path) + 1, FIELD_MAX_EXPANSION);
    size_t name_size = (size_t)(stpcpy(field_write_text(name, path, strlen(path)), "\t") - name);
    for (const SortItem *cell = cells; cell < cells + count; cell++) {
        const Term *term = &terms->items[cell->key];
        double score = scores_compute_tfidf(cell->value, term->count, corpus->count);
        RESERVE_PAGES(rows, name_size + term_get_size(term) + sizeof *term + FIELD_NUMBER_BYTES);
        char *out = term_copy(mempcpy(rows->items + rows->count, name, name_size), term);
        *out++ = '\t';
        out = field_write_decimal(out, score);
        *out++ = '\n';
        rows->count = (size_t)(out - rows->items);
    }
    free(name);
}

static Status score_rows(const Trial *trial, Scanner *scanner, const DocumentRanges *ranges, Bytes *rows) {
    AUTO(free_matrix) Matrix matrix = {.ends = memory_allocate(ranges->count, sizeof(size_t))};
    RESERVE(&matrix.cells, 1);
    TRY(exchange_agree_on_status(trial->comm, read_matrix(scanner, ranges, &matrix)));
    meter_phase("allreduce");
    reduce_frequencies(trial->comm, &matrix);
    meter_phase("score");
    for (size_t i = 0, start = 0; i < ranges->count; start = matrix.ends[i++])
        score_document(scanner->corpus, ranges->items[i].document, &matrix.terms, matrix.cells.items + start,
                       matrix.ends[i] - start, rows);
    return STATUS_OK;
}

static Status run_scheme(RowProducer produce_rows, TokenRule default_rule, const Trial *trial) {
    TRY(ordered_check_path(trial->output));
    AUTO(text_job_close) TextJob job = {};
    TRY(text_job_open(trial, default_rule, &job));
    meter_phase("count");
    uint64_t rank = (uint64_t)trial->rank, ranks = (uint64_t)trial->ranks;
    AUTO_FREE DocumentRanges ranges =
        corpus_list_document_ranges(&job.corpus, partition_get_start(job.corpus.count, rank, ranks),
                                    partition_get_start(job.corpus.count, rank + 1, ranks));
    AUTO(scanner_free) Scanner scanner = scanner_create(&job.corpus, job.rule, true);
    AUTO_FREE Bytes rows = {};
    TRY(produce_rows(trial, &scanner, &ranges, &rows));
    meter_phase("write");
    return ordered_write_file(trial->comm, trial->output, (ByteView){rows.items, rows.count});
}

static Status run_counts(Trial *trial, uint64_t) {
    return run_scheme(count_rows, TOKENS_WORDS, trial);
}

static Status run_scores(Trial *trial, uint64_t) {
    return run_scheme(score_rows, TOKENS_SKLEARN, trial);
}

#define ALLREDUCE(name, flags, params, run)                                                                  \
    const Benchmark name##_allreduce = TEXT_VARIANT(                                                         \
        #name, "allreduce", "whole books by rank, and the whole counter on each", flags, params, run)

ALLREDUCE(wordcount, 0, text_params, run_counts);
ALLREDUCE(bigrams, 0, text_params, run_counts);
ALLREDUCE(trigrams, 0, text_params, run_counts);
ALLREDUCE(ngrams, 0, ngram_params, run_counts);
ALLREDUCE(tfidf, BENCH_DECIMALS, text_params, run_scores);
