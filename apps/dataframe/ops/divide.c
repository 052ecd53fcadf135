#include "apps/dataframe/core/cells_x86.h"
#include "apps/dataframe/core/labels.h"
#include "apps/dataframe/core/selection.h"
#include "apps/dataframe/core/simd_dispatch.h"

static Status require_numbers(const mmf_frame *frame) {
    for (size_t c = 0; c < frame->column_count; c++)
        if (!type_is_numeric(frame->columns[c]->type))
            return FAILURE(STATUS_BAD_INPUT, "div needs numbers, and column %s holds text; drop it first",
                           value_describe(column_get_value(frame->labels, c)).text);
    return STATUS_OK;
}

/* What one column is divided by: another, or if that is nullptr a number. */
typedef struct {
    Column *column;
    double number;
} Divisor;

/* A run of a series stays in the cache while every column is divided by it. */
enum { CHUNK = 1024, CACHED_ROWS = 32 * CHUNK, UNCACHED_ROWS = 256 * CHUNK };

/* `count` values from `start` as doubles, converted into `buffer` if necessary. */
static const double *get_float64_values(const Column *column, size_t start, size_t count, double *buffer) {
    if (column->type == MMF_FLOAT64)
        return column->float64s + start;
    for (size_t i = 0; i < count; i++)
        buffer[i] = (double)column->integers[start + i];
    return buffer;
}

/* A `fill` of NaN changes nothing. */
LOOP void divide_run_loop(double *out, const double *dividends, const double *divisors, size_t count,
                          double fill) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double x = dividends[i], y = divisors[i], replacement = isnan(y) ? y : fill;
        out[i] = (isnan(x) ? replacement : x) / (isnan(y) ? fill : y);
    }
}
AT_EVERY_WIDTH(divide_run,
               (double *out, const double *dividends, const double *divisors, size_t count, double fill),
               (out, dividends, divisors, count, fill))

static void divide_rows(Column *result, const Column *dividend, Divisor divisor, IndexRange rows,
                        const double *fill_value) {
    double dividend_buffer[CHUNK], divisor_buffer[CHUNK];
    for (size_t i = 0; !divisor.column && i < CHUNK && i < rows.end - rows.start; i++)
        divisor_buffer[i] = divisor.number;
    for (size_t start = rows.start; start < rows.end; start += CHUNK) {
        size_t count = rows.end - start < CHUNK ? rows.end - start : CHUNK;
        const double *dividends = get_float64_values(dividend, start, count, dividend_buffer);
        const double *divisors = divisor.column
                                     ? get_float64_values(divisor.column, start, count, divisor_buffer)
                                     : divisor_buffer;
        double *out = result->float64s + start, fill = fill_value ? *fill_value : NAN;
        size_t done = 0;
#ifdef __x86_64__
        if (dividend->length >= UNCACHED_ROWS && simd_get_level() >= SIMD_AVX512)
            done = cells_divide_avx512(out, dividends, divisors, count, fill);
#endif
        if (done < count)
            divide_run(out + done, dividends + done, divisors + done, count - done, fill);
    }
#ifdef __x86_64__
    cells_fence_stores();
#endif
    result->length = rows.end;
}

/* Frees `divisors`, which has one entry for each column. */
static mmf_frame *divide_frame(const mmf_frame *frame, Divisor *divisors, const double *fill_value) {
    mmf_frame *result = frame_create_like(frame);
    for (size_t c = 0; c < frame->column_count; c++)
        frame_create_column(result, c, MMF_FLOAT64);
    columns_reserve(result->columns, result->column_count, frame_count_local_rows(frame));
    for (size_t start = 0, rows = frame_count_local_rows(frame); start < rows; start += CACHED_ROWS)
        for (size_t c = 0; c < frame->column_count; c++)
            if (frame_has_column(frame, c, frame->rank))
                divide_rows(result->columns[c], frame->columns[c], divisors[c],
                            (IndexRange){start, rows - start < CACHED_ROWS ? rows : start + CACHED_ROWS},
                            fill_value);
    free(divisors);
    return result;
}

