/* Decides which tables of the logs are launches of one series. Text that a job script prints between tables,
 * such as "== one host ==", separates series. */
#pragma once

#include "harness/importers/log.h"

/* Gives tables of different series different parameters, or fails if that is ambiguous. The log has a table.
 */
[[nodiscard]] Status log_separate_tables(Log *log);
