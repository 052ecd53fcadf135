#include "apps/dataframe/ops/apply.h"
#include "apps/dataframe/core/redistribute.h"

void mmf_put(mmf_output *output, mmf_value value) {
    column_add(output->column, value_normalize(value));
}

void mmf_put_all(mmf_output *output, const mmf_array *values) {
    column_add_all(output->column, values);
}

typedef struct {
    mmf_function *function;
    void *context;
    mmf_apply_mode mode;
    size_t width; /* how many values each call puts; SIZE_MAX until that is known */
} ApplyState;

static Status call_function(ApplyState *state, const mmf_array *values, mmf_value label, Column *output) {
    size_t before = output->length;
    const char *message = state->function(values, label, &(mmf_output){output}, state->context);
    if (message)
        return FAILURE(STATUS_FAILED, "apply failed at %s: %s", value_describe(label).text, message);
    size_t output_count = output->length - before;
    if (state->width == SIZE_MAX)
        state->width = output_count;
    if (output_count != state->width)
        return FAILURE(STATUS_BAD_INPUT, "apply's function put %zu values for %s, where %zu are needed",
                       output_count, value_describe(label).text, state->width);
    return STATUS_OK;
}

/* Collective. Agrees on the status and the width, which is `default_width` if no rank made a call. */
static Status agree_on_width(MPI_Comm comm, ApplyState *state, Status status, size_t default_width) {
    TRY(exchange_agree_on_status(comm, status));
    if (state->mode != MMF_EXPAND)
        return STATUS_OK;
    bool called = state->width != SIZE_MAX;
    int64_t width = (int64_t)state->width, bounds[] = {called ? width : -1, called ? -width : INT64_MIN};
    exchange_reduce(comm, bounds, 2, MPI_INT64_T, MPI_MAX);
    state->width = bounds[0] < 0 ? default_width : (size_t)bounds[0];
    if (bounds[0] >= 0 && bounds[0] != -bounds[1])
        return FAILURE(STATUS_BAD_INPUT, "apply's function put %lld values in one call and %lld in another",
                       (long long)-bounds[1], (long long)bounds[0]);
    return STATUS_OK;
}

/* The series of the one value in each column of `outputs`. */
static mmf_frame *outputs_to_series(const mmf_frame *outputs) {
    MPI_Comm comm = frame_get_data_comm(outputs);
    Column *values = column_create(MMF_INT64, 0);
    size_t *next = memory_allocate((size_t)outputs->rank_count + 1, sizeof *next);
    for (size_t c = 0; c < outputs->column_count; c++) {
        if (outputs->columns[c]->length)
            column_add(values, column_get_value(outputs->columns[c], 0));
        if (outputs->layout.owners)
            next[outputs->layout.owners[c] + 1]++;
    }
    columns_finalize_types(comm, &values, 1);
    column_replace(&values, column_gather(comm, values));
    for (int r = 0; r < outputs->rank_count; r++)
        next[r + 1] += next[r];
    Column *ordered = column_create(values->type, outputs->column_count);
    for (size_t c = 0; c < outputs->column_count; c++)
        column_push(ordered,
                    column_get_value(values, next[outputs->layout.owners ? outputs->layout.owners[c] : 0]++));
    column_release(values);
    free(next);
    return series_create(outputs->comm, MMF_REPLICATED, mmf_integer(0), column_share(outputs->labels),
                         ordered);
}

static Status apply_to_columns(const mmf_frame *frame, ApplyState *state, mmf_frame **result) {
    mmf_frame *outputs = frame_create_like(frame);
    Status status = STATUS_OK;
    for (size_t c = 0; c < frame->column_count; c++) {
        outputs->columns[c] = column_create(MMF_INT64, 0);
        mmf_array values = column_get_view(frame->columns[c]);
        if (!status && frame_has_column(frame, c, frame->rank))
            status = call_function(state, &values, column_get_value(frame->labels, c), outputs->columns[c]);
    }
    status = agree_on_width(frame->comm, state, status, frame->row_count);
    if (status || state->mode == MMF_REDUCE) {
        *result = status ? nullptr : outputs_to_series(outputs);
        mmf_free(outputs);
        return status;
    }
    columns_finalize_types(frame_get_data_comm(frame), outputs->columns, outputs->column_count);
    if (state->mode == MMF_EXPAND && state->width != frame->row_count) {
        outputs->row_count = state->width;
        column_replace(&outputs->index, column_create_range(0, outputs->row_count));
    }
    *result = outputs;
    return STATUS_OK;
}

