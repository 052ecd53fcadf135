/* A command is one file that defines one descriptor, plus an entry in commands.def. */
#pragma once

#include "harness/analysis/gate/verdict.h"
#include "harness/util/arguments.h"

typedef struct {
    const char *name;
    const char *operands; /* such as "RUN... --out DIR" */
    const char *summary;
    const Option *const *options; /* tables, ending with nullptr */
    bool takes_parameters;        /* accepts the benchmarks' own options too */
    const char *examples;         /* one command a line */
    /* main prints the message of STATUS_BAD_INPUT and STATUS_FAILED. */
    Status (*run)(const Arguments *arguments);
    /* Replaces `run` in a command that has a verdict. After STATUS_OK, *verdict selects the exit status. */
    Status (*evaluate)(const Arguments *arguments, GateVerdict *verdict);
    /* Optional. Called instead of `run` if `words` cannot be parsed; it must keep error_get_message(). */
    void (*on_parse_error)(char *const *words);
} Command;

#define COMMAND(name) extern const Command name##_command;
#include "harness/cli/commands.def"
#undef COMMAND

/* Ends with nullptr. */
extern const Command *const commands[];

void help_print_overview(void);
void help_print_command(const Command *command);
