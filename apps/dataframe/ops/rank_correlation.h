/* Rank correlations of one pair of columns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Replaces finite values with their ranks from 1, ties sharing the mean, and other values with NaN. */
void ranks_assign_in_place(double *values, size_t rows);

/* Scratch memory for columns of `rows` values. */
typedef struct {
    size_t rows;
    size_t *counts;
    double *ranks;
} RankWorkspace;

RankWorkspace rank_workspace_create(size_t rows);
void rank_workspace_free(RankWorkspace *workspace);

/* Both take ranked columns, and use the rows that both have. */
double spearman_compute_pairwise(RankWorkspace *workspace, const double *x, const double *y,
                                 size_t min_periods);
double kendall_compute_tau_b(RankWorkspace *workspace, const double *x, const double *y, size_t min_periods);
