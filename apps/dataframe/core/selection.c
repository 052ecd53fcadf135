#include "apps/dataframe/core/selection.h"

#include "apps/dataframe/core/cells_x86.h"
#include "apps/dataframe/core/labels.h"
#include "harness/util/huge_pages.h"
#include "harness/util/simd.h"

/* Below this, comparing all labels locally is faster than a reduction. */
enum { MIN_PARALLEL_COMPARISON_ROWS = 4096 };

static IndexRange get_row_partition(const mmf_frame *frame, size_t rows) {
    uint64_t rank = (uint64_t)frame->rank, ranks = (uint64_t)frame->rank_count;
    return (IndexRange){partition_get_start(rows, rank, ranks), partition_get_start(rows, rank + 1, ranks)};
}

mmf_frame *frame_slice_rows(const mmf_frame *frame, IndexRange run) {
    mmf_frame *result = frame_create_with_columns(frame, run.end - run.start);
    for (int r = 0; frame_is_split_by_rows(frame) && r <= frame->rank_count; r++)
        result->layout.starts[r] = range_clamp_index(frame->layout.starts[r], run) - run.start;
    IndexRange local = range_get_local_part(run, frame_get_row_range(frame, frame->rank));
    for (size_t c = 0; c < frame->column_count; c++)
        result->columns[c] = frame_has_column(frame, c, frame->rank) ? column_slice(frame->columns[c], local)
                                                                     : column_share(frame->columns[c]);
    if (frame->index->is_range) {
        Column *global_index = column_slice(frame_get_global_index(frame), run);
        frame_set_index(result, global_index);
        column_release(global_index);
    } else {
        result->index = column_slice(frame->index, local);
    }
    return result;
}

static mmf_frame *create_selection(const mmf_frame *frame, size_t rows, bool has_missing) {
    mmf_frame *result = frame_create_with_columns(frame, 0);
    for (size_t c = 0; c < frame->column_count; c++)
        frame_create_column(
            result, c, has_missing ? type_make_nullable(frame->columns[c]->type) : frame->columns[c]->type);
    columns_reserve(result->columns, result->column_count, rows);
    return result;
}

/* With `has_missing`, the caller sets the index. */
static mmf_frame *select_local_rows(const mmf_frame *frame, const Positions *local, bool has_missing) {
    mmf_frame *result = create_selection(frame, local->count, has_missing);
    for (size_t c = 0; c < frame->column_count; c++)
        if (frame_has_column(frame, c, frame->rank))
            column_push_from(result->columns[c], frame->columns[c], local->items, local->count);
    if (!has_missing)
        result->index = column_gather_positions(frame->index, local->items, local->count);
    frame_set_row_count(result, local->count);
    return result;
}

mmf_frame *frame_select_local_rows(const mmf_frame *frame, const Positions *local) {
    return select_local_rows(frame, local, false);
}

Positions mask_to_positions(const bool *mask, size_t length) {
    Positions positions = {};
    RESERVE_PAGES(&positions, length + 1);
    for (size_t i = 0; i < length; i++) {
        positions.items[positions.count] = (int64_t)i;
        positions.count += mask[i];
    }
    return positions;
}

/* A mask, in the forms that the columns have needed so far. */
typedef struct {
    const bool *mask;
    size_t kept;
    uint64_t *bits;
    Positions positions;
} Filter;

static Filter create_filter(const bool *mask, size_t length) {
    Filter filter = {.mask = mask};
#ifdef __x86_64__
    if (simd_get_level() >= SIMD_AVX512) {
        filter.bits = memory_reallocate(nullptr, length / 64 + 1, sizeof *filter.bits);
        filter.kept = cells_pack_mask_avx512(filter.bits, mask, length);
        return filter;
    }
#endif
    filter.positions = mask_to_positions(mask, length);
    filter.kept = filter.positions.count;
    return filter;
}

static void filter_column(Column *column, const Column *source, Filter *filter) {
    if (!filter->kept)
        return;
#ifdef __x86_64__
    if (filter->bits && type_is_numeric(source->type) && !source->is_range) {
        cells_filter_avx512(column->integers, filter->kept, source->integers, filter->bits);
        column->length = filter->kept;
        return;
    }
#endif
    if (!filter->positions.items)
        filter->positions = mask_to_positions(filter->mask, source->length);
    column_push_from(column, source, filter->positions.items, filter->kept);
}

mmf_frame *frame_filter_rows(const mmf_frame *frame, const bool *local_mask) {
    Filter filter = create_filter(local_mask, frame_count_local_rows(frame));
    mmf_frame *result = create_selection(frame, filter.kept, false);
    result->index = column_create(frame->index->type, filter.kept);
    for (size_t c = 0; c < frame->column_count; c++)
        if (frame_has_column(frame, c, frame->rank))
            filter_column(result->columns[c], frame->columns[c], &filter);
    filter_column(result->index, frame->index, &filter);
    free(filter.positions.items);
    free(filter.bits);
    frame_set_row_count(result, filter.kept);
    return result;
}

