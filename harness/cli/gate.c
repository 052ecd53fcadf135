#include "harness/cli/baseline.h"
#include "harness/cli/command.h"
#include "harness/cli/evaluation.h"
#include "harness/cli/gate_options.h"
#include "harness/cli/junit_file.h"
#include "harness/planning/planner.h"
#include "harness/runner/sweep.h"
#include "harness/storage/history.h"
#include "harness/storage/run_writer.h"
#include "harness/util/clock.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

#include <unistd.h>

static constexpr int DEFAULT_RETRIES = 2;
static constexpr int DEFAULT_PAUSE_SECONDS = 5;

static const Option gate_options[] = {
    {"baseline", "BASELINE", "the named baseline; a run or a directory of runs serves too"},
    {"accept", nullptr, "add this run to the baseline if it passes at once, or start the baseline with it"},
    {"replace", nullptr, "make this run the whole baseline, as after an upgrade"},
    {"retries", "N", "the most times that points which do not pass are measured again (default: 2)"},
    {"pause", "SECONDS", "the wait before each of those, so that a disturbance can end (default: 5)"},
    {"out", "DIR", "the new run's directory (default: results/history/NAME/DATE-TIME)"},
    {}};
static const Option *const GATE_OPTION_TABLES[] = {gate_options,      history_options, verdict_options,
                                                   condition_options, store_options,   nullptr};

typedef struct {
    const Arguments *arguments;
    const char *name, *store;
    bool accept, replace;
    int64_t max_retries;
    double pause_seconds;
    Evaluation evaluation;
    Runs baseline, candidate;
    bool has_condition_gap; /* `baseline accept` would refuse the run too */
    char *failure;          /* why a measurement did not finish, or nullptr */
} Gate;

static Status read_options(Gate *gate) {
    const Arguments *arguments = gate->arguments;
    const char *retries = arguments_get_value(arguments, "retries"),
               *pause = arguments_get_value(arguments, "pause");
    gate->name = arguments_get_value(arguments, "baseline");
    gate->store = gate_options_get_store(arguments);
    gate->accept = arguments_get_value(arguments, "accept");
    gate->replace = arguments_get_value(arguments, "replace");
    TRY(evaluation_parse_arguments(arguments, &gate->evaluation));
    TRY(gate_options_check_single_value(arguments, "baseline"));
    if (retries)
        TRY(parse_integer("--retries", retries, 0, 100, &gate->max_retries));
    if (pause)
        TRY(parse_number("--pause", pause, 0, 86400, &gate->pause_seconds));
    if (!gate->name && (gate->accept || gate->replace || !gate->evaluation.rules.limits.count))
        return FAILURE(STATUS_BAD_INPUT, "name a baseline: mpimeter gate SUITE --baseline NAME");
    if (gate->accept && gate->replace)
        return FAILURE(STATUS_BAD_INPUT, "--accept adds to the baseline and --replace discards it; give one");
    return gate->accept || gate->replace ? baseline_check_name(gate->name) : STATUS_OK;
}

static Status read_baseline(Gate *gate) {
    if (!gate->name || gate->replace || (gate->accept && !baseline_exists(gate->store, gate->name)))
        return STATUS_OK;
    AUTO(strings_free) Strings names = {};
    strings_add(&names, gate->name);
    Status status = history_read(&gate->baseline, &names, gate->store, nullptr);

    if (status && !baseline_exists(gate->store, gate->name))
        error_set("%s. To start a baseline, add --accept", error_get_message());
    return status;
}

/* Adds the run to the candidate. A sweep that failed but stored something can still be evaluated. */
static Status measure_plan(Gate *gate, Plan *plan, const char *output_directory) {
    AUTO(strings_free) Strings command = {};
    STRINGS_ADD(&command, "mpimeter", "gate");
    strings_extend(&command, &gate->arguments->words);
    AUTO_FREE char *path = nullptr;
    Status status = sweep_start_run(plan, &command, output_directory, &path);
    if (status && (status != STATUS_FAILED || !path))
        return status;
    if (status && !gate->failure)
        gate->failure = text_copy(error_get_message());
    return runs_append_run(&gate->candidate, path);
}

static Status measure_suite(Gate *gate) {
    const char *output_directory = arguments_get_value(gate->arguments, "out");
    bool has_named_baseline =
        gate->name && (gate->accept || gate->replace || baseline_exists(gate->store, gate->name));
    AUTO_FREE char *history_directory =
                       text_format("results/history/%s", has_named_baseline ? gate->name : "gate"),
                   *created_directory = nullptr;
    AUTO(plan_free) Plan plan = {};
    TRY(plan_create(gate->arguments, GATE_OPTION_TABLES, &plan));
    if (!output_directory)
        TRY(run_create_unique_directory(history_directory, &created_directory));
    Status status = measure_plan(gate, &plan, output_directory ? output_directory : created_directory);
    if (status && created_directory)
        rmdir(created_directory);

    return status;
}

