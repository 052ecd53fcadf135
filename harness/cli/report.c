#include "harness/report/report.h"
#include "harness/cli/analysis_options.h"
#include "harness/cli/command.h"
#include "harness/report/renderers/html.h"
#include "harness/util/scope.h"

static Status run_report_command(const Arguments *arguments) {
    const char *directory = arguments_get_value(arguments, "out");
    if (!directory)
        return FAILURE(STATUS_BAD_INPUT, "name the report's directory with --out DIR");
    AUTO(runs_free) Runs runs = {};
    AUTO(analysis_free) Analysis analysis = {};
    TRY(analysis_load_from_arguments(arguments, &runs, &analysis));
    AUTO(page_free) Page page = report_create_page(&analysis);
    TRY(html_save_page(&page, directory));
    printf("%s/index.html\n", directory);
    return STATUS_OK;
}

static const Option options[] = {
    {"out", "DIR", "where to write it; it replaces an earlier report, but keeps your edits"}, {0}};

const Command report_command = {
    .name = "report",
    .operands = "RUN... --out DIR [OPTION...]",
    .summary = "Write a web page of stored runs, with each figure as SVG, PNG, PDF and a script",
    .options = (const Option *const[]){options, analysis_options, nullptr},
    .examples = "mpimeter report results/monday --out report\n"
                "mpimeter report results/old-mpi results/new-mpi --out upgrade",
    .run = run_report_command,
};
