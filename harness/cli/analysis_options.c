#include "harness/cli/analysis_options.h"

#include "harness/model/comparability.h"
#include "harness/storage/run_reader.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

const Option analysis_options[] = {
    {"statistic", "median|mean|min", "taken within each launch, then over the launches (default: median)"},
    {"baseline", "VARIANT", "the variant that speed-ups and ratios are taken against"},
    {0}};

static Status check_baseline(const Analysis *analysis) {
    AUTO(string_map_free) StringMap variants = {};
    EACH (summary, &analysis->summaries)
        string_map_add(&variants, summary->key.variant);
    const char *requested = analysis->options.baseline;
    if (!requested || string_map_find(&variants, requested) >= 0)
        return STATUS_OK;
    AUTO_FREE char *known = strings_join(&variants.keys, ", ");
    return FAILURE(STATUS_BAD_INPUT, "--baseline: the runs have no variant '%s'; they have: %s", requested,
                   *known ? known : "none");
}

Status analysis_load_from_arguments(const Arguments *arguments, Runs *runs, Analysis *analysis) {
    AnalysisOptions options = {statistic_parse(arguments_get_value(arguments, "statistic")),
                               arguments_get_value(arguments, "baseline")};
    if (!arguments->operands.count)
        return FAILURE(STATUS_BAD_INPUT,
                       "name a run: a directory that `mpimeter run` or `mpimeter import` wrote");
    TRY(runs_read(runs, &arguments->operands));
    runs_separate_incomparable(runs);
    *analysis = analysis_create(runs, options);
    return check_baseline(analysis);
}