/* Whole launches are repeated, so that each size runs after the same others as in the baseline. */
static Status repeat_launches(Gate *gate, const RetryResults *retries) {
    AUTO_FREE VECTOR(PointKey) keys = {};
    EACH (retry, retries)
        EACH (result, &gate->candidate.items[(*retry)->run].results)
            if (result->launch == (*retry)->launch) {
                PUSH(&keys, result->key);
                keys.items[keys.count - 1].input = result->launch->identity.input;
            }
    AUTO_FREE char *output_directory =
        text_format("%s/" RETRY_DIRECTORY_PREFIX "%zu", gate->candidate.items[0].path, gate->candidate.count);
    AUTO(plan_free) Plan plan = {};
    TRY(plan_create(gate->arguments, GATE_OPTION_TABLES, &plan));
    plan_keep_points(&plan, keys.items, keys.count);
    strings_free(&plan.notes);
    log_message("%zu of the jobs did not pass; measuring them again", plan.jobs.count);
    for (double deadline = clock_get_seconds() + gate->pause_seconds;
         clock_get_seconds() < deadline && !process_is_interrupted();)
        usleep(50000);
    return measure_plan(gate, &plan, output_directory);
}

/* Retries until every point passes, fresh launches confirm a regression, or `max_retries` is reached. */
static Status evaluate_with_retries(Gate *gate) {
    for (int64_t retry = 0;; retry++) {
        AUTO(comparison_free)
        Comparison comparison = comparison_create(&gate->baseline, &gate->candidate, &gate->evaluation.rules);
        gate->has_condition_gap = comparison_has_gap(&comparison, GAP_CONDITIONS);
        /* An interrupted gate has confirmed nothing, so it writes no verdict. */
        if (process_is_interrupted())
            return STATUS_OK;
        AUTO_FREE RetryResults retries = comparison_list_retries(&comparison);
        if (!retries.count || retry == gate->max_retries || (retry && comparison.verdict == GATE_REGRESSION))
            return evaluation_write_outputs(&gate->evaluation, &comparison);
        TRY(repeat_launches(gate, &retries));
    }
}

static Status add_to_baseline(Gate *gate) {
    Evaluation *evaluation = &gate->evaluation;
    Runs first = {.items = gate->candidate.items, .count = 1};
    TRY(baseline_admit_runs(gate->store, gate->name, &first, gate->replace, evaluation->rules.match.allowed,
                            &evaluation->rejection));
    if (evaluation->rejection)
        log_message("%s", evaluation->rejection);
    else
        log_message("%s the baseline %s/%s", gate->baseline.count ? "added to" : "this run is now",
                    gate->store, gate->name);
    return STATUS_OK;
}

static Status execute_gate(Gate *gate) {
    TRY(read_options(gate));
    TRY(read_baseline(gate));
    TRY(measure_suite(gate));
    Status status =
        gate->baseline.count || gate->evaluation.rules.limits.count ? evaluate_with_retries(gate) : STATUS_OK;
    log_message("stored in %s", gate->candidate.items[0].path);
    if (gate->failure && gate->evaluation.verdict == GATE_REGRESSION)
        log_message("%s", gate->failure);
    else if (gate->failure || process_is_interrupted())
        return FAILURE(STATUS_FAILED, "%s", gate->failure ? gate->failure : "interrupted");
    if (!gate->accept && !gate->replace)
        return status;
    bool has_passed = !status && gate->evaluation.verdict == GATE_PASS;
    /* A baseline would hold the first launches, and later regressions as large as their disturbance would
     * pass. */
    if (has_passed && gate->candidate.count == 1)
        return add_to_baseline(gate);
    if (gate->has_condition_gap)
        log_message("the baseline is unchanged");
    else
        log_message(
            "the baseline is unchanged%s; `mpimeter baseline %s %s %s --baselines %s` takes this run anyway",
            has_passed ? ", as the first launches did not pass alone" : "",
            gate->replace ? "replace" : "accept", gate->name, gate->candidate.items[0].path, gate->store);
    return status;
}

static Status run_gate(const Arguments *arguments, GateVerdict *verdict) {
    Gate gate = {
        .arguments = arguments, .max_retries = DEFAULT_RETRIES, .pause_seconds = DEFAULT_PAUSE_SECONDS};
    Status status = evaluation_finish(&gate.evaluation, execute_gate(&gate), verdict);
    runs_free(&gate.baseline);
    runs_free(&gate.candidate);
    free(gate.failure);
    return status;
}

const Command gate_command = {
    .name = "gate",
    .operands = "[BENCHMARK|SUITE...] --baseline BASELINE [OPTION...] [-- PROGRAM ARGUMENT...]",
    .summary = "For cron and CI: measure, compare, measure undecided points again, and exit with the verdict",
    .options =
        (const Option *const[]){gate_options, history_options, verdict_options, condition_options,
                                store_options, sweep_options, cluster_options, whole_run_options, nullptr},
    .takes_parameters = true,
    .examples = "mpimeter gate nightly.suite --baseline nightly --accept\n"
                "mpimeter gate nightly.suite --baseline nightly --junit junit.xml --report out\n"
                "mpimeter gate pingpong stream --hosts a,b --limits acceptance.txt",
    .evaluate = run_gate,
    .on_parse_error = junit_file_record_parse_error,
};
