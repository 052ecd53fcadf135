/* The qualifications of a result, as notes, footnotes and inline text. */
#pragma once

#include "harness/report/sections/selection.h"

/* Adds the statistic, the number of launches, and the caveats that all the points share. */
void caveats_add_to_table(Table *table, const Analysis *analysis, const Selection *shown);
/* After caveats_add_to_table: gives the last cell a footnote for each further caveat of its point. */
void caveats_add_to_cell(Table *table, const Summary *summary);
void caveats_add_to_figure(Figure *figure, const Analysis *analysis, const Selection *shown);
/* A few words to follow a number in a sentence, such as " (one host, 3 launches)"; or "". */
const char *caveats_format_inline(Page *page, const Summary *summary, const Summary *other);
/* The name, followed by the flags of any of the points, as in "tcp [one host]". */
const char *caveats_append_flags(Page *page, const char *name, const Selection *points);
