#include "harness/planning/planner.h"

#include "harness/planning/catalog.h"
#include "harness/planning/expansion.h"
#include "harness/planning/targets.h"
#include "harness/planning/user_program.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

static const Option *const LINE_OPTIONS[] = {sweep_options, nullptr};
static const Option *const WHOLE_RUN_OPTIONS[] = {cluster_options, whole_run_options, nullptr};

static Status check_option_declared(const char *name) {
    if (parameters_find(catalog_get_parameters(), name) || option_find(LINE_OPTIONS, name))
        return STATUS_OK;
    if (option_find(WHOLE_RUN_OPTIONS, name))
        return FAILURE(STATUS_BAD_INPUT, "--%s applies to the whole run; give it on the command line", name);
    AUTO_FREE char *hint =
        option_suggest_closest((const Option *const[]){sweep_options, cluster_options, nullptr}, name);
    return FAILURE(STATUS_BAD_INPUT, "--%s is unknown here; %s", name, hint);
}

static Status check_variants_used(const char *variant_list, const OptionUsage *usage) {
    AUTO(strings_free) Strings requested = strings_split(variant_list, ",");
    if (!requested.count)
        return FAILURE(STATUS_BAD_INPUT, "--variant is empty");
    EACH (name, &requested)
        if (!text_equals(*name, "all") && !strings_contain(&usage->variants, *name))
            return FAILURE(STATUS_BAD_INPUT,
                           "these benchmarks have no variant '%s'; `mpimeter list` shows theirs", *name);
    return STATUS_OK;
}

/* An option without effect is an error, since the user would believe that it was applied. */
static Status check_options_used(const Arguments *options, const OptionUsage *usage) {
    EACH (name, &options->names) {
        const char *value = arguments_get_value(options, *name);
        TRY(check_option_declared(*name));
        if (text_equals(*name, "variant"))
            TRY(check_variants_used(value, usage));
        else if (!strings_contain(&usage->options, *name))
            return FAILURE(STATUS_BAD_INPUT,
                           "--%s %s fits none of these benchmarks; `mpimeter list` shows what each takes",
                           *name, value);
    }
    return STATUS_OK;
}

static bool is_kernel(const Target *target) {
    return !target->benchmark || catalog_find_variant(target->benchmark, nullptr)->kind == KIND_KERNEL;
}

/* If the plan has message benchmarks, the command line's --sizes applies to those only. */
static Status expand_target(Plan *plan, Target *target, const Arguments *overrides,
                            bool has_message_benchmarks, bool is_last_of_line, OptionUsage *usage) {
    Arguments *arguments = &target->arguments;
    AUTO(arguments_free) Arguments suite_options = {};
    for (size_t i = 0; i < arguments->names.count; i++)
        if (!arguments_get_value(overrides, arguments->names.items[i]))
            arguments_set(&suite_options, arguments->names.items[i], arguments->values.items[i]);
    for (size_t i = 0; i < overrides->names.count; i++)
        if (!(has_message_benchmarks && is_kernel(target) && text_equals(overrides->names.items[i], "sizes")))
            arguments_set(arguments, overrides->names.items[i], overrides->values.items[i]);
    Expansion expansion = {plan, arguments, usage};
    TRY(target->benchmark ? expansion_add_benchmark(&expansion, target->benchmark)
                          : user_program_add_jobs(&expansion, &arguments->command));
    if (is_last_of_line && !overrides->names.count)
        return check_options_used(&suite_options, usage);
    EACH (name, &suite_options.names)
        TRY(check_option_declared(*name));
    return STATUS_OK;
}

static void free_option_usage(OptionUsage *usage) {
    strings_free(&usage->options);
    strings_free(&usage->variants);
}

static Status expand_targets(Plan *plan, const Targets *targets, const Arguments *overrides) {
    bool has_message_benchmarks = false;
    EACH (target, targets)
        has_message_benchmarks |= !is_kernel(target);
    AUTO(free_option_usage) OptionUsage usage = {};
    for (size_t i = 0; i < targets->count; i++) {
        Target *target = &targets->items[i];
        bool is_last_of_line = i + 1 == targets->count || !text_equals(target[1].location, target->location);
        Status status =
            expand_target(plan, target, overrides, has_message_benchmarks, is_last_of_line, &usage);
        if (status)
            return FAILURE(status, "%s%s", target->location, error_get_message());
    }
    /* With no job left, the notes name the cause: a benchmark that was not built declares no options. */
    return plan->jobs.count || !plan->notes.count ? check_options_used(overrides, &usage) : STATUS_OK;
}

static Status read_whole_run_options(const Arguments *arguments, Plan *plan) {
    const char *label = arguments_get_value(arguments, "label");
    const char *seed_text = arguments_get_value(arguments, "seed");
    plan->label = text_intern(label ? label : "");
    plan->is_full = arguments_get_value(arguments, "full");
    plan->uses_serial_reference = !arguments_get_value(arguments, "no-reference");
    int64_t seed;
    TRY(parse_integer("--seed", seed_text ? seed_text : "1", 0, INT32_MAX, &seed));
    plan->seed = (uint64_t)seed;
    return cluster_read(arguments, &plan->cluster);
}

/* Fills `request`, and returns the operands, the command and the options that override those of suites. */
static Arguments extract_overrides(const Arguments *arguments, const Option *const *caller_options,
                                   Strings *request) {
    Arguments overrides = {};
    strings_extend(&overrides.operands, &arguments->operands);
    strings_extend(&overrides.command, &arguments->command);
    if (!arguments->operands.count && !arguments->command.count)
        strings_add(&overrides.operands, "quick");
    strings_extend(request, &overrides.operands);
    for (size_t i = 0; i < arguments->names.count; i++) {
        const char *name = arguments->names.items[i], *value = arguments->values.items[i];
        if (option_find(caller_options, name))
            continue;
        const Option *whole_run_option = option_find(WHOLE_RUN_OPTIONS, name);
        const Option *option = whole_run_option ? whole_run_option : option_find(LINE_OPTIONS, name);
        strings_addf(request, option && !option->value ? "--%s" : "--%s=%s", name, value);
        if (!whole_run_option)
            arguments_set(&overrides, name, value);
    }
    if (arguments->command.count)
        strings_add(request, "--");
    strings_extend(request, &arguments->command);
    return overrides;
}

Status plan_create(const Arguments *arguments, const Option *const *caller_options, Plan *plan) {
    *plan = (Plan){};
    AUTO(arguments_free) Arguments overrides = extract_overrides(arguments, caller_options, &plan->request);
    TRY(read_whole_run_options(arguments, plan));
    AUTO(targets_free) Targets targets = {};
    TRY(targets_collect(plan, &overrides, &targets));
    TRY(expand_targets(plan, &targets, &overrides));
    if (plan->jobs.count)
        return STATUS_OK;
    AUTO_FREE char *reasons = strings_join(&plan->notes, "; ");
    return FAILURE(STATUS_BAD_INPUT, "nothing is left to run: %s", reasons);
}
