/* dedup without the dataframe library: the variants `tuned` and `serial`. */
#include "apps/dedup/duplicates.h"
#include "apps/dedup/pair_output.h"
#include "apps/dedup/vocabulary.h"
#include "harness/util/scope.h"

#include <math.h>

#if HAVE_STEMMER

/* One of each for every thread. */
typedef struct {
    TermTable *words;
    Bags *bags;
    size_t thread_count;
} ParsedDocuments;

static void free_parsed_documents(ParsedDocuments *parsed) {
    terms_free_array(parsed->words, parsed->thread_count);
    for (size_t thread = 0; thread < parsed->thread_count; thread++)
        bags_free(&parsed->bags[thread]);
    free(parsed->bags);
    *parsed = (ParsedDocuments){};
}

static Status read_partition(Scanner *scanner, const DocumentRanges *ranges, int thread, void *context) {
    const ParsedDocuments *parsed = context;
    TermTable words = {};
    Bags bags = {};
    Status status = bags_read(&bags, scanner, ranges, &words);
    parsed->words[thread] = words;
    parsed->bags[thread] = bags;
    return status;
}

static Bytes bags_to_rows(const Vocabulary *vocabulary, const TermTable *words, const Bags *bags) {
    uint32_t *columns = vocabulary_map_to_columns(vocabulary, words);
    RowBuilder builder = row_builder_create(vocabulary->columns);
    Bytes rows = {};
    VECTOR(BagEntry) top_entries = {};
    RESERVE_PAGES(&rows, bags->ranges.count * sizeof(Row) + bags->entries.count * sizeof(Cell));
    EACH (range, &bags->ranges) {
        /* Whether a word has a column is unpredictable, so those that do are picked without a branch. */
        RESERVE(&top_entries, range->end - range->start);
        BagEntry *start = top_entries.items, *end = start;
        for (const BagEntry *entry = bags->entries.items + range->start;
             entry < bags->entries.items + range->end; entry++) {
            uint32_t column = columns[entry->word];
            *end = (BagEntry){column - 1, entry->count};
            end += column != 0;
        }
        for (; start < end; start++)
            row_builder_add(&builder, start->word, start->count);
        row_builder_finish(&builder, range->document, &rows);
    }
    row_builder_free(&builder);
    free(top_entries.items);
    free(columns);
    return rows;
}

static Matrix build_matrix(const DedupJob *job, const ParsedDocuments *parsed) {
    const WorkerGroup *group = &job->text.group;
    Vocabulary vocabulary = vocabulary_select_columns(job, parsed->words);
    meter_phase("weigh");
    Bytes *runs = memory_allocate((size_t)group->threads, sizeof *runs);
    EACH_THREAD(thread, group) {
        runs[thread] = bags_to_rows(&vocabulary, &parsed->words[thread], &parsed->bags[thread]);
    }
    Matrix matrix = {.group = *group,
                     .documents = job->text.corpus.count,
                     .columns = vocabulary.columns,
                     .similarity = job->similarity};
    receive_buffer_free(&vocabulary.words);
    matrix_fill(&matrix, runs);
    free(runs);
    return matrix;
}

/* Equal documents that have a Pearson score correlate at 1, so the pair search finds them. Only the others
 * need fingerprints. Returns whether the corpus has two or more of those. Collective. */
static bool hash_unscored_documents(const DedupJob *job, const ParsedDocuments *parsed, const Matrix *matrix,
                                    Fingerprints *fingerprints) {
    const WorkerGroup *group = &job->text.group;
    int rank = exchange_get_rank(group->comm);
    size_t word_count = bitmap_count_words(matrix->documents), selected_count = 0;
    uint64_t *selected = memory_allocate(word_count, sizeof *selected);
    for (size_t document = matrix->first_documents[rank]; document < matrix->first_documents[rank + 1];
         document++)
        if (job->similarity != SIMILARITY_PEARSON || isnan(matrix->rows[document]->scale))
            bitmap_set_bit(selected, document);
    exchange_reduce(group->comm, selected, word_count, MPI_UINT64_T, MPI_BOR);
    for (size_t index = 0; index < word_count; index++)
        selected_count += (size_t)__builtin_popcountll(selected[index]);
    if (selected_count > 1) {
        EACH_THREAD(thread, group) {
            Fingerprints own =
                duplicates_hash_bags(job, &parsed->words[thread], &parsed->bags[thread], selected);
#pragma omp critical
            EACH (fingerprint, &own)
                PUSH(fingerprints, *fingerprint);
            free(own.items);
        }
    }
    free(selected);
    return selected_count > 1;
}

static Status run_dedup(Trial *trial, uint64_t) {
    AUTO(dedup_job_close) DedupJob job = {};
    TRY(dedup_job_open(trial, &job));
    size_t threads = (size_t)trial->threads;
    AUTO(free_parsed_documents)
    ParsedDocuments parsed = {memory_allocate(threads, sizeof(TermTable)),
                              memory_allocate(threads, sizeof(Bags)), threads};
    TRY(text_job_read(&job.text, read_partition, &parsed));
    Matrix matrix = build_matrix(&job, &parsed);
    Fingerprints fingerprints = {};
    bool has_unscored = hash_unscored_documents(&job, &parsed, &matrix, &fingerprints);
    free_parsed_documents(&parsed); /* before the search, to limit peak memory */
    AUTO_FREE SortItems pairs =
        pairs_find(&matrix, &(PairSearch){job.cutoff, simd_get_level(), PAIRS_MAX_CANDIDATES});
    if (has_unscored)
        duplicates_merge_pairs(trial->comm, matrix.first_documents, &fingerprints, &pairs);
    free(fingerprints.items);
    matrix_free(&matrix);
    return pairs_write_file(&job.text, &pairs, trial->output);
}

const Benchmark dedup_tuned = DEDUP_VARIANT("tuned", "find similar documents", BENCH_THREADS, run_dedup);
const Benchmark dedup_serial = DEDUP_VARIANT("serial", "find similar documents", BENCH_SERIAL, run_dedup);

#endif
