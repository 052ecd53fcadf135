/* A worker keeps the rows of the documents that it read whole. The rows of documents that were split
 * between workers go through a distributed sort, which merges and balances them. A term's document frequency
 * is then its row count. */
#include "apps/lib/hashing/global_counts.h"
#include "apps/lib/io/output.h"
#include "apps/text/job.h"
#include "apps/tfidf/scores.h"
#include "harness/util/scope.h"

/* The sort key of a split document's row is the document's index, big-endian, followed by the term. */
typedef uint32_t DocumentKey;

typedef struct {
    VECTOR(ScoreRow) all;
    size_t whole_document_row_count; /* these come first */
} Rows;

/* One of each for every thread. A term's count is the number of its rows. */
typedef struct {
    Rows *rows;
    TermTable *tables;
    KeyCountRun *split_documents;
} Scoring;

static Status count_split_document(Scanner *scanner, DocumentRange range, KeyCountRun *run) {
    AUTO(terms_free) TermTable table = {};
    TRY(scanner_read_terms(scanner, range, &table, nullptr, nullptr));
    terms_seal(&table);
    DocumentKey key = __builtin_bswap32((DocumentKey)range.document);
    terms_extend_run(&table, (ByteView){&key, sizeof key}, run);
    return STATUS_OK;
}

/* Sorts while the document's terms are still in the cache. */
static void add_whole_document(size_t document, const Bag *bag, SortItems *order, TermTable *table,
                               Rows *rows) {
    size_t count = bag->ids.count;
    RESERVE_PAGES(order, 2 * count);
    terms_sort_ids(table, bag->ids.items, count, order->items);
    RESERVE_PAGES(&rows->all, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t id = (uint32_t)order->items[i].value;
        rows->all.items[rows->all.count++] = (ScoreRow){(uint32_t)document, id, bag->counts.items[id]};
        table->items[id].count -= bag->counts.items[id] - 1;
    }
    rows->whole_document_row_count = rows->all.count;
}

static Status count_partition(Scanner *scanner, const DocumentRanges *ranges, int thread, void *context) {
    const Scoring *scoring = context;
    TermTable table = {};
    Rows rows = {};
    KeyCountRun split_documents = {};
    AUTO(bag_free) Bag bag = {};
    AUTO_FREE SortItems order = {};
    Status status = STATUS_OK;
    for (size_t i = 0; i < ranges->count && !status; i++) {
        DocumentRange range = ranges->items[i];
        if (range.end - range.start < scanner->corpus->items[range.document].size) {
            status = count_split_document(scanner, range, &split_documents);
            continue;
        }
        status = scanner_read_bag(scanner, range, &table, &bag);
        if (!status)
            add_whole_document(range.document, &bag, &order, &table, &rows);
    }

    scoring->tables[thread] = table;
    scoring->rows[thread] = rows;
    scoring->split_documents[thread] = split_documents;
    return status;
}

static void add_split_document_rows(const ShuffleResult *shuffled, int thread, TermTable *table, Rows *rows) {
    Merge merge = merge_begin(shuffled, thread);
    KeyCount batch[TERM_BATCH];
    Term terms[TERM_BATCH];
    uint32_t ids[TERM_BATCH];
    for (size_t count; (count = merge_read_next(&merge, batch, TERM_BATCH));) {
        for (size_t i = 0; i < count; i++)
            term_init_view(&terms[i], batch[i].key + sizeof(DocumentKey), batch[i].size - sizeof(DocumentKey),
                           1);
        terms_add_batch(table, terms, count, ids);
        RESERVE_PAGES(&rows->all, count);
        for (size_t i = 0; i < count; i++)
            rows->all.items[rows->all.count++] =
                (ScoreRow){(uint32_t)(sort_encode_prefix(batch[i].key, 8) >> 32), ids[i], batch[i].count};
    }
    merge_end(&merge);
}

typedef VECTOR(Piece) Pieces;

/* A worker's whole documents are consecutive, and form one piece of the file. Each split document forms
 * another. */
static Pieces format_pieces(const Corpus *corpus, const Rows *rows, const TermTable *table) {
    Pieces pieces = {};
    const ScoreRow *all = rows->all.items;
    for (size_t first = 0, end = rows->whole_document_row_count; first < rows->all.count; first = end) {
        while (first >= rows->whole_document_row_count && end < rows->all.count &&
               all[end].document == all[first].document)
            end++;
        PUSH(&pieces, {all[first].document, scores_format_rows(corpus, all + first, end - first, table)});
    }
    return pieces;
}

static Status write_scores(const TextJob *job, const Scoring *scoring, const char *path) {
    const WorkerGroup *group = &job->group;
    meter_phase("sort");
    ShuffleResult shuffled = sample_sort_shuffle(group, scoring->split_documents);
    EACH_THREAD(thread, group) {
        TermTable table = scoring->tables[thread]; /* neighbours in an array would share a cache line */
        Rows rows = scoring->rows[thread];
        add_split_document_rows(&shuffled, thread, &table, &rows);
        terms_seal(&table);
        scoring->tables[thread] = table;
        scoring->rows[thread] = rows;
    }
    shuffle_result_free(&shuffled);
    meter_phase("shuffle");
    counts_sum_globally(group, scoring->tables);
    meter_phase("write");
    Pieces *formatted = memory_allocate((size_t)group->threads, sizeof *formatted), pieces = {};
    EACH_THREAD(thread, group) {
        formatted[thread] = format_pieces(&job->corpus, &scoring->rows[thread], &scoring->tables[thread]);
        terms_free(&scoring->tables[thread]); /* the file's pages can then reuse its memory */
    }
    for (int thread = 0; thread < group->threads; thread++) {
        EACH (piece, &formatted[thread])
            PUSH(&pieces, *piece);
        free(formatted[thread].items);
    }
    free(formatted);
    return output_write_pieces(group->comm, path, pieces.items, pieces.count);
}

static Status run_tfidf(Trial *trial, uint64_t) {
    AUTO(text_job_close) TextJob job = {};
    TRY(text_job_open(trial, TOKENS_SKLEARN, &job));
    size_t threads = (size_t)trial->threads;
    Scoring scoring = {memory_allocate(threads, sizeof(Rows)), memory_allocate(threads, sizeof(TermTable)),
                       memory_allocate(threads, sizeof(KeyCountRun))};
    Status status = text_job_read(&job, count_partition, &scoring);
    if (!status)
        status = write_scores(&job, &scoring, trial->output);
    for (size_t thread = 0; thread < threads; thread++) {
        free(scoring.rows[thread].all.items);
        terms_free(&scoring.tables[thread]);
        key_count_run_free(&scoring.split_documents[thread]);
    }
    free(scoring.rows);
    free(scoring.tables);
    free(scoring.split_documents);

    return status;
}

TEXT_KERNEL(tfidf, "score each document's terms by TF-IDF", BENCH_DECIMALS, text_params, run_tfidf);
