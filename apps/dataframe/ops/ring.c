#include "apps/dataframe/ops/ring.h"

#if HAVE_OPENBLAS
#include "apps/dataframe/ops/moments.h"
#include "apps/dataframe/ops/rank_correlation.h"

enum { BLOCK_COLUMNS = 1024 };

typedef struct {
    Ring *ring;
    size_t rows;
    Column *local, *remote;
    Transfers transfers;
    RankWorkspace workspace;
} RingState;

static size_t count_rank_columns(const Ring *ring, int rank) {
    return ring->rank_offsets[rank + 1] - ring->rank_offsets[rank];
}

static void list_columns(Ring *ring) {
    const mmf_frame *frame = ring->frame;
    const int *owners = frame->layout.owners;
    ring->rank = owners ? frame->rank : 0;
    ring->ranks = owners ? frame->rank_count : 1;
    ring->rank_offsets = memory_allocate((size_t)ring->ranks + 2, sizeof(size_t));
    ring->positions = memory_allocate(frame->column_count, sizeof(size_t));
    for (size_t c = 0; c < frame->column_count; c++)
        ring->rank_offsets[(owners ? owners[c] : 0) + 2]++;
    for (int r = 1; r <= ring->ranks; r++)
        ring->rank_offsets[r + 1] += ring->rank_offsets[r];
    for (size_t c = 0; c < frame->column_count; c++)
        ring->positions[ring->rank_offsets[(owners ? owners[c] : 0) + 1]++] = c;
}

PairBlock ring_get_block(const Ring *ring, int rank, int step) {
    int origin = (rank + ring->ranks - step) % ring->ranks;
    PairBlock block = {
        origin, {0, count_rank_columns(ring, rank)}, {0, count_rank_columns(ring, origin)}, nullptr};
    /* Half-way round an even ring, two ranks hold each other's columns, and split the work. */
    if (2 * step == ring->ranks && rank < origin)
        block.local.end /= 2;
    else if (2 * step == ring->ranks)
        block.remote.start = block.remote.end / 2;
    return block;
}

/* This rank's columns back to back, as the method needs them. */
static Column *pack_local_columns(const Ring *ring) {
    size_t rows = ring->frame->row_count, count = count_rank_columns(ring, ring->rank);
    Column *block = column_create(MMF_FLOAT64, rows * count + 1);
    for (size_t i = 0; i < count; i++) {
        mmf_array values = column_get_view(ring->frame->columns[ring_get_position(ring, ring->rank, i)]);
        column_extend(block, &values);
        if (ring->method == MMF_SPEARMAN || ring->method == MMF_KENDALL)
            ranks_assign_in_place(block->float64s + i * rows, rows);
    }
    return block;
}

static const double *get_packed_column(const RingState *state, const Column *block, size_t column) {
    return block->float64s + column * state->rows;
}

static double compute_kendall(RingState *state, const double *x, const double *y) {
    if (x != y)
        return kendall_compute_tau_b(&state->workspace, x, y, state->ring->min_periods);
    size_t present = 0;
    for (size_t row = 0; row < state->rows; row++)
        present += !isnan(x[row]);
    return present >= state->ring->min_periods ? 1 : NAN;
}

static bool has_missing_values(const MomentSide *side, size_t c, size_t rows) {
    return side->totals[2 * side->count + c] < (double)rows;
}

static double correlate_pair(RingState *state, const PairBlock *block, const Moments *moments, size_t i,
                             size_t j) {
    const double *x = get_packed_column(state, state->local, block->local.start + i),
                 *y = get_packed_column(state, state->remote, block->remote.start + j);
    size_t min_periods = state->ring->min_periods;
    if (state->ring->method == MMF_KENDALL)
        return compute_kendall(state, x, y);
    if (moments->complete &&
        (has_missing_values(&moments->a, i, state->rows) || has_missing_values(&moments->b, j, state->rows)))
        return spearman_compute_pairwise(&state->workspace, x, y, min_periods);
    double value;
    return moments_get_correlation(moments, i, j, min_periods, &value)
               ? value
               : pearson_compute_two_pass(x, y, state->rows, min_periods);
}

