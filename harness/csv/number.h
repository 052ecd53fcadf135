/* Numbers in CSV fields. Each is the double that strtod gives in the C locale, whatever the locale is. */
#pragma once

#include "harness/csv/scanner.h"

/* The powers of five that fit in 63 bits. */
extern const uint64_t CSV_POWERS_OF_FIVE[28];

/* A `decimal` where either mark is possible, so that 1.234 is as ambiguous as 1,234. With 0, only 1,234 is.
 */
enum { CSV_BOTH_MARKS = '*' };

typedef enum {
    CSV_INTEGER, /* fits in 64 bits */
    CSV_FLOAT64,
    CSV_MISSING,   /* empty, or a marker such as NA, n/a, NaN or null */
    CSV_AMBIGUOUS, /* such as 1,234 where the decimal mark is unknown */
    CSV_TEXT,
} CsvKind;

typedef struct {
    double float64;  /* NaN unless the kind is CSV_INTEGER or CSV_FLOAT64 */
    int64_t integer; /* set for an integer */
} CsvNumber;

/* `field` is unquoted, with CSV_PADDING readable bytes after it. `decimal` is as in CsvFile. */
CsvKind csv_parse_number(CsvField field, char decimal, CsvNumber *number);
/* Parses a column of the batch from `row` on, with NaN for an empty field, and returns the number parsed.
 * Stops at a field that needs csv_parse_number. `values` has capacity for all those rows. */
size_t csv_parse_float64_column(const CsvScanner *scanner, size_t column, size_t row, char decimal,
                                double *values);
bool csv_is_missing(CsvField field);
/* True or False, in any case. */
bool csv_is_boolean(CsvField field);
/* The decimal mark that this field can only be read with, or 0. */
char csv_infer_decimal_mark(CsvField field);
/* Whether the field is like 1.200: a valid number with either mark, whose last zero a program that writes 950
 * without decimals would have dropped. */
bool csv_is_likely_point_grouped(CsvField field);
/* Returns an error that quotes `field` with its line and column, followed by `problem`. */
[[nodiscard]] Status csv_report_bad_field(const CsvFile *file, size_t line, size_t column, CsvField field,
                                          const char *problem);
/* The same, for a field of `kind` where a number is required. */
[[nodiscard]] Status csv_report_non_number(const CsvFile *file, size_t line, size_t column, CsvField field,
                                           CsvKind kind);
