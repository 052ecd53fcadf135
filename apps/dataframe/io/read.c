/* read_csv: the ranks agree on where their rows start, and make a frame of them. */
#include "apps/dataframe/io/read.h"

#include "apps/dataframe/core/redistribute.h"
#include "harness/meter.h"
#include "harness/util/scope.h"

#include <sys/stat.h>

static void add_column_reader(Reader *reader, size_t source, bool droppable) {
    PUSH(&reader->column_readers, {.source = source,
                                   .as_text = reader->options->as_text,
                                   .droppable = droppable,
                                   .decimal = reader->file.decimal,
                                   .infers_decimal = reader->file.decimal == CSV_BOTH_MARKS});
}

static Status add_named_column(Reader *reader, const char *name, bool droppable) {
    int source;
    TRY(csv_require_column(&reader->file, name, &source));
    add_column_reader(reader, (size_t)source, droppable);
    return STATUS_OK;
}

static Status open_file(Reader *reader, const char *path) {
    const mmf_read_options *options = reader->options;
    if (options->as_text && options->numeric_only)
        return FAILURE(STATUS_BAD_INPUT, "as_text and numeric_only leave no column of %s; choose one", path);
    struct stat file_status;
    if (exchange_get_size(reader->comm) > 1 && stat(path, &file_status) == 0 && !S_ISREG(file_status.st_mode))
        return FAILURE(STATUS_BAD_INPUT, "%s is not a plain file; name a CSV file that every rank can read",
                       path);
    CsvOptions dialect = {options->encoding, options->separator, options->decimal,
                          options->columns ? options->columns[0] : options->index};
    TRY(csv_open_file(path, &dialect, &reader->file));
    int index = options->index ? csv_find_column(&reader->file, options->index) : -1;
    for (const char *const *name = options->columns; name && *name; name++)
        TRY(add_named_column(reader, *name, options->numeric_only));
    for (size_t c = 0; !options->columns && c < reader->file.names.count; c++)
        if ((int)c != index)
            add_column_reader(reader, c, options->numeric_only);
    return options->index ? add_named_column(reader, options->index, false) : STATUS_OK;
}

static CsvScanner reread_range(Reader *reader) {
    EACH (column_reader, &reader->column_readers)
        column_replace(&column_reader->column, nullptr);
    return range_read(&reader->range, reader->column_readers.items, reader->column_readers.count,
                      &reader->rows);
}

/* Each rank guesses where its first row starts, and rereads if the previous rank ended at another offset. */
Status reader_read_rows(Reader *reader, const BatchConsumer *consumer) {
    const CsvFile *file = &reader->file;
    size_t rank = (size_t)exchange_get_rank(reader->comm), ranks = (size_t)exchange_get_size(reader->comm);
    size_t begin = file->body, size = file->size - begin;
    ReadRange *range = &reader->range;
    *range =
        (ReadRange){file,
                    rank ? csv_guess_row_start(file, begin + partition_get_start(size, rank, ranks)) : begin,
                    begin + partition_get_start(size, rank + 1, ranks),
                    reader->options->as_text,
                    reader->options->as_reals,
                    consumer};
    CsvScanner scanner = reread_range(reader);
    uint64_t *ends = memory_allocate(ranks, sizeof *ends); /* 0 for a rank with a scan error */
    for (int moved = ranks > 1; moved;) {
        memset(ends, 0, ranks * sizeof *ends);
        ends[rank] = scanner.error ? 0 : scanner.position;
        exchange_reduce(reader->comm, ends, ranks, MPI_UINT64_T, MPI_MAX);
        moved = rank && ends[rank - 1] && ends[rank - 1] != range->begin;
        if (moved) {
            range->begin = ends[rank - 1];
            if (consumer)
                consumer->reset(consumer->context);
            csv_scanner_free(&scanner);
            scanner = reread_range(reader);
        }
        exchange_reduce(reader->comm, &moved, 1, MPI_INT, MPI_MAX);
    }
    free(ends);
    range->consumer = nullptr;
    Status status = csv_scanner_get_status(&scanner);
    csv_scanner_free(&scanner);
    return exchange_agree_on_status(reader->comm, status);
}

