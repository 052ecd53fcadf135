/* loc and drop. */
#include "apps/dataframe/core/labels.h"
#include "apps/dataframe/core/selection.h"
#include "apps/dataframe/core/sort_keys.h"
#include "harness/util/scope.h"

mmf_selector mmf_all(void) {
    return (mmf_selector){.kind = MMF_ALL};
}

mmf_selector mmf_label(mmf_value label) {
    return (mmf_selector){.kind = MMF_LABEL, .first = label};
}

mmf_selector mmf_list(mmf_array labels) {
    return (mmf_selector){.kind = MMF_LIST, .labels = labels};
}

mmf_selector mmf_slice(mmf_value first, mmf_value last) {
    return (mmf_selector){.kind = MMF_SLICE, .first = value_normalize(first), .last = value_normalize(last)};
}

mmf_selector mmf_mask(const bool *mask, size_t length) {
    return (mmf_selector){.kind = MMF_MASK, .mask = mask, .length = length};
}

mmf_selector mmf_local_mask(const bool *mask, size_t length) {
    return (mmf_selector){.kind = MMF_LOCAL_MASK, .mask = mask, .length = length};
}

mmf_selector mmf_positions(size_t start, size_t length) {
    return (mmf_selector){.kind = MMF_POSITIONS, .start = start, .length = length};
}

/* The labels of one axis. This rank has those from `offset` on, and the ranks of `comm` have all. */
typedef struct {
    mmf_axis name;
    MPI_Comm comm;
    Column *labels;
    size_t offset, total;
} Axis;

static Axis get_axis(const mmf_frame *frame, mmf_axis name) {
    return name == MMF_INDEX
               ? (Axis){name, frame_get_row_comm(frame), frame->index, mmf_first_row(frame), frame->row_count}
               : (Axis){name, MPI_COMM_SELF, frame->labels, 0, frame->column_count};
}

typedef struct {
    enum { RUN, LOCAL_MASK, LOCAL_POSITIONS, GLOBAL_POSITIONS } form;
    IndexRange run;
    Positions positions;
    const bool *mask;
    bool *owned_mask; /* `mask`, unless that is the user's */
} Selection;

static void free_selection(Selection *selection) {
    free(selection->positions.items);
    free(selection->owned_mask);
}

/* Sets *extent to the range from the first to the last position of `label`, and returns its count. */
static size_t find_label_extent(const Axis *axis, mmf_value label, IndexRange *extent) {
    uint64_t count = 0, bounds[2] = {};
    for (int64_t index = labels_find(axis->labels, label); index != ABSENT;
         index = labels_find_next(axis->labels, index)) {
        bounds[0] = count++ ? bounds[0] : axis->total - axis->offset - (size_t)index;
        bounds[1] = axis->offset + (size_t)index + 1;
    }
    exchange_reduce(axis->comm, &count, 1, MPI_UINT64_T, MPI_SUM);
    exchange_reduce(axis->comm, bounds, 2, MPI_UINT64_T, MPI_MAX);
    *extent = (IndexRange){axis->total - bounds[0], bounds[1]};
    return count;
}

enum { ASCENDING = 1, DESCENDING = 2 };

static int get_local_directions(const Column *labels) {
    int directions = labels->is_range && labels->length > 1 ? ASCENDING : 0;
    for (size_t i = 0; !labels->is_range && i < labels->length && directions != (ASCENDING | DESCENDING);
         i++) {
        mmf_value label = column_get_value(labels, i);
        int order = i ? value_compare(column_get_value(labels, i - 1), label) : 0;
        directions |= label.type == MMF_MISSING ? ASCENDING | DESCENDING
                      : order < 0               ? ASCENDING
                      : order > 0               ? DESCENDING
                                                : 0;
    }
    return directions;
}

static int get_global_directions(const Axis *axis) {
    size_t length = axis->labels->length;
    Column *ends = column_gather_positions(axis->labels, (int64_t[]){0, (int64_t)length - 1}, length ? 2 : 0);
    column_replace(&ends, column_gather(axis->comm, ends));
    int directions = get_local_directions(axis->labels) | get_local_directions(ends);
    column_release(ends);
    exchange_reduce(axis->comm, &directions, 1, MPI_INT, MPI_BOR);
    return directions;
}

/* The positions of `bound`, or its insertion point if it is absent and the labels are sorted. */
static Status locate_bound(const Axis *axis, mmf_value bound, IndexRange *extent) {
    size_t count = find_label_extent(axis, bound, extent);
    if (count && count != extent->end - extent->start)
        return FAILURE(STATUS_BAD_INPUT, "the label %s is scattered, so it cannot bound a slice; use a list",
                       value_describe(bound).text);
    if (count)
        return STATUS_OK;
    int directions = get_global_directions(axis), sign = directions == DESCENDING ? -1 : 1;
    bool comparable =
        type_is_numeric(bound.type) ? type_is_numeric(axis->labels->type) : axis->labels->type == MMF_STRING;
    if (axis->total && (directions == (ASCENDING | DESCENDING) || !comparable))
        return frame_report_missing_label(axis->name, bound);
    uint64_t before = 0;
    for (size_t high = axis->labels->length; before < high;) {
        size_t middle = (before + high) / 2;
        if (sign * value_compare(column_get_value(axis->labels, middle), bound) < 0)
            before = middle + 1;
        else
            high = middle;
    }
    exchange_reduce(axis->comm, &before, 1, MPI_UINT64_T, MPI_SUM);
    *extent = (IndexRange){before, before};
    return STATUS_OK;
}

