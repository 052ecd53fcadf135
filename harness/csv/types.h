/* The types that the modules of the CSV reader share. */
#pragma once

#include "harness/util/text.h"

#include <stdint.h>

/* This many bytes after a file's data, and after any field, may be read. */
enum { CSV_PADDING = 64 };

typedef struct {
    const char *encoding; /* an iconv name; nullptr is UTF-8 */
    char separator;       /* 0 detects tab, semicolon, comma or bar */
    char decimal;         /* '.' or ','; 0 detects it */
    const char *expected; /* a column name that identifies the header row; may be nullptr */
} CsvOptions;

typedef struct {
    char *path;
    Strings names; /* trimmed and unique: a repeat of "a" is "a.1", and a blank is "Unnamed: N" */
    const char *data;
    size_t size;
    size_t body; /* the offset of the first row below the header */
    char separator;
    char decimal;               /* '.', ',', CSV_BOTH_MARKS, or 0 if a comma-separated file shows no mark */
    bool padded;                /* spaces around fields are layout, not data */
    size_t mapped;              /* the length of the mapping, or 0 if `data` was allocated */
    struct MappingGuard *guard; /* nullptr unless the file is mapped */

    VECTOR(size_t) excluded_rows; /* ascending offsets of rows that csv_scan_batch skips; the file owns it */
} CsvFile;

typedef struct {
    const char *text; /* not NUL-terminated */
    size_t size;
} CsvField;

typedef enum {
    CSV_NO_ERROR,
    CSV_OPEN_QUOTE,
    CSV_AFTER_QUOTE,
    CSV_LONG_ROW,
    CSV_FIELD_COUNT,
    CSV_NOT_UTF8,
} CsvError;

typedef VECTOR(uint32_t) CsvOffsets;

typedef struct {
    const CsvFile *file;
    size_t position; /* where the next row starts */
    size_t end;      /* rows that start here or later are not scanned */
    size_t batch_bytes, max_row_bytes;

    /* The batch: field c of row r starts at base + starts[rows[r] + c] and ends a byte before the next. */
    const char *base;
    CsvOffsets starts, rows;
    CsvOffsets row_ends; /* for every line, blank or not, the index in `starts` of the line after it */
    Bytes unquoted;

    CsvError error;
    size_t error_offset, error_field_count;
} CsvScanner;
