/* The state of one compare or gate command, and the outputs of its verdict. */
#pragma once

#include "harness/analysis/gate/comparison.h"
#include "harness/report/renderers/format.h"
#include "harness/util/arguments.h"

typedef struct {
    GateRules rules;
    Format format;
    bool prints_junit, shows_all_rows;
    const char *junit_path, *report_directory;
    bool owns_junit_file; /* it is not an input, so it may be written */
    bool has_written_outputs;
    GateVerdict verdict; /* GATE_PASS until evaluation_write_outputs */
    char *rejection;     /* why the baseline refused the run, which makes a pass undecided; owned */
} Evaluation;

/* Refuses outputs that are inputs, and replaces an existing --junit file with an error, which remains if the
 * process is killed. It borrows from `arguments`. Call evaluation_finish after a failure too. */
[[nodiscard]] Status evaluation_parse_arguments(const Arguments *arguments, Evaluation *evaluation);
/* Prints the verdict and writes the requested files. A write error fails the call only if the verdict is
 * GATE_PASS; otherwise it is logged, so that it does not hide the verdict. */
[[nodiscard]] Status evaluation_write_outputs(Evaluation *evaluation, const Comparison *comparison);
/* Makes the --junit file agree with the command's `status`, sets *verdict, frees `evaluation`, and returns
 * the final status. */
[[nodiscard]] Status evaluation_finish(Evaluation *evaluation, Status status, GateVerdict *verdict);
