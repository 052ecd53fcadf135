#include "harness/planning/targets.h"

#include "harness/planning/catalog.h"
#include "harness/planning/suite.h"
#include "harness/util/scope.h"

static constexpr int MAX_SUITE_DEPTH = 8;
static constexpr int MAX_LINES = 10000;
static constexpr int MAX_TARGETS = 10000;

/* The state of one level of suite nesting. */
typedef struct {
    Plan *plan;
    Targets *targets;
    const Arguments *options; /* of this line and the enclosing ones */
    const char *location;
    int depth;
} SuiteScope;

static void copy_options(const Arguments *source, Arguments *destination) {
    for (size_t i = 0; i < source->names.count; i++)
        arguments_set(destination, source->names.items[i], source->values.items[i]);
}

static Status reject_unknown_name(const char *location, const char *name) {
    if (strchr(name, ','))
        return FAILURE(STATUS_BAD_INPUT, "%s'%s' is not a benchmark; put spaces between several names",
                       location, name);
    AUTO(strings_free) Strings benchmarks = catalog_list_benchmarks();
    AUTO(strings_free) Strings suites = suite_list_names();
    AUTO_FREE char *benchmark_list = strings_join(&benchmarks, ", ");
    AUTO_FREE char *suite_list = strings_join(&suites, ", ");
    return FAILURE(STATUS_BAD_INPUT, "%s'%s' is not a benchmark (%s), a suite (%s) or a suite's file",
                   location, name, benchmark_list, suite_list);
}

static Status collect_line(const SuiteScope *scope, const Arguments *line);

static Status collect_suite(const SuiteScope *outer, const char *path) {
    Plan *plan = outer->plan;
    if (outer->depth == MAX_SUITE_DEPTH)
        return FAILURE(STATUS_BAD_INPUT, "suites name each other more than %d deep, at %s", MAX_SUITE_DEPTH,
                       path);
    AUTO(suite_free) Suite suite = {};
    TRY(suite_read(path, &suite));
    plan->visited_line_count += suite.lines.count;
    if (plan->visited_line_count > MAX_LINES)
        return FAILURE(STATUS_BAD_INPUT, "the suites have more than the limit of %d lines, at %s", MAX_LINES,
                       path);
    EACH (line, &suite.lines) {
        AUTO_FREE char *location = text_format("%s, line %d: ", path, line->number);
        bool is_enabled;
        if (suite_evaluate_conditions(line, &plan->cluster, plan->is_full, &is_enabled))
            return FAILURE(STATUS_BAD_INPUT, "%s%s", location, error_get_message());
        if (!is_enabled)
            continue;
        if (line->note)
            plan_add_note(plan, "%s", line->note);
        AUTO(arguments_free) Arguments options = {};
        copy_options(&line->arguments, &options);
        copy_options(outer->options, &options);
        SuiteScope scope = {plan, outer->targets, &options, location, outer->depth + 1};
        TRY(collect_line(&scope, &line->arguments));
    }
    return STATUS_OK;
}

static Status add_target(const SuiteScope *scope, const char *benchmark, const Strings *command) {
    if (scope->targets->count == MAX_TARGETS)
        return FAILURE(STATUS_BAD_INPUT, "the suites name more than the limit of %d benchmarks", MAX_TARGETS);
    Target target = {.benchmark = benchmark, .location = text_copy(scope->location)};
    copy_options(scope->options, &target.arguments);
    strings_extend(&target.arguments.command, command);
    PUSH(scope->targets, target);
    return STATUS_OK;
}

static Status collect_operand(const SuiteScope *scope, const char *name) {
    const BenchmarkManifest *manifest = catalog_find_variant(name, nullptr);
    if (manifest)
        return add_target(scope, manifest->name, &(Strings){});
    AUTO_FREE char *path = suite_find_path(name);
    if (!path)
        return reject_unknown_name(scope->location, name);
    strings_add_unique(&scope->plan->suites, name);
    Status status = collect_suite(scope, path);
    if (status && !scope->depth && !text_ends_with(path, ".suite") && access(path, X_OK) == 0)
        error_set("%s. If it is a program, put -- before it", error_get_message());
    return status;
}

static Status collect_line(const SuiteScope *scope, const Arguments *line) {
    if (line->command.count)
        TRY(add_target(scope, nullptr, &line->command));
    EACH (name, &line->operands)
        TRY(collect_operand(scope, *name));
    return STATUS_OK;
}

Status targets_collect(Plan *plan, const Arguments *arguments, Targets *targets) {
    return collect_line(&(SuiteScope){plan, targets, &(Arguments){}, "", 0}, arguments);
}

void targets_free(Targets *targets) {
    EACH (target, targets) {
        free(target->location);
        arguments_free(&target->arguments);
    }
    free(targets->items);
}
