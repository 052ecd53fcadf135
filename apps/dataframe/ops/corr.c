#include "apps/dataframe/ops/corr.h"

#include "apps/dataframe/core/selection.h"
#include "apps/dataframe/core/sort_keys.h"
#include "apps/dataframe/io/text_column.h"
#include "apps/dataframe/ops/ring.h"

#if HAVE_OPENBLAS
enum { MAX_SUMMED_COLUMNS = 2048, MIN_TALL_ROWS_PER_COLUMN = 4096, MAX_COLUMNS_ON_ONE_RANK = 1 << 16 };

/* Collective. Includes the columns of strings that stand for types that a frame lacks. */
static mmf_frame *select_numeric_columns(const mmf_frame *frame) {
    uint8_t *contents = memory_allocate(frame->column_count + 1, sizeof *contents);
    bool has_strings = false;
    for (size_t c = 0; c < frame->column_count; c++)
        if (frame->columns[c]->type == MMF_STRING) {
            contents[c] = text_column_classify(frame->columns[c]);
            has_strings = true;
        }
    if (has_strings)
        exchange_reduce(frame_get_data_comm(frame), contents, frame->column_count, MPI_UINT8_T, MPI_BOR);
    Positions kept = {};
    for (size_t c = 0; c < frame->column_count; c++)
        if (type_is_numeric(frame->columns[c]->type) || contents[c] == TEXT_BOOLEAN ||
            text_column_has_long_integers(contents[c]))
            PUSH(&kept, (int64_t)c);
    mmf_frame *numeric = frame_select_columns(frame, &kept, nullptr);
    for (size_t c = 0; c < numeric->column_count; c++)
        if (numeric->columns[c]->type == MMF_STRING)
            column_replace(&numeric->columns[c], text_column_parse(numeric->columns[c]));
    free(kept.items);
    free(contents);
    return numeric;
}

/* The rank with the most columns determines the ring's run time. */
static void balance_columns(mmf_frame **frame) {
    if ((*frame)->layout.distribution == MMF_REPLICATED)
        return;
    size_t local_count = 0, balanced_count = (*frame)->column_count / (size_t)(*frame)->rank_count + 1;
    for (size_t c = 0; c < (*frame)->column_count; c++)
        local_count += frame_has_column(*frame, c, (*frame)->rank);
    int uneven = frame_is_split_by_rows(*frame) || local_count > balanced_count + balanced_count / 16;
    exchange_reduce((*frame)->comm, &uneven, 1, MPI_INT, MPI_MAX);
    if (uneven)
        frame_replace(frame, frame_distribute(*frame, MMF_BY_COLUMNS));
}

/* The values are allocated but not initialized. */
static mmf_frame *allocate_matrix(const mmf_frame *frame) {
    mmf_frame *matrix = frame_create_with_columns(frame, frame->column_count);
    frame_set_index(matrix, frame->labels);
    for (size_t c = 0; c < matrix->column_count; c++)
        frame_create_column(matrix, c, MMF_FLOAT64);
    columns_reserve(matrix->columns, matrix->column_count, frame_count_local_rows(matrix));
    for (size_t c = 0; c < matrix->column_count; c++)
        if (frame_has_column(matrix, c, matrix->rank))
            matrix->columns[c]->length = frame_count_local_rows(matrix);
    return matrix;
}

mmf_frame *corr_compute_from_moments(const mmf_frame *frame, const Moments *moments, size_t min_periods) {
    mmf_frame *matrix = allocate_matrix(frame);
    IndexRange span = frame_get_row_range(matrix, matrix->rank);
    int is_accurate = true;
    for (size_t c = 0; c < frame->column_count; c++)
        for (size_t row = span.start; row < span.end; row++)
            is_accurate &= moments_get_correlation(moments, row < c ? row : c, row < c ? c : row, min_periods,
                                                   &matrix->columns[c]->float64s[row - span.start]);
    exchange_reduce(moments->comm, &is_accurate, 1, MPI_INT, MPI_MIN);
    if (!is_accurate)
        frame_replace(&matrix, nullptr);
    return matrix;
}

