/* value_counts, of a series or of a CSV file. */
#include "apps/dataframe/core/redistribute.h"
#include "apps/dataframe/io/read.h"
#include "apps/dataframe/ops/bins.h"
#include "apps/dataframe/ops/count_keys.h"
#include "harness/meter.h"
#include "harness/util/scope.h"

/* Up to SHORT_SERIES rows, sorting on one rank is faster than a distributed sort. */
enum { MAX_BINS = 1 << 24, SHORT_SERIES = 4096 };

static void count_series(const mmf_series *series, const mmf_count_options *options,
                         ValueCounts *result_counts) {
    mmf_series *weights =
        options->weights ? frame_move(options->weights, frame_create_like(series)) : nullptr;
    CountInput input = {series->columns[0], weights ? weights->columns[0]->integers : nullptr,
                        options->keep_missing};
    bool is_short = series->row_count <= SHORT_SERIES;
    MPI_Comm comm = is_short ? frame_get_row_comm(series) : frame_get_data_comm(series);
    if (type_is_numeric(input.column->type) && !options->unsorted) {
        count_numbers(comm, input, is_short, options->ascending, result_counts);
    } else {
        TermTable table = {};
        terms_reserve(&table, is_short ? input.column->length / 2 + TERM_BATCH : 0);
        count_keys(input, &table);
        if (is_short)
            gather_keys(comm, &table);
        list_keys(is_short ? MPI_COMM_SELF : comm, &table, options, result_counts);
    }
    mmf_free(weights);
}

static uint64_t sum_counts(MPI_Comm comm, const ValueCounts *result_counts) {
    uint64_t total = 0;
    for (size_t i = 0; i < result_counts->counts->length; i++)
        total += (uint64_t)result_counts->counts->integers[i];
    exchange_reduce(comm, &total, 1, MPI_UINT64_T, MPI_SUM);
    return total;
}

static void normalize_counts(ValueCounts *result_counts, uint64_t total) {
    column_replace(&result_counts->counts, column_convert(result_counts->counts, MMF_FLOAT64));
    for (size_t i = 0; i < result_counts->counts->length; i++)
        result_counts->counts->float64s[i] /= (double)total;
}

static Status check_weights(const mmf_series *series, const mmf_count_options *options) {
    const mmf_series *weights = options->weights;
    TRY(frames_require_same_comm(series, weights));
    TRY(frame_require_series(weights, "weighting"));
    const Column *column = weights->columns[0];
    int is_valid = !options->bins && weights->row_count == series->row_count &&
                   (column->type == MMF_INT64 || !weights->row_count);
    for (size_t i = 0; i < column->length && is_valid; i++)
        is_valid = column->integers[i] >= 0;
    exchange_reduce(frame_get_data_comm(weights), &is_valid, 1, MPI_INT, MPI_MIN);
    return is_valid
               ? STATUS_OK
               : FAILURE(STATUS_BAD_INPUT, "weights need one integer from 0 for each value, and no bins");
}

mmf_status mmf_value_counts(const mmf_series *series, const mmf_count_options *options, mmf_series **result) {
    *result = nullptr;
    TRY(frame_require_series(series, "value_counts"));
    options = options ? options : &(mmf_count_options){};
    if (options->weights)
        TRY(check_weights(series, options));
    Column *column = series->columns[0];
    if (options->bins > MAX_BINS || (options->bins && !type_is_numeric(column->type)))
        return FAILURE(STATUS_BAD_INPUT, "bins need a numeric series, and their limit is %d", MAX_BINS);
    ValueCounts result_counts = {column_create(options->bins ? MMF_FLOAT64 : column->type, 1),
                                 column_create(MMF_INT64, 1)};
    Status status = options->bins
                        ? count_in_bins(frame_get_data_comm(series), column, options, &result_counts)
                        : STATUS_OK;
    if (!options->bins)
        count_series(series, options, &result_counts);
    if (options->normalize)
        normalize_counts(&result_counts, options->bins
                                             ? series->row_count
                                             : sum_counts(frame_get_data_comm(series), &result_counts));
    mmf_distribution distribution =
        series->layout.distribution == MMF_REPLICATED ? MMF_REPLICATED : MMF_BY_ROWS;
    mmf_series *counts =
        series_create(series->comm, options->bins ? MMF_REPLICATED : distribution,
                      column_get_value(series->labels, 0), result_counts.values, result_counts.counts);
    if (status)
        mmf_free(counts);
    else
        *result = frame_convert_distribution(counts, distribution);
    return status;
}

typedef struct {
    TermTable table;
    size_t source;
    bool keep_missing;
} CountStream;

/* Counts the fields without copying them. */
static void count_batch(void *context, CsvScanner *scanner) {
    CountStream *stream = context;
    meter_phase("operation");
    Term terms[TERM_BATCH];
    const CsvScanner batch = *scanner; /* a local copy cannot alias the terms */
    size_t count = 0, source = stream->source;
    bool padded = batch.file->padded, keep_missing = stream->keep_missing;
    for (size_t row = 0; row < batch.rows.count; row++) {
        CsvField field = csv_get_raw_field(&batch, batch.rows.items[row] + source);
        bool is_temporary = false;
        if (*field.text == '"' || padded) {
            field = csv_get_field(scanner, row, source);
            is_temporary = field.text == scanner->unquoted.items;
        }
        if (keep_missing && !field.size)
            field = (CsvField){MISSING_KEY, MISSING_KEY_BYTES};
        term_init_view(&terms[count], field.text, field.size, 1);
        count += field.size != 0;
        if (count == TERM_BATCH || is_temporary) {
            terms_add_batch(&stream->table, terms, count, nullptr);
            count = 0;
        }
    }
    terms_add_batch(&stream->table, terms, count, nullptr);
    meter_phase("read");
}

static void reset_counts(void *context) {
    terms_free(&((CountStream *)context)->table);
}

static Status count_file(MPI_Comm comm, const char *path, const char *column, const mmf_read_options *dialect,
                         CountStream *stream) {
    mmf_read_options options = {dialect->encoding, dialect->separator, dialect->decimal,
                                .columns = (const char *[]){column, nullptr}, .warn = dialect->warn};
    AUTO(reader_free) Reader reader = {.comm = comm, .options = &options, .skip_totals = true};
    TRY(reader_open(&reader, path));
    stream->source = reader.column_readers.items[--reader.column_readers.count].source;
    return reader_read_rows(&reader, &(BatchConsumer){count_batch, reset_counts, stream});
}

mmf_status mmf_csv_value_counts(MPI_Comm comm, const char *path, const char *column,
                                const mmf_read_options *dialect, const mmf_count_options *options,
                                mmf_series **result) {
    *result = nullptr;
    options = options ? options : &(mmf_count_options){};
    if (options->bins || options->weights)
        return FAILURE(STATUS_BAD_INPUT, "bins and weights need the whole column; read it with mmf_read_csv");
    comm = comm_get_private(comm);
    CountStream stream = {.keep_missing = options->keep_missing};
    Status status = count_file(comm, path, column, dialect ? dialect : &(mmf_read_options){}, &stream);
    if (status) {
        terms_free(&stream.table);
        return status;
    }
    meter_phase("operation");
    ValueCounts result_counts = {column_create(MMF_STRING, 1), column_create(MMF_INT64, 1)};
    list_keys(comm, &stream.table, options, &result_counts);
    if (options->normalize)
        normalize_counts(&result_counts, sum_counts(comm, &result_counts));
    *result =
        series_create(comm, MMF_BY_ROWS, mmf_string(column), result_counts.values, result_counts.counts);
    return MMF_OK;
}
