#include "harness/report/sections/bars.h"

enum { MAX_BARS = 24, MAX_PARTS = 40 };

/* Each part has a line in the legend, so those past the limit are drawn as one. */
static void stack_parts(Figure *figure, const char *row, const Summary *summary, const char *prefix) {
    double others = 0;
    EACH (metric, &summary->values) {
        if (!text_starts_with(metric->name, prefix))
            continue;
        const char *part = metric_get_label(metric->name);
        if (figure->series.count < MAX_PARTS || string_map_find(&figure->columns, part) >= 0)
            figure_add_cell(figure, row, part, metric->estimate);
        else
            others += metric->estimate.value;
    }
    if (others != 0)
        figure_add_cell(figure, row, "all others", estimate_create_point(others));
}

Figure *section_add_bar_figures(const Section *section, const char *title, Axis y, const Selection *points,
                                const char *prefix) {
    Page *page = section->page;
    unsigned varying = selection_get_varying_fields(&section->points) & ~KEY_BYTES;
    Figure *figure = page_add_figure(page, FIGURE_BARS, title, (Axis){}, y);
    Selection shown = {points->items, 0, 0};
    EACH (entry, points) {
        const Summary *summary = *entry;
        if (figure->rows.keys.count == MAX_BARS) {
            caveats_add_to_figure(figure, section->analysis, &shown);
            shown = (Selection){entry, 0, 0};
            figure = page_add_figure(page, FIGURE_BARS, page_format_text(page, "%s, continued", title),
                                     (Axis){}, y);
        }
        shown.count++;
        const char *row = caveats_append_flags(page, selection_format_name(page, summary, varying),
                                               &(Selection){entry, 1, 0});
        if (!text_ends_with(prefix, ".") && estimate_is_defined(summary_get_value(summary, prefix)))
            figure_add_cell(figure, row, "", summary_get_value(summary, prefix));
        if (text_ends_with(prefix, "."))
            stack_parts(figure, row, summary, prefix);
    }
    caveats_add_to_figure(figure, section->analysis, &shown);
    return figure;
}