static mmf_frame *compute_matrix_from_sums(const mmf_frame *frame, mmf_method method, size_t min_periods) {
    size_t count = frame->column_count;
    Column **float64s = memory_allocate(count, sizeof(Column *));
    const double **columns = memory_allocate(count, sizeof(double *));
    for (size_t c = 0; c < count; c++) {
        float64s[c] = column_convert(frame->columns[c], MMF_FLOAT64);
        columns[c] = float64s[c]->float64s;
    }
    MomentSide side = {.columns = columns, .count = count};
    Moments moments = {side, side, frame_count_local_rows(frame), .centred = method != MMF_DOT,
                       .comm = frame_get_row_comm(frame)};
    moments_compute(&moments);
    mmf_frame *matrix = corr_compute_from_moments(frame, &moments, min_periods);
    moments_free(&moments);
    for (size_t c = 0; c < count; c++)
        column_release(float64s[c]);
    free(float64s);
    free(columns);
    return matrix;
}

bool corr_is_suited_to_sums(mmf_method method, size_t rows, size_t columns, int ranks) {
    return (method == MMF_PEARSON || method == MMF_DOT) && columns && columns <= MAX_SUMMED_COLUMNS &&
           rows * 4 >= columns * (size_t)ranks;
}

static bool is_suited_to_sums(const mmf_frame *frame, mmf_method method) {
    bool is_tall = frame->row_count >= MIN_TALL_ROWS_PER_COLUMN * frame->column_count;
    return corr_is_suited_to_sums(method, frame->row_count, frame->column_count,
                                  frame_is_split_by_rows(frame) ? frame->rank_count : 0) &&
           (!frame->layout.owners || frame->rank_count == 1 || is_tall);
}

static void store_block(Ring *ring, const PairBlock *block) {
    Column **columns = ((mmf_frame *)ring->context)->columns;
    const double *values = block->values;
    for (size_t j = block->remote.start; j < block->remote.end; j++) {
        size_t theirs = ring_get_position(ring, block->origin, j);
        for (size_t i = block->local.start; i < block->local.end; i++, values++) {
            size_t mine = ring_get_position(ring, ring->rank, i);
            if (block->origin != ring->rank)
                columns[mine]->float64s[theirs] = *values;
            else if (i <= j)
                columns[mine]->float64s[theirs] = columns[theirs]->float64s[mine] = *values;
        }
    }
}

static size_t count_pairs(PairBlock block) {
    return (block.local.end - block.local.start) * (block.remote.end - block.remote.start);
}

/* Sends this step's block to the owner of the remote columns, which stores its transpose. */
static void exchange_transposed_block(Ring *ring, int step) {
    if (!step)
        return;
    Column **columns = ((mmf_frame *)ring->context)->columns;
    int peer = (ring->rank + step) % ring->ranks;
    PairBlock local_block = ring_get_block(ring, ring->rank, step),
              remote_block = ring_get_block(ring, peer, step);
    double *send_buffer = memory_reallocate(nullptr, count_pairs(local_block) + count_pairs(remote_block),
                                            sizeof(double)),
           *value = send_buffer;
    for (size_t i = local_block.local.start; i < local_block.local.end; i++)
        for (size_t j = local_block.remote.start; j < local_block.remote.end; j++)
            *value++ = columns[ring_get_position(ring, ring->rank, i)]
                           ->float64s[ring_get_position(ring, local_block.origin, j)];
    Transfers transfers = {};
    transfers_receive(&transfers, ring->frame->comm, peer, value, count_pairs(remote_block) * sizeof(double));
    transfers_send(&transfers, ring->frame->comm, local_block.origin,
                   (ByteView){send_buffer, count_pairs(local_block) * sizeof(double)});
    transfers_finish(&transfers);
    for (size_t i = remote_block.local.start; i < remote_block.local.end; i++)
        for (size_t j = remote_block.remote.start; j < remote_block.remote.end; j++)
            columns[ring_get_position(ring, ring->rank, j)]->float64s[ring_get_position(ring, peer, i)] =
                *value++;
    free(send_buffer);
}

