/* corr of a CSV file. The first rows determine the numeric columns, and all rows are streamed into the sums.
 * If a later field contradicts the first rows, the file is read into a frame instead. */
#include "apps/dataframe/io/read.h"
#include "apps/dataframe/ops/corr.h"
#include "harness/meter.h"
#include "harness/util/scope.h"

#if HAVE_OPENBLAS
enum { HEAD_BYTES = 16 << 10, HEAD_BYTES_PER_COLUMN = 128 };
enum { SEEN_MARK_CONFLICT = SEEN_OTHER_MARK | SEEN_AMBIGUOUS };

typedef struct {
    Reader *reader;
    VECTOR(ColumnReader *) numeric;
    const double **columns;
    Moments moments;
    bool is_invalid;
} Stream;

/* Reads the same first rows on every rank. Returns about how many the file has, or 0 if it is not plain. */
static size_t read_head(Stream *stream) {
    Reader *reader = stream->reader;
    const CsvFile *file = &reader->file;
    size_t begin = file->body, left = file->size - begin,
           bytes = HEAD_BYTES + HEAD_BYTES_PER_COLUMN * file->names.count;
    ReadRange head = {file, begin, begin + (bytes < left ? bytes : left), .as_float64 = true};
    CsvScanner scanner =
        range_read(&head, reader->column_readers.items, reader->column_readers.count, &reader->rows);
    bool plain = !scanner.error && reader->rows;
    csv_scanner_free(&scanner);
    EACH (column_reader, &reader->column_readers) {
        plain &= !(column_reader->seen &
                   (type_set_has_text(column_reader->seen) ? SEEN_UNIT : SEEN_MARK_CONFLICT));
        if (!type_set_has_text(column_reader->seen))
            PUSH(&stream->numeric, column_reader);
    }
    return plain ? partition_get_start(left, reader->rows, scanner.position - begin) : 0;
}

/* Returns the number of rows buffered in the columns. */
static size_t update_column_pointers(Stream *stream) {
    for (size_t c = 0; c < stream->numeric.count && !stream->is_invalid; c++) {
        const Column *column = stream->numeric.items[c]->column;
        stream->is_invalid = !column;
        stream->columns[c] = column ? column->float64s : nullptr;
    }
    return stream->is_invalid || !stream->numeric.count ? 0 : stream->numeric.items[0]->column->length;
}

static void add_rows(Stream *stream, size_t rows) {
    meter_phase("operation");
    moments_add(&stream->moments, rows);
    meter_phase("read");
    EACH (column_reader, &stream->reader->column_readers)
        if (column_reader->column)
            column_reader->column->length = 0;
}

static void consume_batch(void *context, CsvScanner *scanner) {
    Stream *stream = context;
    size_t rows = update_column_pointers(stream);
    if (stream->is_invalid || rows + scanner->rows.count > stream->moments.height)
        add_rows(stream, rows);
}

static void invalidate_stream(void *context) {
    ((Stream *)context)->is_invalid = true;
}

/* Collective. Whether every rank's columns were as the first rows showed. */
static bool has_expected_types(const Stream *stream) {
    TypeSet *seen = reader_reduce_seen_types(stream->reader);
    int is_valid = !stream->is_invalid;
    EACH (column_reader, &stream->numeric) {
        TypeSet all = seen[*column_reader - stream->reader->column_readers.items];
        is_valid &= !type_set_has_text(all) && !(all & SEEN_MARK_CONFLICT) &&
                    (all & SEEN_BOTH_MARKS) != SEEN_BOTH_MARKS;
    }
    free(seen);
    exchange_reduce(stream->reader->comm, &is_valid, 1, MPI_INT, MPI_MIN);
    return is_valid;
}

static mmf_frame *finish_matrix(Stream *stream, size_t min_periods) {
    meter_phase("operation");
    stream->moments.comm = stream->reader->comm;
    moments_finish(&stream->moments);
    Column *labels = column_create(MMF_STRING, stream->numeric.count);
    EACH (column_reader, &stream->numeric)
        column_push(labels, mmf_string(stream->reader->file.names.items[(*column_reader)->source]));
    mmf_frame *empty = frame_create(stream->reader->comm, MMF_BY_ROWS, 0, labels);
    mmf_frame *matrix = corr_compute_from_moments(empty, &stream->moments, min_periods);
    mmf_free(empty);
    meter_phase("read");
    return matrix;
}

static Status sum_batches(Stream *stream, mmf_method method, size_t min_periods, mmf_frame **matrix) {
    stream->columns = memory_allocate(stream->numeric.count, sizeof *stream->columns);
    MomentSide side = {.columns = stream->columns, .count = stream->numeric.count};
    stream->moments = (Moments){side, side, update_column_pointers(stream), .centred = method != MMF_DOT,
                                .comm = MPI_COMM_SELF};
    moments_start(&stream->moments, SIZE_MAX);
    Status status =
        reader_read_rows(stream->reader, &(BatchConsumer){consume_batch, invalidate_stream, stream});
    add_rows(stream, update_column_pointers(stream));
    if (!status && has_expected_types(stream))
        *matrix = finish_matrix(stream, min_periods);
    moments_free(&stream->moments);
    free(stream->columns);
    /* Only for its warnings. */
    return *matrix ? reader_agree_on_types(stream->reader) : status;
}

/* Leaves *matrix nullptr if the file must be read into a frame. */
static Status correlate_in_batches(Reader *reader, mmf_method method, size_t min_periods,
                                   mmf_frame **matrix) {
    Stream stream = {.reader = reader};
    size_t rows = reader->options->index ? 0 : read_head(&stream);
    uint64_t maxima[] = {stream.numeric.count, ~stream.numeric.count,
                         !rows || !corr_is_suited_to_sums(method, rows, stream.numeric.count,
                                                          exchange_get_size(reader->comm))};
    exchange_reduce(reader->comm, maxima, COUNT_OF(maxima), MPI_UINT64_T,
                    MPI_MAX); /* Hosts' copies may differ. */
    Status status =
        maxima[0] != ~maxima[1] || maxima[2] ? STATUS_OK : sum_batches(&stream, method, min_periods, matrix);
    free(stream.numeric.items);
    return status;
}
#endif

mmf_status mmf_csv_corr(MPI_Comm comm, const char *path, const mmf_read_options *options, mmf_method method,
                        size_t min_periods, mmf_frame **result) {
    *result = nullptr;
    mmf_read_options numeric = options ? *options : (mmf_read_options){};
    numeric.numeric_only = numeric.as_reals = true;
    AUTO(reader_free) Reader reader = {.comm = comm_get_private(comm), .options = &numeric};
    TRY(reader_open(&reader, path));
#if HAVE_OPENBLAS
    TRY(correlate_in_batches(&reader, method, min_periods, result));
#endif
    AUTO(frame_release) mmf_frame *table = nullptr;
    if (!*result)
        TRY(reader_read_frame(&reader, &table));
    reader_free(&reader);
    meter_phase("operation");
    return table ? mmf_corr(table, method, min_periods, result) : MMF_OK;
}
