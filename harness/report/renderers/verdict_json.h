/* Comparisons and trends as JSON documents; docs/regression-gate.md lists the keys. */
#pragma once

#include "harness/analysis/gate/comparison.h"
#include "harness/analysis/gate/trend.h"

#include <stdio.h>

void verdict_write_json(const Comparison *comparison, FILE *out);
void trend_write_json(const Trend *trend, FILE *out);
