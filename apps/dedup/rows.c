#include "apps/dedup/rows.h"

#include "apps/lib/collectives/sparse_exchange.h"
#include "harness/util/huge_pages.h"

#include <math.h>
#include <string.h>

RowBuilder row_builder_create(size_t columns) {
    uint32_t *list = memory_allocate(columns + 1, sizeof *list);
    return (RowBuilder){memory_allocate(columns, sizeof(uint64_t)), list, list};
}

void row_builder_free(RowBuilder *builder) {
    free(builder->counts);
    free(builder->columns);
}

void row_builder_finish(RowBuilder *builder, size_t document, Bytes *rows) {
    Row header = {.document = (uint32_t)document, .size = (uint32_t)(builder->next - builder->columns)};
    RESERVE_PAGES(rows, row_get_size(&header));
    Row *row = memcpy(rows->items + rows->count, &header, sizeof header);
    for (size_t i = 0; i < header.size; i++) {
        uint32_t column = builder->columns[i];
        row->cells[i] = (Cell){column, builder->counts[column]};
        builder->counts[column] = 0;
    }
    rows->count += row_get_size(row);
    builder->next = builder->columns;
}

/* Correlation is shift-invariant. Shifting the minimum to zero avoids cancellation in the variance. */
static void subtract_minimum(Row *row) {
    uint64_t minimum = UINT64_MAX;
    for (size_t i = 0; i < row->size; i++)
        minimum = row->cells[i].count < minimum ? row->cells[i].count : minimum;
    for (size_t i = 0; i < row->size; i++)
        row->cells[i].count -= minimum;
}

/* The sums are exact, so they do not depend on how the document was cut. */
static void compute_row_scale(const Matrix *matrix, Row *row) {
    bool pearson = matrix->similarity == SIMILARITY_PEARSON;
    if (pearson && row->size == matrix->columns)
        subtract_minimum(row);
    unsigned __int128 sum = 0, squares = 0;
    for (size_t i = 0; i < row->size; i++) {
        uint64_t count = row->cells[i].count;
        sum += count;
        squares += (unsigned __int128)count * count;
    }
    double length = pearson ? sqrt((double)(matrix->columns * squares - sum * sum)) : (double)sum;
    row->offset = pearson ? (double)sum : 0;
    row->scale = length > 0 && row_has_enough_terms(row->size, matrix->columns) ? 1 / length : NAN;
}

int rows_find_owner(const size_t *first_documents, int rank_count, size_t document) {
    int owner = 0;
    for (int left = rank_count; left > 1; left -= left / 2)
        owner += first_documents[owner + left / 2] <= document ? left / 2 : 0;
    return owner;
}

int matrix_find_owner(const Matrix *matrix, size_t document) {
    return rows_find_owner(matrix->first_documents, matrix->group.workers / matrix->group.threads, document);
}

static Bytes join_runs(Bytes *runs, int threads) {
    Bytes all = runs[0];
    for (int thread = 1; thread < threads; thread++) {
        RESERVE_PAGES(&all, runs[thread].count);
        bytes_append(&all, runs[thread].items, runs[thread].count);
        free(runs[thread].items);
    }
    return all;
}

/* The documents that a rank has rows for, packed for exchange_gather_uint64. */
typedef union {
    struct {
        uint32_t first, end; /* both 0 if it has none */
    };
    uint64_t number;
} DocumentInterval;

static DocumentInterval *gather_intervals(MPI_Comm comm, const Bytes *read) {
    DocumentInterval local = {};
    for (size_t at = 0; at < read->count; at += row_get_size((const Row *)(read->items + at))) {
        uint32_t document = ((const Row *)(read->items + at))->document;
        local = (DocumentInterval){{at ? local.first : document, document + 1}};
    }
    return (DocumentInterval *)exchange_gather_uint64(comm, local.number);
}

/* Documents stay on the rank that read them, unless a rank's count exceeds the mean by three standard
 * deviations. */
static size_t *choose_owners(const DocumentInterval *intervals, size_t ranks, size_t documents) {
    size_t *first_documents = memory_allocate(ranks + 1, sizeof *first_documents);
    double mean = (double)documents / (double)ranks, max_count = mean + 3 * sqrt(mean);
    bool even = true;
    first_documents[ranks] = documents;
    for (size_t rank = ranks; rank--;) {
        if (rank)
            first_documents[rank] = intervals[rank].end ? intervals[rank].first : first_documents[rank + 1];
        even &= (double)(first_documents[rank + 1] - first_documents[rank]) <= max_count;
    }
    for (size_t rank = 0; !even && rank < ranks; rank++)
        first_documents[rank] = partition_get_start(documents, rank, ranks);
    return first_documents;
}

