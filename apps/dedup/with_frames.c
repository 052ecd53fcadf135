/* dedup on the public dataframe library: the variant `frame`. The library chooses the top stems and scores
 * the pairs; reading, equal documents and the output file are shared with the other variants. */
#include "apps/dataframe/mpimeter_frame.h"
#include "apps/dedup/duplicates.h"
#include "apps/dedup/pair_output.h"
#include "harness/util/scope.h"

#if HAVE_STEMMER && HAVE_OPENBLAS

static void free_frame(mmf_frame **frame) {
    mmf_free(*frame);
}

/* A frame that is freed at the end of its scope. */
#define FRAME __attribute__((cleanup(free_frame))) mmf_frame

/* This rank's documents, from `first` up to `end`. */
typedef struct {
    const DedupJob *job;
    MPI_Comm comm;
    size_t first, end;
    TermTable words;
    Bags bags;
    uint64_t *unscored; /* a bitmap of the documents whose equal copies the scores may not list at 1 */
} Partition;

static void free_partition(Partition *partition) {
    terms_free(&partition->words);
    bags_free(&partition->bags);
    free(partition->unscored);
}

static Status read_documents(Partition *partition) {
    const TextJob *text = &partition->job->text;
    partition->first = corpus_find_first_document(&text->corpus, text->group.first, text->group.workers);
    partition->end = corpus_find_first_document(&text->corpus, text->group.first + 1, text->group.workers);
    AUTO_FREE DocumentRanges ranges =
        corpus_list_document_ranges(&text->corpus, partition->first, partition->end);
    AUTO(scanner_free) Scanner scanner = scanner_create(&text->corpus, text->rule, true);
    return exchange_agree_on_status(partition->comm,
                                    bags_read(&partition->bags, &scanner, &ranges, &partition->words));
}

/* Two series with a row for each distinct word of each rank. */
static Status list_words(const Partition *partition, mmf_series **words, mmf_series **counts) {
    size_t length = partition->words.count;
    AUTO_FREE mmf_value *texts = memory_allocate(length, sizeof *texts);
    AUTO_FREE int64_t *numbers = memory_allocate(length, sizeof *numbers);
    for (size_t i = 0; i < length; i++) {
        texts[i] =
            mmf_text(term_get_bytes(&partition->words.items[i]), term_get_size(&partition->words.items[i]));
        numbers[i] = (int64_t)partition->words.items[i].count;
    }
    TRY(mmf_series_new(partition->comm, mmf_string("word"), mmf_values(texts, length), nullptr, MMF_OWN_SHARE,
                       MMF_BY_ROWS, words));
    return mmf_series_new(partition->comm, mmf_string("count"), mmf_integers(numbers, length), nullptr,
                          MMF_OWN_SHARE, MMF_BY_ROWS, counts);
}

/* For mmf_apply. A stop word becomes a missing value, which is not counted. */
static const char *stem_words(const mmf_array *words, mmf_value, mmf_output *output, void *stemmer) {
    for (size_t i = 0; i < words->length; i++) {
        mmf_value word = mmf_at(words, i);
        ByteView found = stemmer_stem_word(stemmer, word.text, word.size);
        mmf_put(output, found.size ? mmf_text(found.data, found.size) : mmf_string(nullptr));
    }
    return nullptr;
}

static const char *sum_counts(const mmf_array *counts, mmf_value, mmf_output *output, void *) {
    double total = 0;
    for (size_t i = 0; i < counts->length; i++)
        total += counts->reals[i];
    mmf_put(output, mmf_real(total));
    return nullptr;
}

/* A column of counts for each document, with a row for each top stem. */
static Status build_count_table(const Partition *partition, const mmf_series *stems, const mmf_series *top,
                                mmf_frame **table) {
    size_t rows = mmf_global_shape(top).rows, documents = partition->end - partition->first;
    AUTO_FREE int64_t *row_of_word = memory_allocate(partition->words.count, sizeof *row_of_word);
    mmf_get_indexer(top, MMF_INDEX, mmf_local_column(stems, 0), row_of_word);
    AUTO_FREE double *cells = memory_allocate(documents * (rows + 1), sizeof *cells);
    AUTO_FREE mmf_entry *entries = memory_allocate(documents, sizeof *entries);
    for (size_t i = 0; i < documents; i++) {
        BagExtent bag = partition->bags.ranges.items[i];
        double *column = cells + i * (rows + 1) + 1; /* row -1 takes all other words */
        for (size_t at = bag.start; at < bag.end; at++)
            column[row_of_word[partition->bags.entries.items[at].word]] +=
                partition->bags.entries.items[at].count;
        size_t term_count = 0;
        for (size_t row = 0; row < rows; row++)
            term_count += column[row] > 0;
        bool has_enough_terms = row_has_enough_terms(term_count, rows);
        if (!has_enough_terms)
            memset(column, 0, rows * sizeof *column);
        /* A column without a zero may be constant, and then has no correlation. */
        if (!has_enough_terms || term_count == rows || partition->job->similarity != SIMILARITY_PEARSON)
            bitmap_set_bit(partition->unscored, bag.document);
        entries[i] =
            (mmf_entry){.key = mmf_integer((int64_t)bag.document), .values = mmf_reals(column, rows)};
    }
    return mmf_from_dict(partition->comm, entries, documents, MMF_COLUMNS, MMF_OWN_SHARE, MMF_BY_COLUMNS,
                         table);
}

