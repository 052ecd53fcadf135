#include "apps/dataframe/ops/moments.h"

#if HAVE_OPENBLAS
#include "apps/dataframe/core/simd_dispatch.h"
#include "apps/dataframe/ops/blas_memory.h"
#include "harness/util/huge_pages.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { SAMPLES = 32, MIN_ROWS = 256, TILE_VALUES = 32 << 10 };
/* A sum of squared deviations below this fraction of the sum of squares has lost too many digits. */
static const double CANCELLATION_THRESHOLD = 1e-6;

/* A run of rows of one side, centred, with zeros in the gaps. */
typedef struct Tile {
    MomentSide *side;
    size_t start, rows, height;
    double *values; /* column after column */
    double *totals; /* as in MomentSide */
    double *terms;  /* row after row, what each adds to the totals; made when the other side has gaps */
    bool has_terms;
} Tile;

static bool is_symmetric(const Moments *moments) {
    return moments->a.columns == moments->b.columns;
}

/* The mean of a sample is near enough. Keeping it within the sample's range makes it exact for a constant. */
static void find_centres(MomentSide *side, size_t rows, MPI_Comm comm) {
    size_t count = side->count, stride = rows / SAMPLES + 1;
    double *sums = memory_allocate(4 * count, sizeof *sums), *bounds = sums + 2 * count;
    for (size_t c = 0; c < count; c++) {
        bounds[c] = bounds[count + c] = -INFINITY;
        for (size_t row = 0; row < rows; row++) {
            double value = side->columns[c][row];
            if (!isfinite(value))
                continue;
            sums[c] += value;
            sums[count + c]++;
            bounds[c] = value > bounds[c] ? value : bounds[c];
            bounds[count + c] = -value > bounds[count + c] ? -value : bounds[count + c];
            row += stride - 1;
        }
    }
    exchange_reduce(comm, sums, 2 * count, MPI_DOUBLE, MPI_SUM);
    exchange_reduce(comm, bounds, 2 * count, MPI_DOUBLE, MPI_MAX);
    for (size_t c = 0; c < count; c++)
        if (sums[count + c] > 0)
            side->centres[c] = fmax(fmin(sums[c] / sums[count + c], bounds[c]), -bounds[count + c]);
    free(sums);
}

static Tile initialize_side(const Moments *moments, MomentSide *side, size_t others, size_t height) {
    side->centres = memory_allocate(side->count, sizeof(double));
    side->totals = memory_allocate(3 * side->count, sizeof(double));
    side->scales = memory_allocate(side->count, sizeof(double));
    side->excluded = memory_allocate(others, sizeof(double *));
    if (moments->centred)
        find_centres(side, moments->rows, moments->comm);
    return (Tile){.side = side,
                  .height = height,
                  .values = huge_pages_allocate(height * side->count, sizeof(double)),
                  .totals = memory_allocate(3 * side->count, sizeof(double))};
}

static void add_scaled_vector(size_t count, double factor, const double *values, double *sums) {
    cblas_daxpy((int)count, factor, values, 1, sums, 1);
}

/* The sums of a vector type stay in registers, unless it is wider than they are. */
typedef double Lanes __attribute__((vector_size(32)));
typedef int64_t LaneMask __attribute__((vector_size(32)));
enum { LANES = sizeof(Lanes) / sizeof(double) };

/* Centres `count` values, and adds them to the three totals. */
LOOP void centre_lanes(const double *from, double centre, size_t count, double *to, Lanes *totals) {
    const int64_t exponent = 0x7ff0000000000000, one = 0x3ff0000000000000;
    Lanes values = (Lanes){} + NAN;
    memcpy(&values, from, count * sizeof(double));
    LaneMask bits = (LaneMask)(values - centre), finite = ((bits & exponent) - exponent) >> 63;
    values = (Lanes)(bits & finite);
    memcpy(to, &values, count * sizeof(double));
    totals[0] += values;
    totals[1] += values * values;
    totals[2] += (Lanes)(finite & one);
}

LOOP void centre_tile_loop(Tile *tile) {
    size_t count = tile->side->count, rows = tile->rows, whole = rows / LANES * LANES;
    for (size_t c = 0; c < count; c++) {
        const double *from = tile->side->columns[c] + tile->start, centre = tile->side->centres[c];
        double *to = tile->values + c * rows;
        Lanes totals[3] = {};
        for (size_t row = 0; row < whole; row += LANES)
            centre_lanes(from + row, centre, LANES, to + row, totals);
        if (whole < rows)
            centre_lanes(from + whole, centre, rows - whole, to + whole, totals);
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++)
            tile->totals[i * count + c] = totals[i][0] + totals[i][1] + (totals[i][2] + totals[i][3]);
    }
}
AT_EVERY_WIDTH(centre_tile, (Tile * tile), (tile))

