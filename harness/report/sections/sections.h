/* The sections of `show` and `report`; report.c sets their order. Each adds its findings, headings, tables
 * and figures to `page`, or nothing if `analysis` has no points for it. */
#pragma once

#include "harness/analysis/analysis.h"
#include "harness/report/page.h"

void report_add_studies(const Analysis *analysis, Page *page);
void report_add_sweeps(const Analysis *analysis, Page *page);
void report_add_kernels(const Analysis *analysis, Page *page);
void report_add_links(const Analysis *analysis, Page *page);
void report_add_runs(const Analysis *analysis, Page *page);
