/* Parses plain decimal numbers, eight at a time. Requires AVX-512. */
#pragma once

#include "harness/csv/scanner.h"

/* Some rows of one column of a scanner's batch. */
typedef struct {
    const CsvScanner *scanner;
    size_t column;
    const uint32_t *rows;
    size_t count;
} CsvCells;

/* Parses the cells up to the first that is neither empty nor a minus and digits around `mark`, and returns
 * the number parsed. It may also stop at a long or hard-to-round one. Overwrites up to `count` values of
 * `output`. */
size_t csv_parse_float64_avx512(const CsvCells *cells, char mark, double *output);
