/* A timings CSV in memory, and the steps that decide what its rows and columns mean, in their order. */
#pragma once

#include "harness/csv/csv.h"
#include "harness/importers/import.h"

/* The roles up to ROLE_SOURCE name a series. Those before ROLE_SIZE have one column at most. */
typedef enum {
    ROLE_BENCHMARK,
    ROLE_VARIANT,
    ROLE_INPUT,
    ROLE_FABRIC,
    ROLE_LABEL,
    ROLE_SOURCE,
    ROLE_LAUNCH,
    ROLE_RANKS,
    ROLE_THREADS,
    ROLE_BYTES,
    ROLE_TIME,
    ROLE_SIZE,       /* a problem size in any unit, which may grow with the workers */
    ROLE_SERIES,     /* each value is a series of its own */
    ROLE_IGNORE,     /* a result, or the identity of a launch */
    ROLE_ANNOTATION, /* ignored as long as it has one value at each point */
    ROLE_UNDECIDED,
} ColumnRole;

/* As `--column` spells them. */
extern const char *const ROLE_NAMES[ROLE_ANNOTATION];

/* What the name of a column without a role suggests. */
typedef enum {
    HINT_NONE,
    HINT_COUNTER,
    HINT_TIMESTAMP,
    HINT_RESULT,
    HINT_WORKERS,
    HINT_WORKER_INDEX,
    HINT_HOST,
    HINT_DESCRIPTION, /* a revision or a remark */
    HINT_SIZE,        /* the work may grow with any power of it */
    HINT_ITEM_COUNT,  /* a size that the work is in proportion to */
} ColumnHint;

typedef struct {
    ColumnRole role;
    ColumnHint hint;
    char decimal; /* for ambiguous numbers; valid if has_decimal */
    bool has_decimal;
    bool has_credential_name;
} TimingsColumn;

typedef struct {
    size_t line, first_cell;
    double seconds;        /* NaN for a failed launch */
    double ranks, threads; /* ranks is 0 if the file does not say */
    double bytes;          /* -1 if the file does not say */
    bool is_weak;
    Strings parameters; /* NAME=VALUE */
} TimingsRow;

typedef struct {
    Import *import;
    CsvFile file;
    TimingsColumn *columns;      /* one for each of the file's names */
    int role_columns[ROLE_SIZE]; /* -1 where no column has the role */
    double time_unit;            /* in seconds */
    VECTOR(TimingsRow) rows;
    VECTOR(size_t) cell_offsets;
    Bytes cell_text;
} TimingsTable;

/* Gives roles from `--column` and from names, and hints to the other columns. */
[[nodiscard]] Status timings_assign_roles(TimingsTable *table);
/* Reads the rows, without totals and repeated headers, and parses their numbers. */
[[nodiscard]] Status timings_load_rows(TimingsTable *table);
/* Gives the other columns a role from their values, and fills each row's `parameters` and `is_weak`. */
[[nodiscard]] Status timings_split_series(TimingsTable *table);

/* Trimmed. */
static inline const char *timings_get_cell(const TimingsTable *table, const TimingsRow *row, size_t column) {
    return table->cell_text.items + table->cell_offsets.items[row->first_cell + column];
}

/* `fallback` if the cell is empty or no column has the role. */
static inline const char *timings_get_text(const TimingsTable *table, const TimingsRow *row, ColumnRole role,
                                           const char *fallback) {
    int column = table->role_columns[role];
    const char *text = column < 0 ? "" : timings_get_cell(table, row, (size_t)column);
    return *text ? text : fallback;
}

/* NaN for an empty cell. Text and ambiguous numbers are failures. */
[[nodiscard]] Status timings_parse_number(TimingsTable *table, const TimingsRow *row, size_t column,
                                          double *value);
/* SOURCE_EMULATED, SOURCE_SIMULATED or SOURCE_PUBLISHED if the row says so, else SOURCE_IMPORTED. */
Source timings_get_source(const TimingsTable *table, const TimingsRow *row);
/* The row's names and parameters as one new string. */
char *timings_format_series_key(const TimingsTable *table, const TimingsRow *row) NEVER_NULL;
