#include "harness/analysis/analysis.h"

#include "harness/analysis/scaling.h"

Analysis analysis_create(const Runs *runs, AnalysisOptions options) {
    Analysis analysis = {.runs = runs, .options = options, .points = points_group(runs->items, runs->count)};
    EACH (point, &analysis.points)
        PUSH(&analysis.summaries, summary_create(point, options.statistic));
    scaling_add_metrics(analysis.summaries.items, analysis.summaries.count, options.baseline);
    return analysis;
}

void analysis_free(Analysis *analysis) {
    EACH (summary, &analysis->summaries)
        summary_free(summary);
    free(analysis->summaries.items);
    points_free(&analysis->points);
    *analysis = (Analysis){};
}
