#include "apps/dataframe/ops/rank_correlation.h"

#include "apps/dataframe/core/sort_keys.h"

void ranks_assign_in_place(double *values, size_t rows) {
    SortItem *order = memory_reallocate(nullptr, rows, sizeof *order);
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (isfinite(values[i]))
            order[count++] = (SortItem){float64_to_key(values[i]), i};
        values[i] = NAN;
    }
    sort_by_key(order, count);
    for (size_t start = 0, end = 0; start < count;) {
        while (end < count && order[end].key == order[start].key)
            end++;
        for (double rank = (double)(start + end + 1) / 2; start < end; start++)
            values[order[start].value] = rank;
    }
    free(order);
}

RankWorkspace rank_workspace_create(size_t rows) {
    return (RankWorkspace){rows, memory_allocate(4 * (rows + 2), sizeof(size_t)),
                           memory_allocate(2 * (rows + 2), sizeof(double))};
}

void rank_workspace_free(RankWorkspace *workspace) {
    free(workspace->counts);
    free(workspace->ranks);
}

/* A rank's whole part is as good as the rank for ordering, since it lies within its group of ties. Counts
 * how often each occurs on either side, and returns the number of rows. */
static size_t count_ranks(RankWorkspace *workspace, const double *x, const double *y) {
    size_t size = workspace->rows + 2, count = 0;
    memset(workspace->counts, 0, 2 * size * sizeof(size_t));
    for (size_t i = 0; i < workspace->rows; i++)
        if (!isunordered(x[i], y[i])) {
            workspace->counts[(int64_t)x[i]]++;
            workspace->counts[size + (size_t)(int64_t)y[i]]++;
            count++;
        }
    return count;
}

/* Reranks the shared rows, centred on their mean, and returns the sum of squares. */
static double recompute_ranks(const size_t *counts, size_t size, size_t total, double *ranks) {
    double below = -(double)total / 2, squares = 0;
    for (size_t i = 0; i < size; i++) {
        double count = (double)(int64_t)counts[i];
        ranks[i] = below + count / 2;
        squares += count * ranks[i] * ranks[i];
        below += count;
    }
    return squares;
}

double spearman_compute_pairwise(RankWorkspace *workspace, const double *x, const double *y,
                                 size_t min_periods) {
    size_t size = workspace->rows + 2, count = count_ranks(workspace, x, y);
    double *ranks_x = workspace->ranks, *ranks_y = workspace->ranks + size, products = 0;
    double squares = recompute_ranks(workspace->counts, size, count, ranks_x);
    squares *= recompute_ranks(workspace->counts + size, size, count, ranks_y);
    for (size_t i = 0; i < workspace->rows; i++)
        if (!isunordered(x[i], y[i]))
            products += ranks_x[(int64_t)x[i]] * ranks_y[(int64_t)y[i]];
    return count >= min_periods && squares > 0 ? products / sqrt(squares) : NAN;
}

/* Turns counts into where each group starts, and returns the number of pairs that are not tied. */
static double count_untied_pairs(size_t *counts, size_t size) {
    double pairs = 0;
    for (size_t i = 0, below = 0; i < size; i++) {
        size_t count = counts[i];
        pairs += (double)(int64_t)count * (double)(int64_t)below;
        counts[i] = below;
        below += count;
    }
    return pairs;
}

/* Iterates in order of x, and counts the earlier rows with a lower y in a Fenwick tree. */
double kendall_compute_tau_b(RankWorkspace *workspace, const double *x, const double *y, size_t min_periods) {
    size_t size = workspace->rows + 2, count = count_ranks(workspace, x, y);
    size_t *ends = workspace->counts, *equal = ends + size, *tree = equal + size, *by_x = tree + size;
    double pairs = count_untied_pairs(ends, size) * count_untied_pairs(equal, size);
    if (count < min_periods || pairs == 0)
        return NAN;
    for (size_t i = 0; i < workspace->rows; i++)
        if (!isunordered(x[i], y[i]))
            by_x[ends[(int64_t)x[i]]++] = (size_t)(int64_t)y[i];
    memset(equal, 0, 2 * size * sizeof(size_t));
    int64_t balance = 0;
    for (size_t group = 0, start = 0; start < count; start = ends[group++]) {
        for (size_t i = start; i < ends[group]; i++) {
            size_t below = 0;
            for (size_t node = by_x[i] - 1; node; node &= node - 1)
                below += tree[node];
            balance += (int64_t)(2 * below + equal[by_x[i]]) - (int64_t)start;
        }
        for (size_t i = start; i < ends[group]; i++) {
            equal[by_x[i]]++;
            for (size_t node = by_x[i]; node < size; node += node & -node)
                tree[node]++;
        }
    }
    return (double)balance / sqrt(pairs);
}
