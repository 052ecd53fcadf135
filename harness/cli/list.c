#include "harness/cli/command.h"
#include "harness/planning/catalog.h"
#include "harness/planning/suite.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

static void print_parameter(const ParameterManifest *parameter) {
    printf("%17s--%s %s: %s", "", parameter->name, parameter_get_value_hint(parameter), parameter->help);
    printf(*parameter->default_value ? " (default: %s)\n" : "%s\n", parameter->default_value);
}

static void print_benchmark(const BenchmarkManifest *first) {
    AUTO(strings_free) Strings variants = catalog_list_variants(first->name);
    AUTO(strings_free) Strings labels = {};
    EACH (variant, &variants) {
        const BenchmarkManifest *manifest = catalog_find_variant(first->name, *variant);
        const char *package = catalog_find_missing_package(manifest);
        if (package)
            strings_addf(&labels, "%s (needs %s)", *variant, package);
        else
            strings_addf(&labels, "%s%s", *variant, manifest->is_optional ? " (optional)" : "");
    }
    AUTO_FREE char *list = strings_join(&labels, ", ");
    printf("  %-14s %s\n%17svariants: %s\n", first->name, first->summary, "", list);
    if (*first->default_sizes && !first->is_sizeless)
        printf("%17s--sizes %s%s\n", "", first->default_sizes,
               first->kind == KIND_PAIR ? ", on 2 ranks" : "");
    if (*first->inputs)
        printf("%17s--input %s\n", "", first->inputs);
    AUTO(string_map_free) StringMap printed = {};
    EACH (variant, &variants) {
        const BenchmarkManifest *manifest = catalog_find_variant(first->name, *variant);
        EACH (parameter, &manifest->parameters)
            if (string_map_add(&printed, parameter->name))
                print_parameter(parameter);
    }
}

static void print_benchmarks(const char *heading, bool are_kernels) {
    puts(heading);
    AUTO(strings_free) Strings names = catalog_list_benchmarks();
    EACH (name, &names) {
        const BenchmarkManifest *first = catalog_find_variant(*name, nullptr);
        if ((first->kind == KIND_KERNEL) == are_kernels)
            print_benchmark(first);
    }
}

static Status print_suite(const char *name) {
    AUTO_FREE char *path = suite_find_path(name);
    AUTO(suite_free) Suite suite = {};
    TRY(suite_read(path, &suite));
    printf("  %-18s %s\n", name, suite.summary ? suite.summary : "");
    return STATUS_OK;
}

static Status execute_list(const Arguments *arguments) {
    if (arguments->operands.count)
        return FAILURE(STATUS_BAD_INPUT, "`list` takes no names");
    print_benchmarks("Message benchmarks:", false);
    print_benchmarks("\nKernels:", true);
    puts("\nSuites:");
    AUTO(strings_free) Strings suites = suite_list_names();
    EACH (name, &suites)
        TRY(print_suite(*name));
    return STATUS_OK;
}

const Command list_command = {.name = "list",
                              .operands = "",
                              .summary = "List the benchmarks, their variants and options, and the suites",
                              .examples = "mpimeter list",
                              .run = execute_list};
