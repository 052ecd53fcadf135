/* Creates a plan from benchmark names, suites and options. */
#pragma once

#include "harness/planning/options.h"
#include "harness/planning/plan.h"

/* Plans the operands (the suite `quick` if there are none) or the command after "--". Ignores the options in
 * `caller_options`, which ends with nullptr and may be nullptr. Any other option that no job uses is an
 * error. Free the plan even after a failure. */
[[nodiscard]] Status plan_create(const Arguments *arguments, const Option *const *caller_options, Plan *plan);