/* Calls the function on each local row, collecting its values row after row. */
static Status call_on_rows(const mmf_frame *frame, ApplyState *state, Column *output) {
    mmf_type type = frame_find_common_type(frame);
    void *row_buffer = memory_allocate(frame->column_count, sizeof(mmf_value));
    mmf_array row = type == MMF_FLOAT64 ? mmf_reals(row_buffer, frame->column_count)
                    : type == MMF_INT64 ? mmf_integers(row_buffer, frame->column_count)
                                        : mmf_values(row_buffer, frame->column_count);
    Status status = STATUS_OK;
    for (size_t i = 0, rows = frame_count_local_rows(frame); i < rows && !status; i++) {
        for (size_t c = 0; c < frame->column_count; c++) {
            const Column *column = frame->columns[c];
            if (!type_is_numeric(type))
                ((mmf_value *)row_buffer)[c] = column_get_value(column, i);
            else if (column->type == type)
                memcpy((int64_t *)row_buffer + c, column->integers + i, sizeof(int64_t));
            else
                ((double *)row_buffer)[c] = (double)column->integers[i];
        }
        status = call_function(state, &row, column_get_value(frame->index, i), output);
        if (!i && !status)
            column_reserve(output, rows * state->width);
    }
    free(row_buffer);
    return status;
}

static Status apply_to_rows(const mmf_frame *frame, ApplyState *state, mmf_frame **result) {
    Column *output = column_create(MMF_INT64, 0);
    Status status =
        agree_on_width(frame->comm, state, call_on_rows(frame, state, output), frame->column_count);
    size_t width = state->width;
    if (!status) {
        bool keeps_labels = state->mode == MMF_EXPAND && width == frame->column_count;
        mmf_frame *outputs = *result = frame_create_with_rows(
            frame, keeps_labels ? column_share(frame->labels) : column_create_range(0, width));
        for (size_t c = 0; c < width; c++)
            outputs->columns[c] = width == 1 ? column_share(output) : column_create(MMF_INT64, 0);
        for (size_t i = 0; width > 1 && i < output->length; i += width) {
            for (size_t c = 0; c < width; c++)
                column_add(outputs->columns[c], column_get_value(output, i + c));
            if (!i)
                columns_reserve(outputs->columns, width, frame_count_local_rows(frame));
        }
        columns_finalize_types(frame_get_data_comm(frame), outputs->columns, width);
    }
    column_release(output);
    return status;
}

mmf_status mmf_apply(const mmf_frame *frame, mmf_axis axis, mmf_apply_mode mode, mmf_function *function,
                     void *context, mmf_frame **result) {
    *result = nullptr;
    ApplyState state = {function, context, mode, mode == MMF_REDUCE ? 1 : SIZE_MAX};
    if (mode == MMF_PIECEWISE) {
        state.width = frame_count_local_rows(frame);
        return apply_to_columns(frame, &state, result);
    }
    mmf_distribution given = frame->layout.distribution;
    mmf_distribution required_distribution = axis == MMF_INDEX ? MMF_BY_COLUMNS : MMF_BY_ROWS;
    mmf_frame *lines =
        frame_share_or_distribute(frame, given == MMF_REPLICATED ? given : required_distribution);
    Status status =
        axis == MMF_INDEX ? apply_to_columns(lines, &state, result) : apply_to_rows(lines, &state, result);
    mmf_free(lines);
    if (!status)
        *result = frame_convert_distribution(*result, given);
    return status;
}