static void fill_tile(Tile *tile, size_t start, size_t rows) {
    tile->start = start;
    tile->rows = rows;
    tile->has_terms = false;
    centre_tile(tile);
    add_scaled_vector(3 * tile->side->count, 1, tile->totals, tile->side->totals);
}

static void make_terms(Tile *tile) {
    enum { STRIP = 8 };
    size_t count = tile->side->count, rows = tile->rows;
    if (!tile->terms)
        tile->terms = huge_pages_allocate(3 * count * tile->height, sizeof(double));
    for (size_t left = 0; left < count; left += STRIP)
        for (size_t row = 0; row < rows; row++)
            for (size_t c = left; c < count && c < left + STRIP; c++) {
                double value = tile->values[c * rows + row], *terms = tile->terms + 3 * count * row + c;
                terms[0] = value;
                terms[count] = value * value;
                terms[2 * count] = isfinite(tile->side->columns[c][tile->start + row]) != 0;
            }
    tile->has_terms = true;
}

/* For each column of `other`, accumulates the sums of `tile` over the rows that it lacks. The cost is linear
 * in the missing or the present values, whichever are fewer; masks in BLAS would need five more products. */
static void accumulate_excluded_sums(Tile *tile, const Tile *other) {
    size_t width = 3 * tile->side->count;
    for (size_t j = 0; j < other->side->count; j++) {
        size_t present = (size_t)other->totals[2 * other->side->count + j];
        if (present == tile->rows)
            continue;
        if (!tile->has_terms)
            make_terms(tile);
        if (!tile->side->excluded[j])
            tile->side->excluded[j] = memory_allocate(width, sizeof(double));
        bool sparse = 2 * present < tile->rows;
        if (sparse)
            add_scaled_vector(width, 1, tile->totals, tile->side->excluded[j]);
        const double *values = other->side->columns[j] + tile->start;
        for (size_t row = 0; row < tile->rows; row++)
            if ((isfinite(values[row]) != 0) == sparse)
                add_scaled_vector(width, sparse ? -1 : 1, tile->terms + width * row, tile->side->excluded[j]);
    }
}

static void finish_side(const Moments *moments, MomentSide *side, size_t others) {
    size_t count = side->count;
    uint8_t *has_missing = memory_allocate(others, 1);
    for (size_t j = 0; j < others; j++)
        has_missing[j] = side->excluded[j] != nullptr;
    exchange_reduce(moments->comm, has_missing, others, MPI_UINT8_T, MPI_BOR);
    for (size_t j = 0; j < others; j++)
        if (has_missing[j]) {
            side->excluded[j] =
                side->excluded[j] ? side->excluded[j] : memory_allocate(3 * count, sizeof(double));
            exchange_reduce(moments->comm, side->excluded[j], 3 * count, MPI_DOUBLE, MPI_SUM);
        }
    exchange_reduce(moments->comm, side->totals, 3 * count, MPI_DOUBLE, MPI_SUM);
    for (size_t c = 0; c < count; c++) {
        double sum = side->totals[c], squares = side->totals[count + c];
        double scatter = squares - sum * sum / side->totals[2 * count + c];
        side->scales[c] = scatter > CANCELLATION_THRESHOLD * squares ? 1 / sqrt(scatter) : NAN;
    }
    free(has_missing);
}

/* OpenBLAS maps its workspace in the first product. */
static void reserve_blas_workspace(void) {
    static bool checked;
    if (checked)
        return;
    blas_require_workspace();
    /* Small general products skip the workspace, but this one takes it, and it is kept. */
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, 1, 1, 1, &(double){}, 1, 0, &(double){}, 1);
    checked = true;
}

static void multiply_tiles(Moments *moments, const Tile *a, const Tile *b) {
    int rows = (int)a->rows, height = (int)moments->a.count, width = (int)moments->b.count;
    reserve_blas_workspace();
    if (is_symmetric(moments))
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, height, rows, 1, a->values, rows, 1,
                    moments->products, height);
    else
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, height, width, rows, 1, a->values, rows,
                    b->values, rows, 1, moments->products, height);
}

void moments_start(Moments *moments, size_t max_rows) {
    size_t column_count = moments->b.count, row_count = moments->a.count,
           max_count = column_count > row_count ? column_count : row_count;
    size_t height = max_count > TILE_VALUES / MIN_ROWS ? MIN_ROWS : TILE_VALUES / max_count;
    moments->height = height < max_rows ? height : max_rows;
    moments->tiles = memory_allocate(2, sizeof(Tile));
    moments->tiles[0] = initialize_side(moments, &moments->a, column_count, moments->height);
    if (!is_symmetric(moments))
        moments->tiles[1] = initialize_side(moments, &moments->b, row_count, moments->height);
    moments->products = memory_allocate(row_count * column_count, sizeof(double));
}

