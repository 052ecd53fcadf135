/* manual man|bash: prints the manual page or the words for completion from the commands' declarations. */
#include "harness/cli/command.h"
#include "harness/manual/completion.h"
#include "harness/planning/catalog.h"
#include "harness/util/scope.h"
#include "harness/version.h"

static void print_roff(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++)
        if (*text == '\n')
            fputs("\n\\&", stdout);
        else
            printf(*text == '-' ? "\\%c" : *text == '\\' ? "\\e" : "%c", *text);
    putchar('\n');
}

static void print_entry(const char *dashes, const char *name, const char *value, const char *help) {
    AUTO_FREE char *tag = text_format("%s%s %s", dashes, name, value ? value : "");
    puts(".TP");
    print_roff(tag);
    print_roff(help);
}

/* Of the parameters that share a name, the first gives the position and the last the text. */
static void print_parameters(void) {
    const ParameterManifests *parameters = catalog_get_parameters();
    EACH (first, parameters) {
        if (parameters_find(parameters, first->name) != first)
            continue;
        const ParameterManifest *last = first;
        EACH (parameter, parameters)
            if (text_equals(parameter->name, first->name))
                last = parameter;
        print_entry("--", last->name, parameter_get_value_hint(last), last->help);
    }
}

static void print_manual(void) {
    puts(".TH MPIMETER 1 \"\" \"mpimeter " MPIMETER_VERSION "\"\n.SH NAME\n"
         "mpimeter \\- measure MPI interconnects and parallel kernels\n.SH COMMANDS");
    for (const Command *const *command = commands; *command; command++) {
        printf(".SS mpimeter %s\n", (*command)->name);
        print_roff((*command)->operands);
        puts(".PP");
        print_roff((*command)->summary);
        for (const Option *const *table = (*command)->options; table && *table; table++)
            for (const Option *option = *table; option->name; option++)
                print_entry("--", option->name, option->value, option->help);
        puts(".PP\n.EX");
        print_roff((*command)->examples);
        puts(".EE");
    }
    puts(".SH BENCHMARKS");
    AUTO(strings_free) Strings names = catalog_list_benchmarks();
    EACH (name, &names)
        print_entry("", *name, nullptr, catalog_find_variant(*name, nullptr)->summary);
    puts(".SH BENCHMARK OPTIONS");
    print_parameters();
    puts(".SH EXIT STATUS");
    print_entry("", "0", nullptr, "Done; for compare and gate, no regression.");
    print_entry("", "1", nullptr, "Regression.");
    print_entry("", "2", nullptr, "Bad call or bad input.");
    print_entry("", "3", nullptr, "The comparison cannot be decided.");
    print_entry("", "4", nullptr,
                "A measurement failed, timed out or ran on the wrong fabric; finished points are kept.");
    puts(".SH SEE ALSO\nThe manual in share/doc/mpimeter, below the installation's prefix.");
}

int main(int argc, char **argv) {
    if (argc == 2 && text_equals(argv[1], "bash"))
        completion_print_words();
    else
        print_manual();
    return fflush(stdout) ? STATUS_FAILED : STATUS_OK;
}
