/* The options that compare, gate, baseline and trend share. */
#pragma once

#include "harness/analysis/gate/comparison.h"
#include "harness/util/arguments.h"

/* --baselines */
extern const Option store_options[];
/* --threshold and --report */
extern const Option history_options[];
/* --allow */
extern const Option condition_options[];
/* The other options of compare and gate. */
extern const Option verdict_options[];

/* The directory of named baselines. */
const char *gate_options_get_store(const Arguments *arguments);
[[nodiscard]] Status gate_options_parse_threshold(const Arguments *arguments, double *threshold);
[[nodiscard]] Status gate_options_parse_allowed_conditions(const Arguments *arguments, ConditionSet *allowed);
/* `rules` starts as {}. Free its limits after a failure too. */
[[nodiscard]] Status gate_options_parse_rules(const Arguments *arguments, GateRules *rules);
/* Fails if the option `name` is repeated, where ignoring its earlier values could hide a regression. */
[[nodiscard]] Status gate_options_check_single_value(const Arguments *arguments, const char *name);