static Status select_slice(const Axis *axis, const mmf_selector *selector, Selection *selection) {
    IndexRange first = {0, 0}, last = {axis->total, axis->total};
    if (selector->first.type != MMF_MISSING)
        TRY(locate_bound(axis, selector->first, &first));
    if (selector->last.type != MMF_MISSING)
        TRY(locate_bound(axis, selector->last, &last));
    selection->run = (IndexRange){first.start, last.end > first.start ? last.end : first.start};
    return STATUS_OK;
}

static Status select_label(const Axis *axis, mmf_value label, Selection *selection) {
    size_t count = find_label_extent(axis, label, &selection->run);
    if (!count)
        return frame_report_missing_label(axis->name, label);
    if (count == selection->run.end - selection->run.start)
        return STATUS_OK;
    selection->form = LOCAL_POSITIONS;
    for (int64_t index = labels_find(axis->labels, label); index != ABSENT;
         index = labels_find_next(axis->labels, index))
        PUSH(&selection->positions, index);
    return STATUS_OK;
}

static Status select_list(const Axis *axis, const mmf_array *requested, Selection *selection) {
    SortItems found = {};
    Positions first_positions = labels_locate(axis->labels, requested);
    RESERVE(&found, requested->length);
    for (size_t i = 0; i < requested->length; i++)
        for (int64_t index = first_positions.items[i]; index != ABSENT;
             index = labels_find_next(axis->labels, index))
            PUSH(&found, (SortItem){i, axis->offset + (size_t)index});
    free(first_positions.items);
    int ranks = exchange_get_size(axis->comm);
    if (ranks > 1) {
        ReceiveBuffer all =
            exchange_gather_all(axis->comm, (ByteView){found.items, found.count * sizeof(SortItem)});
        free(found.items);
        found = sort_items_from_buffer(all, ranks);
        sort_by_key(found.items, found.count);
    }
    selection->form = GLOBAL_POSITIONS;
    size_t matched = 0;
    EACH (match, &found) {
        matched += match->key == matched;
        PUSH(&selection->positions, (int64_t)match->value);
    }
    free(found.items);
    return matched == requested->length
               ? STATUS_OK
               : frame_report_missing_label(axis->name, array_get_value(requested, matched));
}

static Status select_mask(const Axis *axis, const mmf_selector *selector, Selection *selection) {
    bool local = selector->kind == MMF_LOCAL_MASK;
    size_t requested = local ? axis->labels->length : axis->total;
    Status status = STATUS_OK;
    if (selector->length != requested)
        status = FAILURE(STATUS_BAD_INPUT, "the mask has %zu values for %zu labels; make the lengths equal",
                         selector->length, requested);
    TRY(local ? exchange_agree_on_status(axis->comm, status) : status);
    selection->form = LOCAL_MASK;
    selection->mask = axis->labels->length ? selector->mask + (local ? 0 : axis->offset) : nullptr;
    return STATUS_OK;
}

static Status resolve_selector(const mmf_frame *frame, mmf_axis name, const mmf_selector *selector,
                               Selection *selection) {
    Axis axis = get_axis(frame, name);
    size_t start = selector->start < axis.total ? selector->start : axis.total;
    switch (selector->kind) {
    case MMF_LABEL:
        return select_label(&axis, selector->first, selection);
    case MMF_LIST:
        return select_list(&axis, &selector->labels, selection);
    case MMF_SLICE:
        return select_slice(&axis, selector, selection);
    case MMF_MASK:
    case MMF_LOCAL_MASK:
        return select_mask(&axis, selector, selection);
    case MMF_POSITIONS:
        selection->run = (IndexRange){start, selector->length < axis.total - start ? start + selector->length
                                                                                   : axis.total};
        return STATUS_OK;
    default:
        selection->run = (IndexRange){0, axis.total};
        return STATUS_OK;
    }
}

static mmf_frame *apply_selections(const mmf_frame *frame, const Selection *rows, Selection *columns) {
    for (size_t c = columns->run.start; columns->form == RUN && c < columns->run.end; c++)
        PUSH(&columns->positions, (int64_t)c);
    if (columns->form == LOCAL_MASK)
        columns->positions = mask_to_positions(columns->mask, frame->column_count);
    mmf_frame *narrow = frame_select_columns(frame, &columns->positions, nullptr);
    frame_replace(&narrow, rows->form == RUN          ? frame_slice_rows(narrow, rows->run)
                           : rows->form == LOCAL_MASK ? frame_filter_rows(narrow, rows->mask)
                           : rows->form == LOCAL_POSITIONS
                               ? frame_select_local_rows(narrow, &rows->positions)
                               : frame_gather_rows(narrow, &rows->positions, nullptr));
    return narrow;
}

