#include "apps/dataframe/core/frame.h"

#include "apps/dataframe/core/labels.h"
#include "apps/dataframe/core/sort_keys.h"

static int free_private_comm(MPI_Comm comm, int key, void *value, void *context) {
    (void)comm, (void)key, (void)context;
    int finalized;
    MPI_Finalized(&finalized);
    if (!finalized)
        MPI_Comm_free(value);
    free(value);
    return MPI_SUCCESS;
}

MPI_Comm comm_get_private(MPI_Comm comm) {
    static int key = MPI_KEYVAL_INVALID;
    if (key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_private_comm, &key, nullptr);
    MPI_Comm *copy;
    int found;
    MPI_Comm_get_attr(comm, key, &copy, &found);
    if (!found) {
        copy = memory_allocate(1, sizeof(MPI_Comm));
        MPI_Comm_dup(comm, copy);
        MPI_Comm_set_attr(comm, key, copy);
    }
    return *copy;
}

static int get_snake_order_rank(size_t order_index, int ranks) {
    int cycle_index = (int)(order_index % (2 * (size_t)ranks));
    return cycle_index < ranks ? cycle_index : 2 * ranks - 1 - cycle_index;
}

mmf_frame *frame_create(MPI_Comm comm, mmf_distribution distribution, size_t rows, Column *labels) {
    mmf_frame *frame = memory_allocate(1, sizeof *frame);
    *frame = (mmf_frame){.comm = comm,
                         .rank = exchange_get_rank(comm),
                         .rank_count = exchange_get_size(comm),
                         .layout.distribution = distribution,
                         .row_count = rows,
                         .column_count = labels->length,
                         .labels = labels,
                         .columns = memory_allocate(labels->length, sizeof(Column *))};
    if (distribution == MMF_BY_ROWS) {
        frame->layout.starts = memory_allocate((size_t)frame->rank_count + 1, sizeof(uint64_t));
        for (int r = 0; r <= frame->rank_count; r++)
            frame->layout.starts[r] = partition_get_start(rows, (uint64_t)r, (uint64_t)frame->rank_count);
    } else if (distribution == MMF_BY_COLUMNS) {
        frame->layout.owners = memory_allocate(frame->column_count, sizeof(int));
        for (size_t c = 0; c < frame->column_count; c++)
            frame->layout.owners[c] = get_snake_order_rank(c, frame->rank_count);
    }
    return frame;
}

mmf_frame *frame_create_with_rows(const mmf_frame *prototype, Column *labels) {
    mmf_frame *frame =
        frame_create(prototype->comm, prototype->layout.distribution, prototype->row_count, labels);
    if (frame_is_split_by_rows(frame))
        memcpy(frame->layout.starts, prototype->layout.starts,
               ((size_t)frame->rank_count + 1) * sizeof(uint64_t));
    frame->index = column_share(prototype->index);
    return frame;
}

static mmf_frame *copy_owners(mmf_frame *frame, const mmf_frame *prototype) {
    if (frame->layout.owners)
        memcpy(frame->layout.owners, prototype->layout.owners, frame->column_count * sizeof(int));
    return frame;
}

mmf_frame *frame_create_with_columns(const mmf_frame *prototype, size_t rows) {
    return copy_owners(
        frame_create(prototype->comm, prototype->layout.distribution, rows, column_share(prototype->labels)),
        prototype);
}

mmf_frame *frame_create_like(const mmf_frame *prototype) {
    return copy_owners(frame_create_with_rows(prototype, column_share(prototype->labels)), prototype);
}

mmf_frame *frame_share(const mmf_frame *frame) {
    mmf_frame *copy = frame_create_like(frame);
    for (size_t c = 0; c < frame->column_count; c++)
        copy->columns[c] = column_share(frame->columns[c]);
    return copy;
}

mmf_frame *series_create(MPI_Comm comm, mmf_distribution distribution, mmf_value name, Column *index,
                         Column *values) {
    mmf_array names = mmf_values(&name, 1);
    mmf_frame *series = frame_create(comm, distribution, 0, column_create_from_labels(&names, 1));
    frame_set_row_count(series, values->length);
    series->index = index;
    series->columns[0] = values;
    return series;
}

void mmf_free(mmf_frame *frame) {
    if (!frame)
        return;
    for (size_t c = 0; c < frame->column_count; c++)
        column_release(frame->columns[c]);
    column_release(frame->labels);
    column_release(frame->index);
    column_release(frame->global_index);
    column_release(frame->cell);
    free(frame->columns);
    free(frame->layout.starts);
    free(frame->layout.owners);
    free(frame);
}

void frame_assign_owners(mmf_frame *frame, const uint64_t *sizes) {
    SortItem *order = memory_allocate(frame->column_count, sizeof *order);
    for (size_t c = 0; c < frame->column_count; c++)
        order[c] = (SortItem){~sizes[c], c};
    sort_by_key(order, frame->column_count);
    for (size_t order_index = 0; order_index < frame->column_count; order_index++)
        frame->layout.owners[order[order_index].value] = get_snake_order_rank(order_index, frame->rank_count);
    free(order);
}

void frame_set_row_count(mmf_frame *frame, size_t local_rows) {
    frame->row_count = local_rows;
    if (!frame_is_split_by_rows(frame))
        return;
    uint64_t *starts = frame->layout.starts;
    memset(starts, 0, ((size_t)frame->rank_count + 1) * sizeof *starts);
    starts[frame->rank + 1] = local_rows;
    exchange_reduce(frame->comm, starts + 1, (size_t)frame->rank_count, MPI_UINT64_T, MPI_SUM);
    for (int r = 0; r < frame->rank_count; r++)
        starts[r + 1] += starts[r];
    frame->row_count = starts[frame->rank_count];
}

