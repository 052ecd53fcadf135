/* Finds the separators and line ends outside quotes, CSV_BLOCK bytes at a time. */
#pragma once

#include "harness/csv/types.h"

enum { CSV_BLOCK = 64 };

static inline bool csv_is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* Appends to the scanner's `starts` and `row_ends`, until a line ends after `min_bytes` or an error occurs.
 * Returns whether the bytes include NUL or non-ASCII. */
bool csv_scan_blocks(CsvScanner *scanner, size_t min_bytes);