static void compute_block(RingState *state, PairBlock block) {
    Ring *ring = state->ring;
    size_t row_count = block.local.end - block.local.start,
           column_count = block.remote.end - block.remote.start;
    const double *local[BLOCK_COLUMNS], *remote[BLOCK_COLUMNS];
    for (size_t i = 0; i < row_count; i++)
        local[i] = get_packed_column(state, state->local, block.local.start + i);
    for (size_t j = 0; j < column_count; j++)
        remote[j] = get_packed_column(state, state->remote, block.remote.start + j);
    bool diagonal = block.origin == ring->rank && block.local.start == block.remote.start;
    Moments moments = {.a = {.columns = local, .count = row_count},
                       .b = {.columns = diagonal ? local : remote, .count = column_count},
                       .rows = state->rows,
                       .centred = ring->method != MMF_DOT,
                       .complete = ring->method == MMF_SPEARMAN,
                       .comm = MPI_COMM_SELF,
                       .pending_transfers = &state->transfers};
    bool sums = ring->method != MMF_KENDALL;
    if (sums)
        moments_compute(&moments);
    /* Each coefficient overwrites its product. */
    double *values = sums ? moments.products : memory_allocate(row_count * column_count, sizeof *values);
    for (size_t j = 0; j < column_count; j++) {
        for (size_t i = 0, end = diagonal ? j + 1 : row_count; i < end; i++)
            values[i + j * row_count] = correlate_pair(state, &block, &moments, i, j);
        if (!sums)
            transfers_poll_requests(&state->transfers);
    }
    block.values = values;
    ring->consume_block(ring, &block);
    if (sums)
        moments_free(&moments);
    else
        free(values);
}

static IndexRange get_block_range(size_t start, size_t end) {
    return (IndexRange){start, end - start < BLOCK_COLUMNS ? end : start + BLOCK_COLUMNS};
}

static void compute_step(RingState *state, int step) {
    PairBlock block = ring_get_block(state->ring, state->ring->rank, step);
    for (size_t i = block.local.start; i < block.local.end; i += BLOCK_COLUMNS)
        for (size_t j = step ? block.remote.start : i; j < block.remote.end; j += BLOCK_COLUMNS)
            compute_block(state, (PairBlock){block.origin, get_block_range(i, block.local.end),
                                             get_block_range(j, block.remote.end), nullptr});
}

/* Starts sending the remote columns to the next rank, and receiving those of the previous. */
static Column *start_ring_shift(RingState *state, int step) {
    const Ring *ring = state->ring;
    int previous_rank = (ring->rank + ring->ranks - 1) % ring->ranks,
        next_rank = (ring->rank + 1) % ring->ranks;
    IndexRange incoming = ring_get_block(ring, ring->rank, step + 1).remote,
               outgoing = ring_get_block(ring, next_rank, step + 1).remote;
    size_t rows = state->rows, bytes = rows * sizeof(double);
    Column *next = column_create(MMF_FLOAT64, incoming.end * rows + 1);
    transfers_receive(&state->transfers, ring->frame->comm, previous_rank,
                      next->float64s + incoming.start * rows, (incoming.end - incoming.start) * bytes);
    transfers_send(
        &state->transfers, ring->frame->comm, next_rank,
        (ByteView){state->remote->float64s + outgoing.start * rows, (outgoing.end - outgoing.start) * bytes});
    return next;
}

void ring_run(Ring *ring) {
    list_columns(ring);
    bool ranked = ring->method == MMF_SPEARMAN || ring->method == MMF_KENDALL;
    RingState state = {.ring = ring, .rows = ring->frame->row_count, .local = pack_local_columns(ring)};
    state.workspace = rank_workspace_create(ranked ? state.rows : 0);
    state.remote = column_share(state.local);
    for (int step = 0; step <= ring->ranks / 2; step++) {
        Column *next = step < ring->ranks / 2 ? start_ring_shift(&state, step) : nullptr;
        compute_step(&state, step);
        transfers_finish(&state.transfers);
        column_replace(&state.remote, next);
        if (ring->end_step)
            ring->end_step(ring, step);
    }
    rank_workspace_free(&state.workspace);
    column_release(state.local);
    free(ring->rank_offsets);
    free(ring->positions);
}
#endif
