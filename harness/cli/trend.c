#include "harness/cli/command.h"
#include "harness/cli/gate_options.h"
#include "harness/report/gate/trend_page.h"
#include "harness/report/renderers/document.h"
#include "harness/report/renderers/html.h"
#include "harness/report/renderers/verdict_json.h"
#include "harness/storage/history.h"
#include "harness/util/scope.h"

static const Option options[] = {{"across", "label", "follow one history through runs with different labels"},
                                 {"format", "table|json|markdown|latex", "what to print (default: table)"},
                                 {}};

/* Labels that differ within one run distinguish its points, so those are kept. */
static void clear_labels(Runs *runs) {
    EACH (run, runs) {
        bool has_several_labels = false;
        EACH (result, &run->results)
            has_several_labels |= !text_equals(result->key.label, run->results.items[0].key.label);
        EACH (result, &run->results)
            result->key.label = has_several_labels ? result->key.label : "";
    }
}

static Status write_outputs(const Trend *trend, Format format, const char *report_directory) {
    AUTO(page_free) Page page = trend_create_page(trend);
    if (format == FORMAT_JSON)
        trend_write_json(trend, stdout);
    else
        page_print(&page, format, true, stdout);
    return report_directory ? html_save_page(&page, report_directory) : STATUS_OK;
}

static Status run_trend(const Arguments *arguments) {
    double threshold;
    TRY(gate_options_parse_threshold(arguments, &threshold));
    if (!arguments->operands.count)
        return FAILURE(STATUS_BAD_INPUT,
                       "name runs, a directory of runs, or a baseline: mpimeter trend RUN...");
    AUTO(runs_free) Runs runs = {};
    TRY(history_read(&runs, &arguments->operands, gate_options_get_store(arguments), nullptr));
    if (arguments_get_value(arguments, "across"))
        clear_labels(&runs);
    AUTO(trend_free) Trend trend = trend_create(&runs, threshold);
    return write_outputs(&trend, format_parse_name(arguments_get_value(arguments, "format")),
                         arguments_get_value(arguments, "report"));
}

const Command trend_command = {
    .name = "trend",
    .operands = "RUN... [OPTION...]",
    .summary = "Follow each time through many runs, and name the run where it shifted",
    .options = (const Option *const[]){options, history_options, store_options, nullptr},
    .examples = "mpimeter trend results/history/nightly --report trends\n"
                "mpimeter trend results/2027-* --threshold 10% --format json",
    .run = run_trend,
};
