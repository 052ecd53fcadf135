#include "harness/cli/command.h"
#include "harness/storage/schema.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/version.h"

static constexpr int VERDICT_EXIT_STATUSES[] = {[GATE_PASS] = 0, [GATE_REGRESSION] = 1, [GATE_UNDECIDED] = 3};

static bool has_help_option(char *const *words) {
    for (; *words && !text_equals(*words, "--"); words++)
        if (text_equals(*words, "--help") || text_equals(*words, "-h"))
            return true;
    return false;
}

/* mpirun's -np, or an option whose dashes a word processor joined, would otherwise be parsed as an operand.
 */
static Status check_operands(const Strings *operands) {
    EACH (word, operands)
        if ((**word == '-' || text_starts_with(*word, "–") || text_starts_with(*word, "—")) &&
            !file_exists(*word))
            return FAILURE(STATUS_BAD_INPUT,
                           "%s is unknown; options start with two plain dashes, and --help lists them",
                           *word);
    return STATUS_OK;
}

static Status execute_command(const Command *command, char *const *words, GateVerdict *verdict) {
    AUTO(arguments_free) Arguments arguments = {};
    Status status = arguments_parse(words, command->options, command->takes_parameters, &arguments);
    if (!status)
        status = check_operands(&arguments.operands);
    /* Where no program can follow, -- only ends the options. */
    if (!strstr(command->operands, "-- PROGRAM")) {
        strings_extend(&arguments.operands, &arguments.command);
        strings_free(&arguments.command);
    }
    if (!status)
        status = command->run ? command->run(&arguments) : command->evaluate(&arguments, verdict);
    else if (command->on_parse_error)
        command->on_parse_error(words);
    return status;
}

static Status dispatch_command(char *const *words, GateVerdict *verdict) {
    bool is_help = text_equals(words[0], "help");
    const char *name = words[is_help];
    if (!name || text_equals(name, "--help") || text_equals(name, "-h")) {
        help_print_overview();
        return words[0] ? STATUS_OK : FAILURE(STATUS_BAD_INPUT, "name a command");
    }
    if (text_equals(name, "--version")) {
        puts("mpimeter " MPIMETER_VERSION);
        return STATUS_OK;
    }
    for (const Command *const *command = commands; *command; command++)
        if (text_equals((*command)->name, name)) {
            if (!is_help && !has_help_option(words))
                return execute_command(*command, words + 1, verdict);
            help_print_command(*command);
            return STATUS_OK;
        }
    return FAILURE(STATUS_BAD_INPUT, "'%s' is not a command; `mpimeter --help` lists them", name);
}

int main(int argc, char **argv) {
    (void)argc;
    schema_install_allocator();
    GateVerdict verdict = GATE_PASS;
    Status status = dispatch_command(argv + 1, &verdict);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot write to standard output");
    if (status == STATUS_BAD_INPUT || status == STATUS_FAILED)
        log_message("%s", error_get_message());
    return status ? (int)status : VERDICT_EXIT_STATUSES[verdict];
}
