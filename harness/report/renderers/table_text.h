/* The terminal, Markdown, LaTeX and HTML formats of a table. Call table_write instead. */
#pragma once

#include "harness/report/renderers/format.h"
#include "harness/report/table.h"

#include <stdio.h>

void table_write_text(const Table *table, Format format, FILE *out);

/* Wraps the text; `lead` starts its first line, and later lines are indented as far. */
void terminal_write_paragraph(FILE *out, const char *style, const char *lead, const char *text);
