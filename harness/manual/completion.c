#include "harness/manual/completion.h"

#include "harness/cli/command.h"
#include "harness/fabrics/fabric.h"
#include "harness/planning/catalog.h"
#include "harness/planning/suite.h"
#include "harness/storage/history.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <ctype.h>

/* Frees `source`. */
static void move_strings(Strings *destination, Strings source) {
    strings_extend(destination, &source);
    strings_free(&source);
}

static Strings list_preset_names(void) {
    Strings names = {};
    EACH (preset, catalog_get_presets())
        strings_add(&names, preset->name);
    return names;
}

/* The presets, and the shapes of message benchmarks. */
static Strings list_input_names(void) {
    Strings names = list_preset_names();
    EACH (manifest, catalog_get_variants())
        move_strings(&names, strings_split(manifest->inputs, ","));
    return names;
}

static Strings list_fabric_names(void) {
    AUTO_FREE char *directory = path_resolve_installed("share/mpimeter/platforms");
    AUTO(strings_free) Strings forms = strings_split(FABRIC_NAMES, ",");
    AUTO(strings_free) Strings platforms = directory_list(directory);
    Strings names = {};
    EACH (form, &forms) {
        int kind_length = (int)strcspn(*form, "[:");
        if (!text_ends_with(*form, ":PLATFORM"))
            strings_addf(&names, "%.*s", kind_length, *form);
        else
            EACH (file, &platforms)
                strings_addf(&names, "%.*s:%.*s", kind_length, *form, (int)strcspn(*file, "."), *file);
    }
    return names;
}

/* The kinds of value that have words. Those with @ depend on the line or the disk, and are left to bash. */
static const struct {
    const char *kind;
    Strings (*list_names)(void);
    const char *directives;
} KINDS[] = {{"BENCHMARK", catalog_list_benchmarks, nullptr},
             {"SUITE", suite_list_names, "@fallback"},
             {"JOB", catalog_list_app_jobs, nullptr},
             {"PRESET", list_preset_names, nullptr},
             {"INPUT", list_preset_names, "@files"},
             {"PATH", list_input_names, "@files @list"},
             {"FABRIC", list_fabric_names, nullptr},
             {"FABRICS", list_fabric_names, "@list"},
             {"VARIANT", nullptr, "@variants"},
             {"VARIANTS", nullptr, "all @variants @list"},
             {"BASELINE", nullptr, "@baselines @fallback"},
             {"RUN", nullptr, "@fallback"},
             {"DIR", nullptr, "@fallback"},
             {"FILE", nullptr, "@fallback"}};

/* For an option's value or an operand, as declared: "table|csv", "FABRICS" or "[BENCHMARK|SUITE...]". */
static void add_values(Strings *words, const char *declared) {
    AUTO(strings_free) Strings parts = strings_split(declared, "[]|,.");
    EACH (part, &parts) {
        if (islower((unsigned char)**part))
            strings_add(words, *part);
        for (size_t i = 0; i < COUNT_OF(KINDS); i++)
            if (text_equals(*part, KINDS[i].kind)) {
                move_strings(words, KINDS[i].list_names ? KINDS[i].list_names() : (Strings){});
                move_strings(words, strings_split(KINDS[i].directives, " "));
            }
    }
    if (strchr(declared, ','))
        strings_add(words, "@list");
    if (text_ends_with(declared, "..."))
        strings_add(words, "@many");
}

/* Frees the words. */
static void print_case(const char *subject, const char *dashes, const char *pattern, Strings *words) {
    strings_remove_duplicates(words);
    AUTO_FREE char *joined = strings_join(words, " ");
    printf("    '%s %s'%s) echo '%s' ;;\n", subject, dashes, pattern, joined);
    strings_free(words);
}

/* Each form of the usage, such as "remove BASELINE", gives its words to their operand positions. */
static void print_operands(const Command *command) {
    AUTO(strings_free) Strings usage = strings_split(command->operands, " ");
    for (size_t operand_index = 0; operand_index < 3; operand_index++) {
        Strings words = {};
        bool is_in_options = false;
        size_t position = 0;
        EACH (word, &usage) {
            if (text_equals(*word, "|")) {
                position = 0;
                continue;
            }
            is_in_options |= strstr(*word, "--") != nullptr;
            if (!is_in_options &&
                (position == operand_index || (position < operand_index && strstr(*word, "..."))))
                add_values(&words, *word);
            position++;
        }
        print_case(command->name, "", (const char *[]){"0", "1", "[0-9]*"}[operand_index], &words);
    }
}

/* Adds the benchmarks' own options to `names`. Each completes to the values of all parameters of its name. */
static void print_parameters(const Command *command, Strings *names) {
    const ParameterManifests *parameters = catalog_get_parameters();
    EACH (first, parameters) {
        if (parameters_find(parameters, first->name) != first)
            continue;
        Strings words = {};
        EACH (parameter, parameters)
            if (text_equals(parameter->name, first->name))
                move_strings(
                    &words,
                    strings_split(parameter->type == PARAMETER_FILE ? "@fallback" : parameter->choices, ","));
        strings_addf(names, "--%s", first->name);
        print_case(command->name, "--", first->name, &words);
    }
}

static void print_options(const Command *command) {
    Strings names = {}, words = {};
    for (const Option *const *table = command->options; table && *table; table++)
        for (const Option *option = *table; option->name; option++) {
            strings_addf(&names, "--%s", option->name);
            add_values(&words, option->value ? option->value : "");
            if (!option->value)
                strings_add(&words, "@switch");
            print_case(command->name, "--", option->name, &words);
        }
    if (command->takes_parameters)
        print_parameters(command, &names);
    strings_add(&names, "--help");
    print_case(command->name, "", "options", &names);
}

void completion_print_words(void) {
    puts("_mpimeter_words() {\n    case \"$1 $2\" in");
    AUTO(strings_free) Strings benchmarks = catalog_list_benchmarks();
    Strings names = {}, all_variants = {};
    for (const Command *const *command = commands; *command; command++) {
        strings_add(&names, (*command)->name);
        print_options(*command);
        print_operands(*command);
    }
    print_case("help", "", "0", &names);
    EACH (benchmark, &benchmarks) {
        Strings variants = catalog_list_variants(*benchmark);
        strings_extend(&all_variants, &variants);
        print_case("@variants", *benchmark, "", &variants);
    }
    print_case("@variants", "@all", "", &all_variants);
    puts("    '@baselines default') echo '" DEFAULT_BASELINE_STORE "' ;;\n    esac\n}");
}
