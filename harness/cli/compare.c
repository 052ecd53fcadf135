#include "harness/cli/command.h"
#include "harness/cli/evaluation.h"
#include "harness/cli/gate_options.h"
#include "harness/cli/junit_file.h"
#include "harness/storage/history.h"
#include "harness/util/scope.h"

static const Option options[] = {
    {"baseline", "RUN...",
     "runs, directories of runs, or named baselines; several runs give the usual drift"},
    {"candidate", "RUN", "the run to evaluate"},
    {}};

static Status read_runs(const Arguments *arguments, Runs *baseline, Runs *candidate) {
    AUTO(strings_free) Strings names = arguments_get_values(arguments, "baseline");
    AUTO(strings_free) Strings paths = arguments_get_values(arguments, "candidate");
    if (arguments->operands.count || paths.count != 1 ||
        (!names.count && !arguments_get_value(arguments, "limits")))
        return FAILURE(STATUS_BAD_INPUT,
                       "compare takes one --candidate RUN, and --baseline RUN... or --limits FILE or both");
    TRY(history_read_candidate(candidate, paths.items[0]));
    return history_read(baseline, &names, gate_options_get_store(arguments), candidate->items);
}

static Status compare_runs(const Arguments *arguments, Evaluation *evaluation) {
    TRY(evaluation_parse_arguments(arguments, evaluation));
    AUTO(runs_free) Runs baseline = {}, candidate = {};
    TRY(read_runs(arguments, &baseline, &candidate));
    AUTO(comparison_free)
    Comparison comparison = comparison_create(&baseline, &candidate, &evaluation->rules);
    return evaluation_write_outputs(evaluation, &comparison);
}

static Status run_compare(const Arguments *arguments, GateVerdict *verdict) {
    Evaluation evaluation = {};
    Status status = compare_runs(arguments, &evaluation);
    return evaluation_finish(&evaluation, status, verdict);
}

const Command compare_command = {
    .name = "compare",
    .operands = "--baseline RUN... --candidate RUN [OPTION...]",
    .summary = "Evaluate a run against earlier ones; exits 0 (pass), 1 (regression) or 3 (undecided)",
    .options = (const Option *const[]){options, history_options, verdict_options, condition_options,
                                       store_options, nullptr},
    .examples =
        "mpimeter compare --baseline results/monday results/tuesday --candidate results/wednesday\n"
        "mpimeter compare --baseline results/ib --candidate results/roce --across fabric --report out\n"
        "mpimeter compare --candidate results/new-rack --limits acceptance.txt --junit junit.xml",
    .evaluate = run_compare,
    .on_parse_error = junit_file_record_parse_error,
};
