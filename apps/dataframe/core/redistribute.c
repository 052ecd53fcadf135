#include "apps/dataframe/core/redistribute.h"

enum { MIN_DIRECT_ROWS = 4096, MAX_DIRECT_BROADCAST_RANKS = 4 };

/* The index is sent as one more column, after the last. */
static Column *get_column_or_index(const mmf_frame *frame, size_t c) {
    return c < frame->column_count ? frame->columns[c] : frame->index;
}

static bool has_part(const mmf_frame *frame, size_t c, int rank) {
    return c == frame->column_count || frame_has_column(frame, c, rank);
}

typedef struct {
    const mmf_frame *from;
    mmf_frame *to;
    IndexRange *spans; /* the local rows that go to each rank */
    size_t parts;      /* the columns, and the index if it is distributed */
    bool appending;    /* to columns that have enough capacity */
    ReceiveBuffer received;
    size_t rows; /* received or retained */
} Move;

/* Long numeric ranges are sent from column to column without packing. For replication to many ranks, an
 * allgather is faster. */
static bool is_direct_transfer(const Move *move, size_t c, size_t rows) {
    return rows >= MIN_DIRECT_ROWS && type_is_numeric(get_column_or_index(move->from, c)->type) &&
           (move->to->layout.distribution != MMF_REPLICATED ||
            move->to->rank_count <= MAX_DIRECT_BROADCAST_RANKS);
}

static mmf_array get_outgoing_part(const Move *move, size_t c, int rank) {
    return array_slice(column_get_view(get_column_or_index(move->from, c)), move->spans[rank]);
}

static size_t count_outgoing_rows(const Move *move, int rank) {
    return move->spans[rank].end - move->spans[rank].start;
}

static bool is_sent_to_rank(const Move *move, size_t c, int rank) {
    return has_part(move->from, c, move->from->rank) && has_part(move->to, c, rank);
}

/* The row count followed by the packed parts, or an empty buffer. */
static Bytes pack_send_buffer(const Move *move, int rank) {
    Bytes buffer = {};
    uint64_t rows = count_outgoing_rows(move, rank);
    for (size_t c = 0; c < move->parts && rows; c++) {
        if (!is_sent_to_rank(move, c, rank))
            continue;
        if (!buffer.count)
            bytes_append(&buffer, &rows, sizeof rows);
        mmf_array part = get_outgoing_part(move, c, rank);
        if (!is_direct_transfer(move, c, rows))
            array_pack(&buffer, &part);
    }
    return buffer;
}

static void send_direct_parts(const Move *move, Transfers *transfers) {
    const mmf_frame *from = move->from;
    for (int r = 0; r < from->rank_count && from->layout.distribution != MMF_REPLICATED; r++)
        for (size_t c = 0; r != from->rank && c < move->parts; c++)
            if (is_sent_to_rank(move, c, r) && is_direct_transfer(move, c, count_outgoing_rows(move, r))) {
                mmf_array part = get_outgoing_part(move, c, r);
                const void *cells = part.reals ? (const void *)part.reals : part.integers;
                transfers_send(transfers, from->comm, r, (ByteView){cells, part.length * sizeof(uint64_t)});
            }
}

static ReceiveBuffer exchange_packed_parts(const Move *move) {
    const mmf_frame *from = move->from;
    size_t ranks = (size_t)from->rank_count;
    if (from->layout.distribution == MMF_REPLICATED || ranks == 1)
        return (ReceiveBuffer){memory_allocate(1, 1), memory_allocate(ranks + 1, sizeof(size_t))};
    bool to_all = move->to->layout.distribution == MMF_REPLICATED;
    ByteView *send_buffers = memory_allocate(ranks, sizeof *send_buffers);
    for (int r = 0; r < from->rank_count; r++)
        if (to_all == (r == from->rank)) {
            Bytes buffer = pack_send_buffer(move, r);
            send_buffers[r] = (ByteView){buffer.items, buffer.count};
        }
    ReceiveBuffer received = to_all ? exchange_gather_all(from->comm, send_buffers[from->rank])
                                    : exchange_shuffle(from->comm, send_buffers);
    for (size_t r = 0; r < ranks; r++)
        free((void *)send_buffers[r].data);
    free(send_buffers);
    return received;
}

/* The unread part of one rank's message. */
typedef struct {
    const char *cursor;
    size_t rows;
} ReceivedPart;

/* Concatenates the received parts of column `c` and the local part, in rank order. */
static void assemble_column(const Move *move, size_t c, ReceivedPart *received_parts, Column *column,
                            Transfers *transfers) {
    const mmf_frame *from = move->from;
    for (int r = 0; r < from->rank_count; r++) {
        if (!has_part(from, c, r) || (r != from->rank && !received_parts[r].rows))
            continue;
        if (r != from->rank && is_direct_transfer(move, c, received_parts[r].rows)) {
            transfers_receive(transfers, from->comm, r, column->integers + column->length,
                              received_parts[r].rows * sizeof(uint64_t));
            column->length += received_parts[r].rows;
        } else {
            mmf_array part =
                r == from->rank ? get_outgoing_part(move, c, r) : array_unpack(&received_parts[r].cursor);
            column_extend(column, &part);
        }
    }
}