void moments_add(Moments *moments, size_t rows) {
    bool both = !is_symmetric(moments);
    Tile *a = moments->tiles, *b = a + both;
    int threads = openblas_get_num_threads();
    openblas_set_num_threads(1); /* The ranks are the parallelism. */
    for (size_t start = 0; start < rows; start += a->rows) {
        fill_tile(a, start, rows - start < moments->height ? rows - start : moments->height);
        if (both)
            fill_tile(b, start, a->rows);
        multiply_tiles(moments, a, b);
        if (!moments->complete)
            accumulate_excluded_sums(a, b);
        if (!moments->complete && both)
            accumulate_excluded_sums(b, a);
        if (moments->pending_transfers)
            transfers_poll_requests(moments->pending_transfers);
    }
    openblas_set_num_threads(threads);
}

void moments_finish(Moments *moments) {
    size_t column_count = moments->b.count, row_count = moments->a.count;
    exchange_reduce(moments->comm, moments->products, row_count * column_count, MPI_DOUBLE, MPI_SUM);
    finish_side(moments, &moments->a, column_count);
    if (is_symmetric(moments))
        moments->b = moments->a;
    else
        finish_side(moments, &moments->b, row_count);
}

void moments_compute(Moments *moments) {
    moments_start(moments, moments->rows);
    moments_add(moments, moments->rows);
    moments_finish(moments);
}

static double clamp_correlation(double value) {
    return value > 1 ? 1 : value < -1 ? -1 : value;
}

/* Moment `moment_index` of column `c`, over the rows that column `other` of the other side also has. */
static double get_pairwise_total(const MomentSide *side, size_t moment_index, size_t c, size_t other) {
    size_t index = moment_index * side->count + c;
    return side->totals[index] - (side->excluded[other] ? side->excluded[other][index] : 0);
}

bool moments_get_correlation(const Moments *moments, size_t i, size_t j, size_t min_periods, double *value) {
    const MomentSide *a = &moments->a, *b = &moments->b;
    double rows = get_pairwise_total(a, 2, i, j), product = moments->products[i + j * a->count];
    *value = rows < (double)min_periods || moments->centred ? NAN : product;
    if (!moments->centred || rows < (double)min_periods || rows < 2)
        return true;
    double sum_a = get_pairwise_total(a, 0, i, j), sum_b = get_pairwise_total(b, 0, j, i),
           scale = a->scales[i] * b->scales[j];
    if (a->excluded[j] || b->excluded[i] || isnan(scale)) {
        double squares_a = a->totals[a->count + i], squares_b = b->totals[b->count + j];
        if (squares_a == 0 || squares_b == 0)
            return true;
        double scatter_a = get_pairwise_total(a, 1, i, j) - sum_a * sum_a / rows;
        double scatter_b = get_pairwise_total(b, 1, j, i) - sum_b * sum_b / rows;
        if (!(scatter_a > CANCELLATION_THRESHOLD * squares_a &&
              scatter_b > CANCELLATION_THRESHOLD * squares_b))
            return false;
        scale = 1 / (sqrt(scatter_a) * sqrt(scatter_b));
    }
    *value =
        is_symmetric(moments) && i == j ? 1 : clamp_correlation((product - sum_a * sum_b / rows) * scale);
    return true;
}

static void free_side(Tile *tile, size_t others) {
    MomentSide *side = tile->side;
    free(tile->values);
    free(tile->totals);
    free(tile->terms);
    for (size_t j = 0; j < others; j++)
        free(side->excluded[j]);
    free(side->excluded);
    free(side->centres);
    free(side->totals);
    free(side->scales);
}

void moments_free(Moments *moments) {
    free_side(moments->tiles, moments->b.count);
    if (!is_symmetric(moments))
        free_side(moments->tiles + 1, moments->a.count);
    free(moments->tiles);
    free(moments->products);
}

double pearson_compute_two_pass(const double *x, const double *y, size_t rows, size_t min_periods) {
    size_t first = 0, count = 0;
    while (first < rows && !(isfinite(x[first]) && isfinite(y[first])))
        first++;
    double mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = first; i < rows; i++)
        if (isfinite(x[i]) && isfinite(y[i])) {
            mean_x += x[i] - x[first];
            mean_y += y[i] - y[first];
            count++;
        }
    if (!count || count < min_periods)
        return NAN;
    mean_x /= (double)count;
    mean_y /= (double)count;
    for (size_t i = first; i < rows; i++)
        if (isfinite(x[i]) && isfinite(y[i])) {
            double dx = x[i] - x[first] - mean_x, dy = y[i] - y[first] - mean_y;
            xx += dx * dx;
            yy += dy * dy;
            xy += dx * dy;
        }
    return xx > 0 && yy > 0 ? clamp_correlation(xy / (sqrt(xx) * sqrt(yy))) : NAN;
}
#endif
