/* A section for each suite that reproduces a published study (docs/studies.md). */
#include "harness/report/sections/sections.h"
#include "harness/report/sections/study_claims.h"
#include "harness/report/sections/study_exhibits.h"
#include "harness/storage/run_reader.h"
#include "harness/storage/study_reader.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

static void add_study(const Analysis *analysis, Page *page, const Study *study,
                      const char *published_run_path) {
    AUTO(runs_free) Runs published_runs = {};
    if (directory_exists(published_run_path) && runs_append_run(&published_runs, published_run_path))
        strings_add(&page->warnings, error_get_message());
    AUTO_FREE Runs all_runs = {}; /* shallow copies */
    EACH (run, analysis->runs)
        PUSH(&all_runs, *run);
    EACH (run, &published_runs) {
        EACH (result, &run->results)
            result->run = all_runs.count;
        PUSH(&all_runs, *run);
    }
    StudyContext context = {.page = page, .study = study};
    Analysis analyses[COUNT_OF(context.views)];
    const char *baseline = *study->baseline_variant ? study->baseline_variant : nullptr;
    for (size_t i = 0; i < COUNT_OF(analyses); i++) {
        analyses[i] = analysis_create(&all_runs, (AnalysisOptions){(Statistic)i, baseline});
        context.views[i] = (StudyView){&analyses[i], selection_list_timed_points(page, &analyses[i])};
    }
    page_add_heading(page, "%s", study->title);
    page_add_paragraph(page, "Source: %s", study->citation);
    page_add_paragraph(page, "%s", study->description);
    EACH (claim, &study->claims)
        study_add_claim(&context, claim);
    EACH (exhibit, &study->exhibits)
        study_add_exhibit(&context, exhibit);
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        analysis_free(&analyses[i]);
    page->brief_block_count = page->blocks.count;
}

static bool has_suite(const Runs *runs, const char *suite) {
    EACH (run, runs)
        if (strings_contain(&run->header.suites, suite))
            return true;
    return false;
}

void report_add_studies(const Analysis *analysis, Page *page) {
    AUTO_FREE char *directory = path_resolve_installed("share/mpimeter/published");
    AUTO(strings_free) Strings files = directory_list(directory);
    EACH (file, &files) {
        if (!text_ends_with(*file, ".json"))
            continue;
        const char *suite = page_format_text(page, "%.*s", (int)(strlen(*file) - strlen(".json")), *file);
        if (!has_suite(analysis->runs, suite))
            continue;
        AUTO(study_free) Study study = {};
        if (study_read_file(page_format_text(page, "%s/%s", directory, *file), &study))
            strings_addf(&page->warnings, "%s; correct it, or install mpimeter again.", error_get_message());
        else
            add_study(analysis, page, &study, page_format_text(page, "%s/%s", directory, suite));
    }
}
