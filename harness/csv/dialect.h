/* Detects a CSV file's dialect and header from its first rows. */
#pragma once

#include "harness/csv/types.h"

/* Fills all of `file` but its path and its data. */
[[nodiscard]] Status csv_detect_dialect(CsvFile *file, const CsvOptions *options);
/* Whether two column names differ only in case, spaces, hyphens and underscores. */
bool csv_match_names(CsvField field, const char *name);