static void receive_cells(Move *move, Transfers *transfers) {
    const mmf_frame *from = move->from;
    ReceiveBuffer received = move->received;
    ReceivedPart *received_parts = memory_allocate((size_t)from->rank_count, sizeof *received_parts);
    size_t retained_rows = count_outgoing_rows(move, from->rank), rows = retained_rows;
    for (int r = 0; r < from->rank_count; r++)
        if (r != from->rank && received.starts[r + 1] > received.starts[r]) {
            const char *buffer = received.data + received.starts[r];
            received_parts[r] = (ReceivedPart){buffer + sizeof(uint64_t), *(const uint64_t *)buffer};
            rows += frame_is_split_by_rows(from) ? received_parts[r].rows : 0;
        }
    Column **filling = memory_allocate(move->parts, sizeof(Column *));
    for (size_t c = 0; c < move->parts; c++) {
        Column *source = get_column_or_index(from, c);
        Column **slot = c < from->column_count ? &move->to->columns[c] : &move->to->index;
        if (!has_part(move->to, c, from->rank))
            column_replace(slot, column_get_empty(source->type));
        else if (*slot)
            filling[c] = *slot;
        else if (retained_rows == rows && source->length == rows && !source->is_range)
            *slot = column_share(source);
        else
            *slot = filling[c] = column_create(source->type, 0);
    }
    size_t ready = move->appending ? from->column_count : 0;
    columns_reserve(filling + ready, move->parts - ready, rows);
    for (size_t c = 0; c < move->parts; c++)
        if (filling[c])
            assemble_column(move, c, received_parts, filling[c], transfers);
    free(filling);
    free(received_parts);
    receive_buffer_free(&move->received);
    move->rows = rows;
}

/* After the packed parts are exchanged, all transfers are nonblocking, so the moves overlap. */
static void move_cells(Move *moves, size_t count) {
    Transfers transfers = {};
    for (size_t i = 0; i < count; i++)
        moves[i].received = exchange_packed_parts(&moves[i]);
    for (size_t i = 0; i < count; i++)
        send_direct_parts(&moves[i], &transfers);
    for (size_t i = 0; i < count; i++) {
        receive_cells(&moves[i], &transfers);
        free(moves[i].spans);
    }
    transfers_finish(&transfers);
}

static void move_frames(const mmf_frame *const *frames, mmf_frame *const *targets, size_t count,
                        bool appending) {
    Move *moves = memory_allocate(count, sizeof *moves);
    for (size_t i = 0; i < count; i++) {
        const mmf_frame *frame = frames[i];
        IndexRange *spans = memory_allocate((size_t)frame->rank_count, sizeof *spans);
        for (int r = 0; r < frame->rank_count; r++)
            spans[r] = range_get_local_part(frame_get_row_range(targets[i], r),
                                            frame_get_row_range(frame, frame->rank));
        moves[i] = (Move){frame, targets[i], spans, frame->column_count + frame_has_distributed_index(frame),
                          .appending = appending};
    }
    move_cells(moves, count);
    for (size_t i = 0; i < count; i++)
        if (!frame_has_distributed_index(frames[i]))
            frame_set_index(targets[i], frame_get_global_index(frames[i]));
    free(moves);
}

mmf_frame *frame_move(const mmf_frame *frame, mmf_frame *target) {
    column_replace(&target->index, nullptr);
    move_frames(&frame, &target, 1, false);
    return target;
}

void frames_append(mmf_frame *const *frames, mmf_frame *const *targets, size_t count) {
    move_frames((const mmf_frame *const *)frames, targets, count, true);
}

mmf_frame *frame_send_rows(const mmf_frame *frame, const size_t *cuts) {
    IndexRange *spans = memory_allocate((size_t)frame->rank_count, sizeof *spans);
    for (int r = 0; r < frame->rank_count; r++)
        spans[r] = (IndexRange){cuts[r], cuts[r + 1]};
    Move move = {frame, frame_create_with_columns(frame, 0), spans, .parts = frame->column_count + 1};
    move_cells(&move, 1);
    frame_set_row_count(move.to, move.rows);
    return move.to;
}

mmf_frame *frame_distribute(const mmf_frame *frame, mmf_distribution distribution) {
    mmf_frame *target =
        frame_create(frame->comm, distribution, frame->row_count, column_share(frame->labels));
    if (distribution == MMF_BY_COLUMNS) {
        uint64_t *sizes = memory_allocate(frame->column_count, sizeof *sizes);
        for (size_t c = 0; c < frame->column_count; c++)
            sizes[c] = frame->columns[c]->bytes.count;
        exchange_reduce(frame_get_data_comm(frame), sizes, frame->column_count, MPI_UINT64_T, MPI_SUM);
        frame_assign_owners(target, sizes);
        free(sizes);
    }
    return frame_move(frame, target);
}

mmf_frame *frame_share_or_distribute(const mmf_frame *frame, mmf_distribution distribution) {
    return frame->layout.distribution == distribution ? frame_share(frame)
                                                      : frame_distribute(frame, distribution);
}

mmf_frame *frame_convert_distribution(mmf_frame *frame, mmf_distribution distribution) {
    if (frame->layout.distribution != distribution)
        frame_replace(&frame, frame_distribute(frame, distribution));
    return frame;
}

mmf_frame *frame_match_layout(const mmf_frame *frame, const mmf_frame *prototype) {
    return frame_is_split_by_rows(prototype)
               ? frame_move(frame, frame_create_with_rows(prototype, column_share(frame->labels)))
               : frame_share_or_distribute(frame, prototype->layout.distribution);
}

mmf_status mmf_distribute(const mmf_frame *frame, mmf_distribution distribution, mmf_frame **result) {
    *result = frame_distribute(frame, distribution);
    return MMF_OK;
}

mmf_status mmf_collect(const mmf_frame *frame, mmf_frame **result) {
    return mmf_distribute(frame, MMF_REPLICATED, result);
}