mmf_status mmf_corr(const mmf_frame *frame, mmf_method method, size_t min_periods, mmf_frame **result) {
    mmf_frame *numeric = select_numeric_columns(frame);
    double count = (double)numeric->column_count, limit = MAX_COLUMNS_ON_ONE_RANK;
    if (count * count > limit * limit * exchange_get_size(frame_get_data_comm(frame))) {
        mmf_free(numeric);
        *result = nullptr;
        return FAILURE(STATUS_BAD_INPUT,
                       "the matrix of %.0f columns is above the limit of 32 GiB a rank; use more ranks or "
                       "fewer columns",
                       count);
    }
    mmf_frame *matrix = nullptr;
    if (is_suited_to_sums(numeric, method)) {
        mmf_frame *rows = frame_share_or_distribute(
            numeric, numeric->layout.owners ? MMF_BY_ROWS : numeric->layout.distribution);
        matrix = compute_matrix_from_sums(rows, method, min_periods);
        mmf_free(rows);
    }
    if (!matrix) {
        balance_columns(&numeric);
        matrix = allocate_matrix(numeric);
        ring_run(
            &(Ring){numeric, method, min_periods, store_block, exchange_transposed_block, .context = matrix});
    }
    *result = frame_convert_distribution(matrix, frame->layout.distribution);
    mmf_free(numeric);
    return MMF_OK;
}

typedef struct {
    double threshold;
    SortItems pairs; /* the key is the pair's index in the matrix, and the value is the coefficient's bits */
} PairSearch;

static void collect_pairs_above_threshold(Ring *ring, const PairBlock *block) {
    PairSearch *search = ring->context;
    const double *values = block->values, threshold = search->threshold;
    for (size_t j = block->remote.start; j < block->remote.end; j++)
        for (size_t i = block->local.start; i < block->local.end; i++, values++)
            if (*values >= threshold && (block->origin != ring->rank || i < j)) {
                size_t a = ring_get_position(ring, ring->rank, i),
                       b = ring_get_position(ring, block->origin, j);
                SortItem pair = {
                    a < b ? a * ring->frame->column_count + b : b * ring->frame->column_count + a, 0};
                memcpy(&pair.value, values, sizeof pair.value);
                PUSH(&search->pairs, pair);
            }
}

static mmf_frame *pairs_to_frame(const mmf_frame *frame, const SortItem *pairs, size_t count) {
    mmf_array names = mmf_strings((const char *const[]){"first", "second", "value"}, 3);
    mmf_frame *result = frame_create(frame->comm, frame->layout.owners ? MMF_BY_ROWS : MMF_REPLICATED, 0,
                                     column_create_from_labels(&names, 0));
    frame_set_row_count(result, count);
    result->index = column_create_range((int64_t)mmf_first_row(result), count);
    for (size_t c = 0; c < 3; c++)
        result->columns[c] = column_create(c < 2 ? frame->labels->type : MMF_FLOAT64, count);
    for (const SortItem *pair = pairs; pair < pairs + count; pair++) {
        column_push(result->columns[0], column_get_value(frame->labels, pair->key / frame->column_count));
        column_push(result->columns[1], column_get_value(frame->labels, pair->key % frame->column_count));
        column_push(result->columns[2], (mmf_value){.type = MMF_FLOAT64, .integer = (int64_t)pair->value});
    }
    return result;
}

mmf_status mmf_corr_pairs(const mmf_frame *frame, mmf_method method, size_t min_periods, double threshold,
                          mmf_frame **result) {
    mmf_frame *numeric = select_numeric_columns(frame);
    balance_columns(&numeric);
    PairSearch search = {.threshold = threshold};
    ring_run(&(Ring){numeric, method, min_periods, collect_pairs_above_threshold, .context = &search});
    sort_items_across_ranks(frame_get_data_comm(numeric), &search.pairs, TIES_ON_ONE_RANK);
    *result = pairs_to_frame(numeric, search.pairs.items, search.pairs.count);
    free(search.pairs.items);
    mmf_free(numeric);
    return MMF_OK;
}
#else
mmf_status mmf_corr(const mmf_frame *frame, mmf_method method, size_t min_periods, mmf_frame **result) {
    (void)frame, (void)method, (void)min_periods;
    *result = nullptr;
    return FAILURE(STATUS_FAILED, "corr needs OpenBLAS; install libopenblas-dev and build the library again");
}

mmf_status mmf_corr_pairs(const mmf_frame *frame, mmf_method method, size_t min_periods, double threshold,
                          mmf_frame **result) {
    (void)threshold;
    return mmf_corr(frame, method, min_periods, result);
}
#endif
