/* Documents as sparse vectors of counts, in the form in which they are stored, sent and scored. */
#pragma once

#include "apps/lib/collectives/worker_group.h"
#include "harness/util/memory.h"

typedef enum {
    SIMILARITY_PEARSON,
    SIMILARITY_DOT, /* of the counts, each divided by its document's total */
} Similarity;

enum { MAX_COLUMNS = 1000000 };

/* Unrelated documents that share one or two top terms correlate perfectly, so a row with fewer distinct
 * terms than this has no score. dedup_twin.py has the same constant. */
enum { MIN_TOP_TERM_COUNT = 5 };

static inline bool row_has_enough_terms(size_t term_count, size_t column_count) {
    return term_count >= MIN_TOP_TERM_COUNT || term_count == column_count;
}

typedef struct {
    uint64_t column : 24, count : 40;
} Cell;

/* Rows lie contiguously in Bytes. */
typedef struct {
    uint32_t document, size;
    /* A score is (factor * sum of products - both offsets' product) * both scales' product, where the factor
     * is the number of columns for Pearson and 1 for dot. The scale is NAN if the row has no score. */
    double offset, scale;
    Cell cells[];
} Row;

static inline size_t row_get_size(const Row *row) {
    return sizeof *row + row->size * sizeof(Cell);
}

static inline const Row *row_get_next(const Row *row) {
    return (const Row *)(row->cells + row->size);
}

/* Sums counts by column. Start from row_builder_create. */
typedef struct {
    uint64_t *counts;
    uint32_t *columns, *next;
} RowBuilder;

RowBuilder row_builder_create(size_t columns);
void row_builder_free(RowBuilder *builder);

/* `count` is not 0. */
static inline void row_builder_add(RowBuilder *builder, uint32_t column, uint64_t count) {
    *builder->next = column;
    builder->next += !builder->counts[column];
    builder->counts[column] += count;
}

/* Appends the sums to `rows`, and starts again. */
void row_builder_finish(RowBuilder *builder, size_t document, Bytes *rows);

/* The rows of all documents. Each rank owns a nearly even run of them. */
typedef struct {
    WorkerGroup group;
    size_t documents, columns;
    Similarity similarity;

    size_t
        *first_documents; /* rank r owns the documents from first_documents[r] up to first_documents[r + 1] */
    const Row **rows;     /* by document; nullptr unless it is owned or has been fetched */
    VECTOR(char *) buffers;
} Matrix;

/* The rank r for which first_documents[r] <= document < first_documents[r + 1]. */
int rows_find_owner(const size_t *first_documents, int rank_count, size_t document);
int matrix_find_owner(const Matrix *matrix, size_t document);

/* Collective, on a matrix with its first four fields set. Takes ownership of one run of rows from each
 * thread. The workers' runs follow each other in the documents' order, and a document's rows, if any, add
 * up. */
void matrix_fill(Matrix *matrix, Bytes *runs);
void matrix_free(Matrix *matrix);
