#include "apps/dataframe/ops/bins.h"

#include "apps/dataframe/core/sort_keys.h"

/* The right edges, rounded as NumPy's linspace rounds them. */
static Status find_edges(MPI_Comm comm, const Column *float64s, size_t bins, double *edges) {
    double bounds[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < float64s->length; i++) {
        bounds[0] = -float64s->float64s[i] > bounds[0] ? -float64s->float64s[i] : bounds[0];
        bounds[1] = float64s->float64s[i] > bounds[1] ? float64s->float64s[i] : bounds[1];
    }
    exchange_reduce(comm, bounds, 2, MPI_DOUBLE, MPI_MAX);
    double low = -bounds[0], high = bounds[1];
    if (!isfinite(high - low))
        return FAILURE(STATUS_BAD_INPUT, "bins need at least one value, and no infinity; drop those first");
    volatile double rounded = low != high ? 0 : low != 0 ? 0.001 * fabs(low) : 0.001;
    low -= rounded;
    high += rounded;
    for (size_t bin = 0; bin < bins; bin++) {
        rounded = (double)(bin + 1) * ((high - low) / (double)bins);
        edges[bin] = bin + 1 < bins ? rounded + low : high;
    }
    return STATUS_OK;
}

/* Arithmetic finds the bin, unless rounding has put the value on the other side of an edge. */
static size_t find_bin(double float64, const double *edges, size_t bins, double bins_per_unit) {
    double guess = (float64 - edges[0]) * bins_per_unit + 1;
    size_t first = guess > 0 && guess < (double)bins ? (size_t)(int64_t)guess : 0;
    if (float64 <= edges[first] && (!first || float64 > edges[first - 1]))
        return first;
    first = 0;
    for (size_t left = bins; left > 1; left -= left / 2)
        first += edges[first + left / 2 - 1] < float64 ? left / 2 : 0;
    return first;
}

Status count_in_bins(MPI_Comm comm, Column *column, const mmf_count_options *options,
                     ValueCounts *result_counts) {
    size_t bins = options->bins;
    Column *float64s = column_convert(column, MMF_FLOAT64);
    double *edges = memory_allocate(bins, sizeof *edges);
    uint64_t *counts = memory_allocate(bins, sizeof *counts);
    SortItem *order = memory_allocate(bins, sizeof *order);
    Status status = find_edges(comm, float64s, bins, edges);
    double bins_per_unit = (double)(bins - 1) / (edges[bins - 1] - edges[0]);
    for (size_t i = 0, rows = status ? 0 : float64s->length; i < rows; i++)
        counts[find_bin(float64s->float64s[i], edges, bins, bins_per_unit)] += !isnan(float64s->float64s[i]);
    exchange_reduce(comm, counts, bins, MPI_UINT64_T, MPI_SUM);
    for (size_t bin = 0; bin < bins; bin++)
        order[bin] = (SortItem){options->unsorted ? 0 : options->ascending ? counts[bin] : ~counts[bin], bin};
    sort_by_key(order, bins);
    for (size_t i = 0; i < bins; i++) {
        column_push(result_counts->values, value_from_float64(edges[order[i].value]));
        column_push(result_counts->counts, mmf_integer((int64_t)counts[order[i].value]));
    }
    column_release(float64s);
    free(edges);
    free(counts);
    free(order);
    return status;
}
