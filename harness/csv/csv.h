/* The CSV reader; docs/csv.md lists the dialects. This header opens a file and reads it row by row, and
 * scanner.h reads any byte range in batches.
 *
 *     CsvReader reader = csv_reader_create(&file);
 *     while (csv_read_row(&reader))
 *         use(reader.fields.items[column], reader.line);
 *     status = csv_reader_finish(&reader);
 */
#pragma once

#include "harness/csv/scanner.h"

/* Finds the dialect and the header. `options` may be nullptr. After a failure there is nothing to close. */
[[nodiscard]] Status csv_open_file(const char *path, const CsvOptions *options, CsvFile *file);
void csv_close_file(CsvFile *file);
/* Releases the mapped pages from *released to `position` in steps of 4 MiB, and advances *released. They stay
 * readable. */
void csv_release_pages(const CsvFile *file, size_t *released, size_t position);

/* The position of the column with this name, else of the first whose name differs only in case, spaces,
 * hyphens and underscores, else -1. */
int csv_find_column(const CsvFile *file, const char *name);
/* The same, but an absent column is a failure that lists those present. */
[[nodiscard]] Status csv_require_column(const CsvFile *file, const char *name, int *column);

typedef struct {
    Strings fields; /* one for each of the file's names, unquoted; replaced by the next row */
    size_t line;    /* where the row starts, from 1 */

    CsvScanner scanner;
    size_t next_row, counted_to;
} CsvReader;

CsvReader csv_reader_create(const CsvFile *file);
/* False at the end or at a malformed row. Skips rows whose fields are all empty. */
bool csv_read_row(CsvReader *reader);
/* The current row's number in a column, or NaN if it is empty or marked as missing. Other text is a failure
 * that names the line and the column. */
[[nodiscard]] Status csv_read_number(const CsvReader *reader, int column, double *value);
/* Releases the reader, and fails if it stopped at a malformed row. */
[[nodiscard]] Status csv_reader_finish(CsvReader *reader);
