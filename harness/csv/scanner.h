/* Finds the rows and fields in any byte range of an open CSV file, a batch at a time. */
#pragma once

#include "harness/csv/types.h"

/* For the rows that start from `begin`, which must be the start of a row, up to `end`. */
CsvScanner csv_scanner_create(const CsvFile *file, size_t begin, size_t end);
/* Scans the next batch of scanner->rows.count rows, without blank or excluded ones. False after an error, or
 * at the end, where scanner->position is the start of the first row not scanned. */
bool csv_scan_batch(CsvScanner *scanner);
/* The same without regard to the header: fills only `base`, `starts` and `row_ends`. */
bool csv_scan_lines(CsvScanner *scanner);
/* The scanner's error as a Status. Counting its line number takes time linear in the offset. */
[[nodiscard]] Status csv_scanner_get_status(const CsvScanner *scanner);
void csv_scanner_free(CsvScanner *scanner);

/* The likely start of the first row at or after `offset`. A quoted field can contain line ends, so the result
 * is valid only if the scanner of the previous range stops at the same offset. */
size_t csv_guess_row_start(const CsvFile *file, size_t offset);
size_t csv_count_line_ends(const CsvFile *file, size_t begin, size_t end);

/* Removes padding and quotes. The result may point into `buffer`, and is then valid until its next use. */
CsvField csv_unquote_field(const CsvFile *file, CsvField raw, Bytes *buffer);

/* The field at an index of `starts`, as it stands in the file. */
static inline CsvField csv_get_raw_field(const CsvScanner *scanner, size_t index) {
    const uint32_t *start = scanner->starts.items + index;
    return (CsvField){scanner->base + start[0], start[1] - start[0] - 1};
}

/* The result is valid until the next call. */
static inline CsvField csv_get_field(CsvScanner *scanner, size_t row, size_t column) {
    CsvField raw = csv_get_raw_field(scanner, scanner->rows.items[row] + column);
    return *raw.text == '"' || scanner->file->padded
               ? csv_unquote_field(scanner->file, raw, &scanner->unquoted)
               : raw;
}

static inline size_t csv_get_row_offset(const CsvScanner *scanner, size_t row) {
    return (size_t)(csv_get_raw_field(scanner, scanner->rows.items[row]).text - scanner->file->data);
}