static bool has_rows_for_owner(const Matrix *matrix, DocumentInterval interval, int owner) {
    size_t first = matrix->first_documents[owner], end = matrix->first_documents[owner + 1];
    return first < end && interval.first < end && first < interval.end;
}

/* Returns what other ranks sent. `kept` is what needed no sending. */
static ReceiveBuffer send_to_owners(Matrix *matrix, const Bytes *read, ByteView *kept) {
    Neighborhood neighborhood = {.comm = matrix->group.comm};
    int own_rank = exchange_get_rank(neighborhood.comm), ranks = exchange_get_size(neighborhood.comm);
    DocumentInterval *intervals = gather_intervals(neighborhood.comm, read);
    matrix->first_documents = choose_owners(intervals, (size_t)ranks, matrix->documents);
    for (int rank = 0; rank < ranks; rank++)
        if (rank != own_rank && (has_rows_for_owner(matrix, intervals[own_rank], rank) ||
                                 has_rows_for_owner(matrix, intervals[rank], own_rank)))
            PUSH(&neighborhood.ranks, rank);
    free(intervals);

    ByteView *to_rank = memory_allocate((size_t)ranks, sizeof *to_rank);
    for (size_t at = 0; at < read->count;) {
        const Row *row = (const Row *)(read->items + at);
        ByteView *buffer = &to_rank[matrix_find_owner(matrix, row->document)];
        *buffer = (ByteView){buffer->data ? buffer->data : row, buffer->size + row_get_size(row)};
        at += row_get_size(row);
    }
    ReceiveBuffer received = neighborhood_shuffle(&neighborhood, to_rank);
    *kept = to_rank[own_rank];
    free(neighborhood.ranks.items);
    free(to_rank);
    return received;
}

static void add_row(RowBuilder *builder, const Row *row) {
    for (size_t i = 0; i < row->size; i++)
        row_builder_add(builder, row->cells[i].column, row->cells[i].count);
}

static void replace_with_sum(Matrix *matrix, RowBuilder *builder, const Row *row) {
    add_row(builder, matrix->rows[row->document]);
    add_row(builder, row);
    Bytes sum = {};
    row_builder_finish(builder, row->document, &sum);
    PUSH(&matrix->buffers, sum.items);
    matrix->rows[row->document] = (const Row *)sum.items;
}

static void register_rows(Matrix *matrix, RowBuilder *builder, ByteView buffer) {
    for (const Row *row = buffer.data; buffer.size;
         buffer.size -= row_get_size(row), row = row_get_next(row)) {
        if (matrix->rows[row->document])
            replace_with_sum(matrix, builder, row);
        else
            matrix->rows[row->document] = row;
    }
}

void matrix_fill(Matrix *matrix, Bytes *runs) {
    MPI_Comm comm = matrix->group.comm;
    Bytes read = join_runs(runs, matrix->group.threads);
    ByteView kept;
    ReceiveBuffer received = send_to_owners(matrix, &read, &kept);
    matrix->rows = memory_allocate(matrix->documents, sizeof(const Row *));
    RowBuilder builder = row_builder_create(matrix->columns);
    register_rows(matrix, &builder, kept);
    register_rows(matrix, &builder, (ByteView){received.data, received.starts[exchange_get_size(comm)]});
    row_builder_free(&builder);
    PUSH(&matrix->buffers, read.items);
    PUSH(&matrix->buffers, received.data);
    free(received.starts);

    static const Row empty = {.scale = NAN};
    size_t first = matrix->first_documents[exchange_get_rank(comm)],
           end = matrix->first_documents[exchange_get_rank(comm) + 1];
#pragma omp parallel for num_threads(matrix->group.threads)
    for (size_t document = first; document < end; document++) {
        if (matrix->rows[document])
            compute_row_scale(matrix, (Row *)matrix->rows[document]);
        else
            matrix->rows[document] = &empty;
    }
}

void matrix_free(Matrix *matrix) {
    EACH (buffer, &matrix->buffers)
        free(*buffer);
    free(matrix->buffers.items);
    free(matrix->rows);
    free(matrix->first_documents);
}
