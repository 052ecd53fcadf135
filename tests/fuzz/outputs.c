#include "tests/fuzz/outputs.h"

#include "harness/report/gate/trend_page.h"
#include "harness/report/gate/verdict_page.h"
#include "harness/report/renderers/document.h"
#include "harness/report/renderers/export.h"
#include "harness/report/renderers/gnuplot.h"
#include "harness/report/renderers/json.h"
#include "harness/report/renderers/verdict_json.h"
#include "harness/report/renderers/verdict_junit.h"
#include "harness/report/report.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static char *output;
static size_t output_size;

static FILE *open_output(void) {
    FILE *out = open_memstream(&output, &output_size);
    REQUIRE(out);
    return out;
}

static void check_output(FILE *out, Format format) {
    fclose(out);
    json_t *value =
        format == FORMAT_JSON ? json_loads(output, 0, nullptr) : json_stringn(output, output_size);
    REQUIRE(value && strlen(output) == output_size);
    REQUIRE(format == FORMAT_CSV || !strchr(output, '\033'));
    REQUIRE(format != FORMAT_HTML || !strstr(output, "<script"));
    REQUIRE(format != FORMAT_LATEX || !strstr(output, "\\write18"));
    json_decref(value);
    free(output);
}

/* Frees the page. */
static void write_page(Page *page, Format format) {
    char *directory = scratch_create_directory("figures");
    bool is_per_table = format == FORMAT_CSV || format == FORMAT_HTML;
    FILE *out = open_output();
    if (format == FORMAT_JSON)
        json_print_document(page_to_json(page), out);
    else if (!is_per_table)
        page_print(page, format, false, out);
    EACH (block, &page->blocks) {
        if (is_per_table && block->table && table_count_rows(block->table))
            table_write(block->table, format, out);
        if (is_per_table && block->figure && !figure_is_empty(block->figure))
            REQUIRE(gnuplot_save_figure(block->figure, directory, "figure") == STATUS_OK);
    }
    check_output(out, format);
    free(directory);
    page_free(page);
}

enum { FORMAT_COUNT = FORMAT_HTML + 1, STATISTIC_COUNT = STATISTIC_MIN + 1 };

void outputs_check_reports(const Runs *runs, size_t choice) {
    Format format = choice % FORMAT_COUNT;
    Analysis analysis =
        analysis_create(runs, (AnalysisOptions){.statistic = choice / FORMAT_COUNT % STATISTIC_COUNT});
    Page page = report_create_page(&analysis);
    if (format == FORMAT_CSV || format == FORMAT_JSON) {
        FILE *out = open_output();
        if (format == FORMAT_CSV)
            export_write_csv(&analysis, out);
        else
            export_write_json(&analysis, &page, out);
        check_output(out, format);
    }
    write_page(&page, format);
    analysis_free(&analysis);
}

void outputs_check_verdicts(const Runs *runs, size_t choice) {
    Runs baseline = {runs->items, runs->count - 1, 0}, candidate = {};
    REQUIRE(runs_append_run(&candidate, runs->items[baseline.count].path) == STATUS_OK);
    Limit limit = {.text = "any latency <= 1 us", .last_bytes = 8, .bound = 1e-6};
    GateRules rules = {.threshold = DEFAULT_THRESHOLD,
                       .match = {.across_fabrics = choice & 8, .common_only = choice & 16},
                       .limits = {&limit, !baseline.count || choice & 32, 0}};
    Comparison comparison = comparison_create(&baseline, &candidate, &rules);
    Page page = verdict_create_page(&comparison, choice & 64);
    verdict_add_figures(&page, &comparison);
    write_page(&page, choice % FORMAT_COUNT);
    FILE *out = open_output();
    verdict_write_json(&comparison, out);
    check_output(out, FORMAT_JSON);
    out = open_output();
    verdict_write_junit(&comparison, out);
    check_output(out, FORMAT_HTML);
    comparison_free(&comparison);
    runs_free(&candidate);

    Trend trend = trend_create(runs, DEFAULT_THRESHOLD);
    page = trend_create_page(&trend);
    write_page(&page, choice % FORMAT_COUNT);
    out = open_output();
    trend_write_json(&trend, out);
    check_output(out, FORMAT_JSON);
    trend_free(&trend);
}
