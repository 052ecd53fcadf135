#include "harness/cli/analysis_options.h"
#include "harness/cli/command.h"
#include "harness/report/renderers/document.h"
#include "harness/report/renderers/export.h"
#include "harness/report/report.h"
#include "harness/util/scope.h"

static Status run_show_command(const Arguments *arguments) {
    AUTO(runs_free) Runs runs = {};
    AUTO(analysis_free) Analysis analysis = {};
    TRY(analysis_load_from_arguments(arguments, &runs, &analysis));
    AUTO(page_free) Page page = report_create_page(&analysis);
    Format format = format_parse_name(arguments_get_value(arguments, "format"));
    if (format == FORMAT_CSV) {
        export_write_csv(&analysis, stdout);
        EACH (warning, &page.warnings)
            log_message("%s", *warning);
    } else if (format == FORMAT_JSON) {
        export_write_json(&analysis, &page, stdout);
    } else {
        page_print(&page, format, false, stdout);
    }
    return STATUS_OK;
}

static const Option options[] = {
    {"format", "table|csv|json|markdown|latex", "what to print (default: table)"}, {0}};

const Command show_command = {
    .name = "show",
    .operands = "RUN... [OPTION...]",
    .summary = "Print the tables and findings of stored runs",
    .options = (const Option *const[]){options, analysis_options, nullptr},
    .examples = "mpimeter show results/monday\n"
                "mpimeter show results/monday results/tuesday --format csv > both.csv\n"
                "mpimeter show results/monday --statistic mean --baseline serial --format latex",
    .run = run_show_command,
};