static Status compute_weights(const Partition *partition, Stemmer *stemmer, mmf_frame **weights) {
    FRAME *words = nullptr, *counts = nullptr, *stems = nullptr, *ranking = nullptr, *head = nullptr,
          *top = nullptr;
    FRAME *table = nullptr, *totals = nullptr;
    meter_phase("stem");
    TRY(list_words(partition, &words, &counts));
    TRY(mmf_apply(words, MMF_INDEX, MMF_PIECEWISE, stem_words, stemmer, &stems));
    meter_phase("top");
    TRY(mmf_value_counts(stems, &(mmf_count_options){.weights = counts}, &ranking));
    TRY(mmf_loc(ranking, mmf_positions(0, partition->job->top), mmf_all(), &head));
    TRY(mmf_collect(head, &top));
    meter_phase("weigh");
    TRY(build_count_table(partition, stems, top, &table));
    TRY(mmf_apply(table, MMF_INDEX, MMF_REDUCE, sum_counts, nullptr, &totals));
    return mmf_div_series(table, totals, MMF_COLUMNS, weights);
}

static Status write_pairs_with_duplicates(const Partition *partition, const mmf_frame *scores,
                                          const char *path) {
    const TextJob *text = &partition->job->text;
    meter_phase("sort");
    mmf_array first = mmf_local_column(scores, 0), second = mmf_local_column(scores, 1),
              score = mmf_local_column(scores, 2);
    AUTO_FREE SortItems pairs = {};
    for (size_t row = 0; row < score.length; row++)
        PUSH(&pairs, pair_encode_item((uint64_t)mmf_at(&first, row).integer,
                                      (uint64_t)mmf_at(&second, row).integer, score.reals[row]));
    AUTO_FREE size_t *first_documents =
        memory_allocate((size_t)text->group.workers + 1, sizeof *first_documents);
    for (int rank = 0; rank <= text->group.workers; rank++)
        first_documents[rank] = corpus_find_first_document(&text->corpus, rank, text->group.workers);
    AUTO_FREE Fingerprints fingerprints =
        duplicates_hash_bags(partition->job, &partition->words, &partition->bags, partition->unscored);
    duplicates_merge_pairs(partition->comm, first_documents, &fingerprints, &pairs);
    return pairs_write_file(text, &pairs, path);
}

static Status find_pairs(Partition *partition, Stemmer *stemmer, const char *path) {
    FRAME *weights = nullptr, *pairs = nullptr;
    meter_phase("count");
    TRY(read_documents(partition));
    TRY(compute_weights(partition, stemmer, &weights));
    meter_phase("score");
    mmf_method method = partition->job->similarity == SIMILARITY_DOT ? MMF_DOT : MMF_PEARSON;
    TRY(mmf_corr_pairs(weights, method, 1, partition->job->cutoff, &pairs));
    return write_pairs_with_duplicates(partition, pairs, path);
}

static Status run_dedup(Trial *trial, uint64_t) {
    AUTO(dedup_job_close) DedupJob job = {};
    TRY(dedup_job_open(trial, &job));
    AUTO(free_partition)
    Partition partition = {.job = &job,
                           .comm = trial->comm,
                           .unscored =
                               memory_allocate(bitmap_count_words(job.text.corpus.count), sizeof(uint64_t))};
    AUTO(stemmer_free) Stemmer stemmer = stemmer_create(&job.stopwords);
    return find_pairs(&partition, &stemmer, trial->output);
}

const Benchmark dedup_frame =
    DEDUP_VARIANT("frame", "find similar documents with the dataframe library", 0, run_dedup);

#endif
