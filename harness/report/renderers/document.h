/* Writes a table or a page to a stream. */
#pragma once

#include "harness/report/page.h"
#include "harness/report/renderers/format.h"

#include <stdio.h>

/* CSV and JSON hold bare numbers in seconds and bytes. LaTeX and HTML are fragments. */
void table_write(const Table *table, Format format, FILE *out);
/* Prints all but the figures, for a terminal or as Markdown or LaTeX. The LaTeX compiles alone, and under
 * \input. `brief` omits paragraphs and the tables marked `detail`. */
void page_print(const Page *page, Format format, bool brief, FILE *out);
