#include "harness/report/report.h"

#include "harness/report/renderers/document.h"
#include "harness/report/sections/sections.h"
#include "harness/util/scope.h"

static void (*const SECTIONS[])(const Analysis *analysis, Page *page) = {
    report_add_studies, report_add_sweeps, report_add_kernels, report_add_links, report_add_runs};

Page report_create_page(const Analysis *analysis) {
    Page page = {.title = "MPI benchmark report"};
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        SECTIONS[i](analysis, &page);
    strings_extend(&page.findings, &page.minor_findings);
    return page;
}

void report_print_summary(const Runs *runs, FILE *out) {
    AUTO(analysis_free) Analysis analysis = analysis_create(runs, (AnalysisOptions){});
    AUTO(page_free) Page page = report_create_page(&analysis);
    page_print(&page, FORMAT_TERMINAL, true, out);
}