void frame_set_index(mmf_frame *frame, Column *global_index) {
    column_replace(&frame->index, column_slice(global_index, frame_get_row_range(frame, frame->rank)));
}

void frame_create_column(mmf_frame *frame, size_t column, mmf_type type) {
    frame->columns[column] =
        frame_has_column(frame, column, frame->rank) ? column_create(type, 0) : column_get_empty(type);
}

void columns_finalize_types(MPI_Comm comm, Column *const *columns, size_t count) {
    TypeSet *seen = memory_allocate(count, sizeof *seen);
    for (size_t c = 0; c < count; c++)
        seen[c] = columns[c]->seen_types;
    exchange_reduce(comm, seen, count, MPI_UINT32_T, MPI_BOR);
    for (size_t c = 0; c < count; c++)
        column_finalize_type(columns[c], seen[c]);
    free(seen);
}

Column *column_gather(MPI_Comm comm, Column *local) {
    int ranks = exchange_get_size(comm);
    if (ranks == 1)
        return column_share(local);
    Bytes send_buffer = {};
    mmf_array view = column_get_view(local);
    array_pack(&send_buffer, &view);
    ReceiveBuffer received = exchange_gather_all(comm, (ByteView){send_buffer.items, send_buffer.count});
    free(send_buffer.items);
    Column *all = column_create(local->type, 0);
    const char *cursor = received.data;
    for (int r = 0; r < ranks; r++) {
        view = array_unpack(&cursor);
        column_extend(all, &view);
    }
    receive_buffer_free(&received);
    return all;
}

Column *frame_get_global_index(const mmf_frame *frame) {
    if (!frame_is_split_by_rows(frame))
        return frame->index;
    if (!frame->global_index)
        ((mmf_frame *)frame)->global_index =
            frame->index->is_range
                ? column_create_range(frame->index->first - (int64_t)mmf_first_row(frame), frame->row_count)
                : column_gather(frame->comm, frame->index);
    return frame->global_index;
}

int frame_find_row_owner(const mmf_frame *frame, size_t row) {
    int first = 0;
    for (int left = frame->rank_count; left > 1; left -= left / 2)
        first += (frame->layout.starts[first + left / 2] <= row) * (left / 2);
    return first;
}

mmf_type frame_find_common_type(const mmf_frame *frame) {
    TypeSet types = 0;
    for (size_t c = 0; c < frame->column_count; c++)
        types |= 1u << frame->columns[c]->type;
    return type_find_common(types);
}

Status frames_require_same_comm(const mmf_frame *a, const mmf_frame *b) {
    if (a->comm != b->comm)
        return FAILURE(STATUS_BAD_INPUT, "the frames were made on different communicators; use the same one");
    return STATUS_OK;
}

Status frame_require_series(const mmf_frame *frame, const char *operation) {
    if (frame->column_count != 1)
        return FAILURE(STATUS_BAD_INPUT, "%s needs a series, not %zu columns; choose one with mmf_loc",
                       operation, frame->column_count);
    return STATUS_OK;
}

Status frame_report_missing_label(mmf_axis axis, mmf_value label) {
    return FAILURE(STATUS_BAD_INPUT, "no %s has the label %s", axis == MMF_INDEX ? "row" : "column",
                   value_describe(label).text);
}

mmf_shape mmf_global_shape(const mmf_frame *frame) {
    return (mmf_shape){frame->row_count, frame->column_count};
}

mmf_distribution mmf_distribution_of(const mmf_frame *frame) {
    return frame->layout.distribution;
}

mmf_array mmf_global_columns(const mmf_frame *frame) {
    return column_get_view(frame->labels);
}

mmf_array mmf_global_index(const mmf_frame *frame) {
    return column_get_view(frame_get_global_index(frame));
}

mmf_array mmf_local_index(const mmf_frame *frame) {
    return column_get_view(frame->index);
}

size_t mmf_first_row(const mmf_frame *frame) {
    return frame_get_row_range(frame, frame->rank).start;
}

mmf_array mmf_local_column(const mmf_frame *frame, size_t position) {
    return position < frame->column_count ? column_get_view(frame->columns[position]) : (mmf_array){};
}

int mmf_rank_at(const mmf_frame *frame, mmf_axis axis, size_t position) {
    if (axis == MMF_INDEX)
        return frame_is_split_by_rows(frame) ? frame_find_row_owner(frame, position) : MMF_EVERY_RANK;
    return frame->layout.owners && position < frame->column_count ? frame->layout.owners[position]
                                                                  : MMF_EVERY_RANK;
}

mmf_status mmf_rank_of(const mmf_frame *frame, mmf_axis axis, mmf_value label, int *rank) {
    int64_t position = labels_find(axis == MMF_INDEX ? frame->index : frame->labels, label);
    position = position == ABSENT ? INT64_MAX : position;
    if (axis == MMF_INDEX) {
        position += position == INT64_MAX ? 0 : (int64_t)mmf_first_row(frame);
        exchange_reduce(frame_get_row_comm(frame), &position, 1, MPI_INT64_T, MPI_MIN);
    }
    if (position == INT64_MAX)
        return frame_report_missing_label(axis, label);
    *rank = mmf_rank_at(frame, axis, (size_t)position);
    return MMF_OK;
}
