/* A comparison as a page. */
#pragma once

#include "harness/analysis/gate/comparison.h"
#include "harness/report/page.h"

/* The verdict's sentences and tables. Unless `shows_all_rows`, each table keeps only its worst rows. */
Page verdict_create_page(const Comparison *comparison, bool shows_all_rows);
void verdict_add_figures(Page *page, const Comparison *comparison);
