/* A log file as lines, and the tables of results that importers find in it. */
#pragma once

#include "harness/importers/import.h"

typedef struct {
    Import *import;
    const char *path;
    VECTOR(char *) lines; /* trimmed, and without the launcher's rank labels */
    Strings unsupported;  /* titles of tables that match no benchmark */
    VECTOR(LogTable) tables;
} Log;

/* Splits `text` in place; the log borrows it. */
Log log_create(Import *import, const char *path, char *text);
void log_free(Log *log);

/* import_begin_launch for a table whose first row is at `line_index`. */
LaunchRecord *log_begin_launch(Log *log, size_t line_index, const char *benchmark, const char *variant);
/* Records that the latest table has a row at `line_index`. */
void log_extend_table(Log *log, size_t line_index);
/* Whether `bytes` exceeds the last size of `launch`, which may be nullptr. Otherwise a new table has begun.
 */
bool log_continues_table(const LaunchRecord *launch, uint64_t bytes);
void log_note_incomplete_row(Log *log, size_t line_index);

/* A number as a tool printed it. */
typedef struct {
    double value, step; /* `step` is the unit of its last digit */
} PrintedNumber;

/* Plain decimals only: no sign, exponent, "nan" or "inf". */
bool log_parse_number(const char *word, PrintedNumber *number);
bool log_parse_integer(const char *word, uint64_t *integer);