static void align_rows(mmf_frame **a, mmf_frame **b) {
    if (frames_have_equal_index(*a, *b))
        return;
    Join join = labels_join(frame_get_global_index(*a), frame_get_global_index(*b));
    frame_replace(a, frame_gather_rows(*a, &join.left, join.labels));
    frame_replace(b, frame_gather_rows(*b, &join.right, join.labels));
    join_free(&join);
}

/* Aligns the columns of `a` with the rows or the columns of `b`, which is replicated in the first case. */
static void align_columns(mmf_frame **a, mmf_frame **b, mmf_axis axis) {
    Column *labels = axis == MMF_INDEX ? (*b)->index : (*b)->labels;
    if (labels_are_equal((*a)->labels, labels))
        return;
    Join join = labels_join((*a)->labels, labels);
    frame_replace(a, frame_select_columns(*a, &join.left, join.labels));
    frame_replace(b, axis == MMF_INDEX ? frame_gather_rows(*b, &join.right, join.labels)
                                       : frame_select_columns(*b, &join.right, join.labels));
    join_free(&join);
}

mmf_status mmf_div_scalar(const mmf_frame *frame, double divisor, const double *fill_value,
                          mmf_frame **result) {
    *result = nullptr;
    TRY(require_numbers(frame));
    Divisor *divisors = memory_allocate(frame->column_count, sizeof *divisors);
    for (size_t c = 0; c < frame->column_count; c++)
        divisors[c].number = divisor;
    *result = divide_frame(frame, divisors, fill_value);
    return MMF_OK;
}

static Status check_operands(const mmf_frame *frame, const mmf_frame *divisor, mmf_frame **result) {
    *result = nullptr;
    TRY(frames_require_same_comm(frame, divisor));
    TRY(require_numbers(frame));
    return require_numbers(divisor);
}

mmf_status mmf_div_series(const mmf_frame *frame, const mmf_series *divisor, mmf_axis axis,
                          mmf_frame **result) {
    TRY(check_operands(frame, divisor, result));
    TRY(frame_require_series(divisor, "div"));
    bool is_row_aligned = axis == MMF_INDEX && frame_is_split_by_rows(frame);
    mmf_frame *a = frame_share(frame),
              *b = is_row_aligned ? frame_share(divisor) : frame_share_or_distribute(divisor, MMF_REPLICATED);
    if (axis == MMF_INDEX)
        align_rows(&a, &b);
    else
        align_columns(&a, &b, MMF_INDEX);
    if (is_row_aligned)
        frame_replace(&b, frame_match_layout(b, a));
    Divisor *divisors = memory_allocate(a->column_count, sizeof *divisors);
    for (size_t c = 0; c < a->column_count; c++)
        divisors[c] = axis == MMF_INDEX
                          ? (Divisor){.column = b->columns[0]}
                          : (Divisor){.number = value_to_float64(column_get_value(b->columns[0], c))};
    *result = divide_frame(a, divisors, nullptr);
    mmf_free(a);
    mmf_free(b);
    return MMF_OK;
}

mmf_status mmf_div(const mmf_frame *frame, const mmf_frame *divisor, const double *fill_value,
                   mmf_frame **result) {
    TRY(check_operands(frame, divisor, result));
    mmf_frame *a = frame_share(frame), *b = frame_share(divisor);
    align_rows(&a, &b);
    align_columns(&a, &b, MMF_COLUMNS);
    frame_replace(&b, frame_move(b, frame_create_like(a)));
    Divisor *divisors = memory_allocate(a->column_count, sizeof *divisors);
    for (size_t c = 0; c < a->column_count; c++)
        divisors[c].column = b->columns[c];
    *result = divide_frame(a, divisors, fill_value);
    mmf_free(a);
    mmf_free(b);
    return MMF_OK;
}
