/* Findings, then sections of paragraphs, tables and figures: printed as text, or saved as a web page. */
#pragma once

#include "harness/report/figure.h"
#include "harness/report/table.h"

/* Exactly one field is set. */
typedef struct {
    const char *heading, *paragraph;
    Table *table;
    Figure *figure;
} Block;

/* Starts as {.title = "..."}. It owns its tables and figures. */
typedef struct {
    const char *title, *subtitle;
    Strings warnings;       /* conditions that limit the results' validity */
    Strings findings;       /* sentences shown first */
    Strings minor_findings; /* report_create_page puts these after every section's findings */
    Strings command_lines;  /* of users' programs that titles quote; file names leave out their arguments */
    VECTOR(Block) blocks;
    size_t brief_block_count; /* if not 0, the brief form ends after this many blocks */
    VECTOR(void *) allocations;
} Page;

void page_free(Page *page);
/* Frees `memory` along with the page, and returns it. */
void *page_retain_memory(Page *page, void *memory);
/* Formatted text that the page owns. */
const char *page_format_text(Page *page, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
/* The same for the joined items of `list`, which it empties. */
const char *page_join_strings(Page *page, Strings *list, const char *separator) NEVER_NULL;

/* The same for `text` with a capital first letter. */
const char *page_capitalize_text(Page *page, const char *text);

/* Starts a section. */
void page_add_heading(Page *page, const char *format, ...) PRINTF_LIKE(2);
void page_add_paragraph(Page *page, const char *format, ...) PRINTF_LIKE(2);
/* These add an empty table or figure for the caller to fill. One that stays empty is left out. */
Table *page_add_table(Page *page, const char *title);
Figure *page_add_figure(Page *page, FigureKind kind, const char *title, Axis x, Axis y);