/* All ranks have all `positions`, so no requests are exchanged. Sets `order` to the indices of this rank's
 * partition of `positions` among the received rows. */
static mmf_frame *fetch_rows(const mmf_frame *frame, const Positions *positions, Positions *order) {
    size_t ranks = (size_t)frame->rank_count;
    size_t *cuts = memory_allocate(ranks + 1, sizeof *cuts),
           *receive_offsets = memory_allocate(ranks + 1, sizeof *receive_offsets);
    IndexRange local_range = frame_get_row_range(frame, frame->rank);
    Positions outgoing = {};
    RESERVE_PAGES(&outgoing, positions->count + 1);
    for (size_t r = 0, i = 0; r < ranks; cuts[++r] = outgoing.count)
        for (size_t end = partition_get_start(positions->count, r + 1, ranks); i < end; i++) {
            int64_t local = outgoing.items[outgoing.count] = positions->items[i] - (int64_t)local_range.start;
            outgoing.count += (size_t)local < local_range.end - local_range.start;
        }
    IndexRange partition = get_row_partition(frame, positions->count);
    RESERVE_PAGES(order, partition.end - partition.start);
    for (const int64_t *index = positions->items + partition.start; index < positions->items + partition.end;
         index++)
        order->items[order->count++] =
            *index == ABSENT ? ABSENT : frame_find_row_owner(frame, (size_t)*index);
    EACH (owner, order)
        receive_offsets[*owner + 1] += *owner != ABSENT;
    for (size_t r = 0; r < ranks; r++)
        receive_offsets[r + 1] += receive_offsets[r];
    EACH (owner, order)
        *owner = *owner == ABSENT ? ABSENT : (int64_t)receive_offsets[*owner]++;
    mmf_frame *rows = select_local_rows(frame, &outgoing, false);
    frame_replace(&rows, frame_send_rows(rows, cuts));
    free(outgoing.items);
    free(receive_offsets);
    free(cuts);
    return rows;
}

mmf_frame *frame_gather_rows(const mmf_frame *frame, const Positions *positions, Column *labels) {
    bool has_missing = false;
    EACH (position, positions)
        has_missing |= *position == ABSENT;
    Positions order = {};
    mmf_frame *fetched = frame_is_split_by_rows(frame) && frame->rank_count > 1
                             ? fetch_rows(frame, positions, &order)
                             : nullptr;
    mmf_frame *result = fetched ? select_local_rows(fetched, &order, has_missing)
                                : select_local_rows(frame, positions, has_missing);
    if (labels)
        frame_set_index(result, labels);
    mmf_free(fetched);
    free(order.items);
    return result;
}

mmf_frame *frame_select_columns(const mmf_frame *frame, const Positions *positions, Column *labels) {
    mmf_frame *result = frame_create_with_rows(
        frame, labels ? column_share(labels)
                      : column_gather_positions(frame->labels, positions->items, positions->count));
    Column *missing = nullptr;
    for (size_t c = 0; c < positions->count; c++) {
        int64_t source = positions->items[c];
        if (source != ABSENT) {
            result->columns[c] = column_share(frame->columns[source]);
            if (frame->layout.owners)
                result->layout.owners[c] = frame->layout.owners[source];
            continue;
        }
        if (!missing) {
            missing = column_create(MMF_FLOAT64, frame_count_local_rows(frame));
            while (missing->length < frame_count_local_rows(frame))
                missing->float64s[missing->length++] = NAN;
        }
        result->columns[c] =
            column_share(frame_has_column(result, c, frame->rank) ? missing : column_get_empty(MMF_FLOAT64));
    }
    column_release(missing);
    return result;
}

bool frames_have_equal_index(const mmf_frame *a, const mmf_frame *b) {
    if (a->row_count != b->row_count)
        return false;
    if (!frame_is_split_by_rows(a) && frame_is_split_by_rows(b))
        return frames_have_equal_index(b, a);
    bool is_parallel =
        frame_is_split_by_rows(a) || (a->layout.owners && a->row_count >= MIN_PARALLEL_COMPARISON_ROWS);
    if (!is_parallel || (frame_is_split_by_rows(a) && a->index->is_range && b->index->is_range))
        return labels_are_equal(frame_get_global_index(a), frame_get_global_index(b));
    int equal;
    if (frame_is_split_by_rows(a)) {
        mmf_frame *index_only = frame_select_columns(b, &(Positions){}, nullptr);
        frame_replace(&index_only, frame_match_layout(index_only, a));
        equal = labels_are_equal(a->index, index_only->index);
        mmf_free(index_only);
    } else {
        equal = labels_are_equal_in_range(a->index, b->index, get_row_partition(a, a->row_count));
    }
    exchange_reduce(a->comm, &equal, 1, MPI_INT, MPI_MIN);
    return equal;
}