static mmf_frame *make_frame(const Reader *reader) {
    ColumnReader *column_readers = reader->column_readers.items;
    size_t count = reader->column_readers.count - (reader->options->index != nullptr);
    Column *labels = column_create(MMF_STRING, count);
    for (size_t c = 0; c < count; c++)
        if (column_readers[c].column)
            column_push(labels, mmf_string(reader->file.names.items[column_readers[c].source]));
    mmf_frame *frame = frame_create(reader->comm, MMF_BY_ROWS, 0, labels);
    frame_set_row_count(frame, reader->rows);
    for (size_t c = 0, kept = 0; c < count; c++)
        if (column_readers[c].column)
            frame->columns[kept++] = column_share(column_readers[c].column);
    frame->index = reader->options->index ? column_share(column_readers[count].column)
                                          : column_create_range((int64_t)mmf_first_row(frame), reader->rows);
    return frame;
}

/* Hosts may have different copies of the file, and ranks with different columns would deadlock. */
static Status require_same_file(const Reader *reader) {
    const CsvFile *file = &reader->file;
    uint64_t maxima[] = {file->size, ~file->size, file->names.count, ~file->names.count};
    exchange_reduce(reader->comm, maxima, COUNT_OF(maxima), MPI_UINT64_T, MPI_MAX);
    if (maxima[0] != ~maxima[1] || maxima[2] != ~maxima[3])
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is not the same file for every rank; give each host the same copy, and finish "
                       "writing it first",
                       file->path);
    return STATUS_OK;
}

Status reader_open(Reader *reader, const char *path) {
    Activity before = meter_activity(ACTIVITY_IO);
    Status status = open_file(reader, path);
    meter_activity(before);
    TRY(exchange_agree_on_status(reader->comm, status));
    TRY(require_same_file(reader));
    if (!reader->column_readers.count)
        return FAILURE(STATUS_BAD_INPUT, "the list of columns to read from %s is empty; pass NULL for all",
                       path);
    return reader_exclude_totals(reader);
}

void reader_free(Reader *reader) {
    EACH (column_reader, &reader->column_readers)
        column_release(column_reader->column);
    free(reader->column_readers.items);
    csv_close_file(&reader->file);
    *reader = (Reader){};
}

Status reader_read_frame(Reader *reader, mmf_frame **frame) {
    TRY(reader_read_rows(reader, nullptr));
    TRY(reader_agree_on_types(reader));
    *frame = make_frame(reader);
    return STATUS_OK;
}

static Status read_csv(MPI_Comm comm, const char *path, const mmf_read_options *options, bool skip_totals,
                       mmf_distribution distribution, mmf_frame **frame) {
    *frame = nullptr;
    const mmf_read_options defaults = {};
    AUTO(reader_free)
    Reader reader = {
        .comm = comm_get_private(comm), .options = options ? options : &defaults, .skip_totals = skip_totals};
    TRY(reader_open(&reader, path));
    TRY(reader_read_frame(&reader, frame));
    reader_free(&reader); /* Otherwise the columns split by rows would outlive their redistribution. */
    *frame = frame_convert_distribution(*frame, distribution);
    return STATUS_OK;
}

mmf_status mmf_read_csv(MPI_Comm comm, const char *path, const mmf_read_options *options,
                        mmf_distribution distribution, mmf_frame **frame) {
    return read_csv(comm, path, options, false, distribution, frame);
}

mmf_status mmf_read_csv_without_totals(MPI_Comm comm, const char *path, const mmf_read_options *options,
                                       mmf_distribution distribution, mmf_frame **frame) {
    return read_csv(comm, path, options, true, distribution, frame);
}
