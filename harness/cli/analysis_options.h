/* The options and operands that `show` and `report` share. */
#pragma once

#include "harness/analysis/analysis.h"
#include "harness/util/arguments.h"

/* --statistic and --baseline. */
extern const Option analysis_options[];
/* Reads the runs that the operands name, and analyses them with those options. `runs` and `analysis` start as
 * {}; free both after a failure too. */
[[nodiscard]] Status analysis_load_from_arguments(const Arguments *arguments, Runs *runs, Analysis *analysis);