mmf_status mmf_loc(const mmf_frame *frame, mmf_selector rows, mmf_selector columns, mmf_frame **result) {
    *result = nullptr;
    AUTO(free_selection) Selection selected_rows = {}, selected_columns = {};
    TRY(resolve_selector(frame, MMF_COLUMNS, &columns, &selected_columns));
    TRY(resolve_selector(frame, MMF_INDEX, &rows, &selected_rows));
    *result = apply_selections(frame, &selected_rows, &selected_columns);
    return MMF_OK;
}

void mmf_get_indexer(const mmf_frame *frame, mmf_axis name, mmf_array labels, int64_t *positions) {
    Axis axis = get_axis(frame, name);
    for (size_t i = 0; i < labels.length; i++) {
        int64_t index = labels_find(axis.labels, array_get_value(&labels, i));
        positions[i] = index == ABSENT ? -1 : (int64_t)axis.offset + index;
    }
}

static Status locate_unique_label(const mmf_frame *frame, mmf_axis name, mmf_value label,
                                  IndexRange *extent) {
    Axis axis = get_axis(frame, name);
    size_t count = find_label_extent(&axis, label, extent);
    if (count > 1)
        return FAILURE(STATUS_BAD_INPUT, "%zu %s have the label %s; use mmf_loc to get them all", count,
                       name == MMF_INDEX ? "rows" : "columns", value_describe(label).text);
    return count ? STATUS_OK : frame_report_missing_label(name, label);
}

mmf_status mmf_loc_row(const mmf_frame *frame, mmf_value label, mmf_series **result) {
    *result = nullptr;
    IndexRange extent;
    TRY(locate_unique_label(frame, MMF_INDEX, label, &extent));
    AUTO(frame_release) mmf_frame *row = frame_slice_rows(frame, extent);
    return mmf_transpose(row, result);
}

mmf_status mmf_loc_cell(const mmf_frame *frame, mmf_value row, mmf_value column, mmf_value *value) {
    IndexRange row_range, column_range;
    TRY(locate_unique_label(frame, MMF_COLUMNS, column, &column_range));
    TRY(locate_unique_label(frame, MMF_INDEX, row, &row_range));
    IndexRange local_range = frame_get_row_range(frame, frame->rank);
    bool is_local = frame_has_column(frame, column_range.start, frame->rank) &&
                    row_range.start >= local_range.start && row_range.start < local_range.end;
    Column *cell =
        column_gather_positions(frame->columns[column_range.start],
                                &(int64_t){(int64_t)(row_range.start - local_range.start)}, is_local);
    column_replace(&((mmf_frame *)frame)->cell, column_gather(frame_get_data_comm(frame), cell));
    column_release(cell);
    *value = column_get_value(frame->cell, 0);
    return MMF_OK;
}

static Status select_complement(const mmf_frame *frame, mmf_axis name, const mmf_array *labels,
                                bool ignore_absent, Selection *selection) {
    Axis axis = get_axis(frame, name);
    selection->run = (IndexRange){0, axis.total};
    if (!labels->length)
        return STATUS_OK;
    bool *kept = memset(huge_pages_allocate(axis.labels->length, 1), true, axis.labels->length);
    uint8_t *found = memory_allocate(labels->length, 1);
    Positions first_positions = labels_locate(axis.labels, labels);
    for (size_t i = 0; i < labels->length; i++) {
        int64_t index = first_positions.items[i];
        found[i] = index != ABSENT;
        for (; index != ABSENT && kept[index]; index = labels_find_next(axis.labels, index))
            kept[index] = false;
    }
    *selection = (Selection){LOCAL_MASK, .mask = kept, .owned_mask = kept};
    exchange_reduce(axis.comm, found, labels->length, MPI_UINT8_T, MPI_BOR);
    const uint8_t *absent = ignore_absent ? nullptr : memchr(found, 0, labels->length);
    Status status = absent
                        ? frame_report_missing_label(name, array_get_value(labels, (size_t)(absent - found)))
                        : STATUS_OK;
    free(first_positions.items);
    free(found);
    return status;
}

mmf_status mmf_drop(const mmf_frame *frame, const mmf_drop_options *options, mmf_frame **result) {
    *result = nullptr;
    AUTO(free_selection) Selection rows = {}, columns = {};
    TRY(select_complement(frame, MMF_COLUMNS, &options->columns, options->ignore_absent, &columns));
    TRY(select_complement(frame, MMF_INDEX, &options->index, options->ignore_absent, &rows));
    *result = apply_selections(frame, &rows, &columns);
    return MMF_OK;
}

mmf_status mmf_drop_in_place(mmf_frame *frame, const mmf_drop_options *options) {
    mmf_frame *rest;
    TRY(mmf_drop(frame, options, &rest));
    mmf_frame old = *frame;
    *frame = *rest;
    *rest = old;
    mmf_free(rest);
    return MMF_OK;
}
