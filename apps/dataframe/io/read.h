/* The steps of reading a CSV file over ranks, in their order. All are collective, except reader_warn and
 * reader_free. */
#pragma once

#include "apps/dataframe/core/frame.h"
#include "apps/dataframe/io/read_range.h"

/* Initialize `comm` and `options`, and zero the rest. */
typedef struct {
    MPI_Comm comm;
    const mmf_read_options *options;
    bool skip_totals; /* optional; options->numeric_only implies it */
    CsvFile file;
    ReadRange range;
    VECTOR(ColumnReader) column_readers; /* the index, if there is one, comes last */
    size_t rows;                         /* this rank's */
} Reader;

/* Creates a ColumnReader for each requested column. Call reader_free after a failure too. */
[[nodiscard]] Status reader_open(Reader *reader, const char *path);
/* The last step of reader_open: fills file.excluded_rows if `skip_totals` or `numeric_only` is set. */
[[nodiscard]] Status reader_exclude_totals(Reader *reader);
/* Reads this rank's rows, replacing any read before. `consumer` may be nullptr. */
[[nodiscard]] Status reader_read_rows(Reader *reader, const BatchConsumer *consumer);
/* A new array of each column's TypeSet, combined over all ranks. */
TypeSet *reader_reduce_seen_types(const Reader *reader);
/* Gives each column the type that all ranks' fields need, or omits it with a warning. Rereads a column in
 * which text, a unit or another decimal mark appeared. */
[[nodiscard]] Status reader_agree_on_types(Reader *reader);
/* Calls reader_read_rows and reader_agree_on_types, and creates a frame split by rows. */
[[nodiscard]] Status reader_read_frame(Reader *reader, mmf_frame **frame);
/* Calls options->warn on rank 0. */
void reader_warn(const Reader *reader, const char *format, ...) PRINTF_LIKE(2);
void reader_free(Reader *reader);
