#include "harness/cli/command.h"
#include "harness/util/scope.h"

static constexpr int SYNOPSIS_WIDTH = 22;

const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "harness/cli/commands.def"
#undef COMMAND
    nullptr};

void help_print_overview(void) {
    puts("mpimeter measures MPI interconnects and parallel kernels, and analyses and plots the results.\n\n"
         "Usage: mpimeter COMMAND [OPTION...]\n\nCommands:");
    for (const Command *const *command = commands; *command; command++)
        printf("  %-10s %s\n", (*command)->name, (*command)->summary);
    puts("\nExamples:\n  mpimeter run\n  mpimeter run pingpong --hosts a,b\n  mpimeter run --help");
}

void help_print_command(const Command *command) {
    printf("%s\n\nUsage: mpimeter %s %s\n", command->summary, command->name, command->operands);
    if (command->options)
        puts("\nOptions:");
    for (const Option *const *table = command->options; table && *table; table++)
        for (const Option *option = *table; option->name; option++) {
            AUTO_FREE char *synopsis =
                text_format("--%s %s", option->name, option->value ? option->value : "");
            if (strlen(synopsis) > SYNOPSIS_WIDTH)
                printf("  %s\n  %*s %s\n", synopsis, SYNOPSIS_WIDTH, "", option->help);
            else
                printf("  %-*s %s\n", SYNOPSIS_WIDTH, synopsis, option->help);
        }
    if (command->takes_parameters)
        puts("\n`mpimeter list` shows each benchmark's own options.");
    puts("\nExamples:");
    AUTO(strings_free) Strings examples = strings_split(command->examples, "\n");
    EACH (example, &examples)
        printf("  %s\n", *example);
}
