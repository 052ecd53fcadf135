/* A table that is built once and written in any format. It copies all text, and escapes it on output. */
#pragma once

#include "harness/report/quantity.h"
#include "harness/util/string_map.h"

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD } Tone;

typedef struct {
    char *text;
    Estimate number; /* undefined in a cell of text */
    Unit unit;
    Tone tone;
    uint32_t footnotes; /* bit i refers to Table.footnotes.items[i] */
} Cell;

typedef struct {
    char *title;
    Strings columns, footnotes;
    StringMap notes;
    VECTOR(Cell) cells;  /* row by row */
    bool detail;         /* omitted from the brief form that `run` prints */
    bool hide_intervals; /* in all formats but CSV and JSON, to limit the width */
} Table;

Table *table_create(const char *title) NEVER_NULL;
void table_free(Table *table);
/* Name all columns, then add cells from left to right: a full row starts the next. */
#define TABLE_COLUMNS(table, ...) STRINGS_ADD(&(table)->columns, __VA_ARGS__)
void table_add_text(Table *table, const char *format, ...) PRINTF_LIKE(2);
void table_add_blank(Table *table);
/* NAN and NO_ESTIMATE give a blank cell. */
void table_add_number(Table *table, double value, Unit unit);
void table_add_estimate(Table *table, Estimate estimate, Unit unit);

/* These two apply to the last cell. Cells with the same footnote share its letter. */
void table_set_severity(Table *table, Tone tone);
void table_add_footnote(Table *table, const char *text);
/* A line below the table, unless it is there already. */
void table_add_note(Table *table, const char *format, ...) PRINTF_LIKE(2);

size_t table_count_rows(const Table *table);
/* Appends the footnotes of `cell` that `texts` lacks. */
void table_collect_footnotes(const Table *table, const Cell *cell, Strings *texts);
