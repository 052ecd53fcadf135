/* Flattens operands and nested suites into the benchmarks and programs that they name. */
#pragma once

#include "harness/planning/plan.h"

/* A benchmark or a program, with the options of the suite lines that included it. */
typedef struct {
    const char *benchmark; /* nullptr for the program in `arguments.command` */
    char *location;        /* the prefix of its error messages: "FILE, line N: ", or "" */
    Arguments arguments;
} Target;

typedef VECTOR(Target) Targets;

/* Appends the targets of the operands and the command in `arguments`, and adds suite names and notes to the
 * plan. The targets of one suite line are adjacent. */
[[nodiscard]] Status targets_collect(Plan *plan, const Arguments *arguments, Targets *targets);
void targets_free(Targets *targets);
