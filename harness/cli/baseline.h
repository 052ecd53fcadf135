/* How `baseline` and `gate` put runs into a named baseline. */
#pragma once

#include "harness/analysis/gate/conditions.h"

/* Adds `runs` to the baseline, or replaces it with them. If their conditions are degraded or differ from the
 * baseline's, it stays unchanged and *rejection is the newly allocated reason; otherwise that is nullptr. */
[[nodiscard]] Status baseline_admit_runs(const char *store, const char *name, const Runs *runs, bool replace,
                                         ConditionSet allowed, char **rejection);
