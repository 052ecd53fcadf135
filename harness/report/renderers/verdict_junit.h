/* A comparison as JUnit XML. */
#pragma once

#include "harness/analysis/gate/comparison.h"

#include <stdio.h>

/* GATE_REGRESSION is a <failure>, and GATE_UNDECIDED is an <error>. */
void verdict_write_junit(const Comparison *comparison, FILE *out);
/* For a command that ends without a comparison: one test case with `message`. */
void verdict_write_junit_message(bool is_error, const char *message, FILE *out);
