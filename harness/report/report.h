/* Builds the page that `show`, `report` and `run` present. */
#pragma once

#include "harness/analysis/analysis.h"
#include "harness/report/page.h"

#include <stdio.h>

/* Every section, in order. The page borrows from `analysis`. */
Page report_create_page(const Analysis *analysis);

/* The brief terminal form, with the default statistic and baseline. */
void report_print_summary(const Runs *runs, FILE *out);
