/* Every metric of every point, for programs. docs/reports.md has the columns. */
#pragma once

#include "harness/analysis/analysis.h"
#include "harness/report/page.h"

#include <stdio.h>

void export_write_csv(const Analysis *analysis, FILE *out);
/* The same rows, with the runs, the failures and the page's sentences. */
void export_write_json(const Analysis *analysis, const Page *page, FILE *out);
