/* The labels of the rows in which a spreadsheet summarizes the others. */
#pragma once

#include "harness/csv/scanner.h"

/* The relative difference allowed between a total of unrounded values and the sum of the printed ones. */
constexpr double CSV_TOTAL_TOLERANCE = 0.005;

typedef enum { CSV_NO_SUMMARY, CSV_SUMMARY_SUM, CSV_SUMMARY_MEAN, CSV_SUMMARY_OTHER } CsvSummary;

/* Ignores case, spaces, and a colon or period at the end. */
CsvSummary csv_classify_label(CsvField label);
/* Whether any word of `label` names a sum, as in "East Total" or "Total (USD)". */
bool csv_has_sum_word(CsvField label);
