/* The sums behind Pearson's correlation of two sets of columns, from BLAS. They are sums over rows, so ranks
 * that hold different rows can add theirs up. */
#pragma once

#include "apps/lib/collectives/exchange.h"

/* One set of columns. Its sums are of the values less `centres`, which keeps them accurate when the
 * columns lie far from zero. */
typedef struct {
    const double *const *columns;
    size_t count;

    double *centres;
    double *totals; /* `count` sums, `count` sums of squares, then `count` numbers of finite values */
    double *
        *excluded;  /* for each column of the other set, the same over the rows that it lacks, or nullptr */
    double *scales; /* 1 / sqrt of each column's sum of squared deviations; NaN if that is inaccurate */
} MomentSide;

typedef struct {
    MomentSide a, b; /* with b.columns equal to a.columns, only the pairs i <= j exist */
    size_t rows;
    bool centred;                 /* false gives plain sums of products */
    bool complete;                /* the caller does not ask about columns with gaps */
    MPI_Comm comm;                /* the ranks that hold the other rows */
    Transfers *pending_transfers; /* progressed after each tile; may be nullptr */

    double *products;   /* a's column i with b's column j at i + j * a.count */
    size_t height;      /* the most rows in one product */
    struct Tile *tiles; /* for a and for b */
} Moments;

/* Collective over moments->comm. */
void moments_compute(Moments *moments);
/* The same in three steps, between which the columns and `comm` may change. moments_start computes the
 * centres from `rows` rows, and accumulates none. moments_add is local. */
void moments_start(Moments *moments, size_t max_rows);
void moments_add(Moments *moments, size_t rows);
void moments_finish(Moments *moments);
/* False if cancellation makes *value inaccurate; use pearson_compute_two_pass then. */
bool moments_get_correlation(const Moments *moments, size_t i, size_t j, size_t min_periods, double *value);
void moments_free(Moments *moments);

/* Numerically stable, over the rows where both `x` and `y` are finite. */
double pearson_compute_two_pass(const double *x, const double *y, size_t rows, size_t min_periods);
