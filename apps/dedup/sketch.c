#include "apps/dedup/sketch.h"

#include "harness/util/huge_pages.h"

#include <float.h>
#include <math.h>

size_t sketch_choose_group_count(double threshold) {
    return threshold >= 0.92 ? MAX_GROUPS / 2 : MAX_GROUPS;
}

typedef struct {
    size_t count;
    uint8_t *by_column;
    double sizes[MAX_GROUPS];
} Groups;

/* The most frequent terms, which come first, fill a quarter of the groups, one each. */
static Groups assign_column_groups(size_t columns, size_t count) {
    Groups groups = {.count = count, .by_column = memory_allocate(columns, 1)};
    for (size_t column = 0, group = 0; column < columns; column++) {
        groups.by_column[column] = (uint8_t)group;
        groups.sizes[group]++;
        group = group + 1 < count ? group + 1 : count / 4;
    }
    return groups;
}

/* The vector is (count - mean) * scale. Every sum has terms of one sign, so its relative error is far
 * below the hundredth of a step that is added for it. */
static void sketch_row(const Matrix *matrix, const Groups *groups, const Row *row, Length *sketch) {
    double squares[MAX_GROUPS] = {}, filled[MAX_GROUPS] = {}, columns = (double)matrix->columns;
    double mean = row->offset / columns;
    double scale = row->scale * (matrix->similarity == SIMILARITY_PEARSON ? sqrt(columns) : 1);
    for (size_t i = 0; i < row->size; i++) {
        uint8_t group = groups->by_column[row->cells[i].column];
        double centred = (double)row->cells[i].count - mean;
        squares[group] += centred * centred;
        filled[group]++;
    }
    for (size_t group = 0; group < groups->count; group++) {
        double length = sqrt(squares[group] + (groups->sizes[group] - filled[group]) * mean * mean) * scale;
        sketch[group] = length > 0 ? (Length)(length * SKETCH_ONE + 1.01) : 0;
    }
}

Length *sketch_local_rows(const Matrix *matrix, size_t count) {
    int rank = exchange_get_rank(matrix->group.comm);
    size_t first = matrix->first_documents[rank], end = matrix->first_documents[rank + 1];
    Length *sketches = huge_pages_allocate((end - first) * count, sizeof *sketches);
    Groups groups = assign_column_groups(matrix->columns, count);
#pragma omp parallel for num_threads(matrix->group.threads)
    for (size_t document = first; document < end; document++)
        sketch_row(matrix, &groups, matrix->rows[document], sketches + (document - first) * count);
    free(groups.by_column);
    return sketches;
}

/* Lengths are exact as floats, and none is negative, so a sum of n products is within n * FLT_EPSILON / 2 of
 * the truth, relatively. Twice that also covers rounding the limit and the score. */
float sketch_compute_limit(double cutoff) {
    return (float)(cutoff * SKETCH_ONE * SKETCH_ONE * (1 - MAX_GROUPS * FLT_EPSILON));
}
