/* transpose. */
#include "apps/dataframe/core/redistribute.h"

/* Transposes this rank's rows of `column_range` into the columns of `result` from `first` on. */
static void transpose_cells(const mmf_frame *frame, IndexRange column_range, mmf_frame *result,
                            size_t first) {
    enum { TILE = 64 };
    size_t rows = frame_count_local_rows(frame), width = column_range.end - column_range.start;
    Column *const *from = frame->columns + column_range.start, *const *to = result->columns + first;
    columns_reserve(to, rows, width);
    for (size_t left = 0; left < width; left += TILE) {
        size_t right = left + TILE < width ? left + TILE : width;
        bool is_uniform = rows && type_is_numeric(to[0]->type);
        const int64_t *sources[TILE] = {};
        for (size_t c = left; c < right && is_uniform; c++) {
            is_uniform = from[c]->type == to[0]->type;
            sources[c - left] = from[c]->integers;
        }
        for (size_t row = 0; row < rows && !is_uniform; row++)
            for (size_t c = left; c < right; c++)
                column_push(to[row], column_get_value(from[c], row));
        for (size_t row = 0; row < rows && is_uniform; row++) {
            int64_t *cells = to[row]->integers + left;
            for (size_t c = 0; c < right - left; c += 8)
                __builtin_prefetch(to[row + 4 < rows ? row + 4 : row]->integers + left + c, 1);
            for (size_t c = 0; c < right - left; c++)
                memcpy(cells + c, sources[c] + row, sizeof *cells);
            to[row]->length = right;
        }
    }
}

mmf_status mmf_transpose(const mmf_frame *frame, mmf_frame **result) {
    static const mmf_distribution transposed[] = {
        [MMF_REPLICATED] = MMF_REPLICATED, [MMF_BY_COLUMNS] = MMF_BY_ROWS, [MMF_BY_ROWS] = MMF_BY_COLUMNS};
    mmf_frame *target = frame_create(frame->comm, transposed[frame->layout.distribution], frame->column_count,
                                     column_share(frame_get_global_index(frame)));
    frame_set_index(target, frame->labels);
    mmf_frame *contiguous = nullptr;
    if (frame->layout.owners) { /* Rows lie in runs, so each rank first gets a run of the columns. */
        contiguous = frame_create_like(frame);
        for (size_t c = 0; c < frame->column_count; c++)
            contiguous->layout.owners[c] = frame_find_row_owner(target, c);
        frame = frame_move(frame, contiguous);
    }
    mmf_type type = frame_find_common_type(frame);
    for (size_t c = 0; c < target->column_count; c++) {
        if (frame_is_split_by_rows(frame))
            target->layout.owners[c] = frame_find_row_owner(frame, c);
        frame_create_column(target, c, type);
    }
    transpose_cells(frame, frame_get_row_range(target, target->rank), target, mmf_first_row(frame));
    mmf_free(contiguous);
    *result = target;
    return MMF_OK;
}
