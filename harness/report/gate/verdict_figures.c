#include "harness/report/gate/labels.h"
#include "harness/report/gate/verdict_page.h"

static constexpr size_t MAX_CURVES = 12;
static constexpr size_t MAX_BARS = 30;

static const Axis SIZE_AXIS = {"message size", UNIT_BYTES, true};
static const Axis RATIO_AXIS = {"candidate's time over baseline's", UNIT_RATIO, false};

/* The findings for each size of a curve, in order; nullptr where a size has none. */
static const Finding **list_size_findings(Page *page, const Comparison *comparison, const Finding *curve) {
    const Finding **sizes =
        page_retain_memory(page, memory_allocate(curve->span.count, sizeof(const Finding *)));
    EACH (finding, &comparison->findings)
        if (finding->curve == curve->curve && finding->span.kind == SPAN_POINT)
            sizes[finding->span.first - curve->span.first] = finding;
    return sizes;
}

static void draw_curve(Page *page, const Comparison *comparison, const Finding *curve) {
    const Finding **sizes = list_size_findings(page, comparison, curve);
    const char *name = curve_format_name(page, &curve->span.key);
    Figure *ratios = page_add_figure(page, FIGURE_LINES, page_format_text(page, "Change: %s", name),
                                     SIZE_AXIS, RATIO_AXIS);
    Figure *times = page_add_figure(page, FIGURE_LINES, page_format_text(page, "Times: %s", name), SIZE_AXIS,
                                    (Axis){"time", UNIT_SECONDS, true});
    for (int is_second_series = 0; is_second_series <= 1; is_second_series++) {
        figure_add_series(ratios, is_second_series ? "allowed" : "ratio",
                          is_second_series ? SERIES_GUIDE : SERIES_SOLID);
        figure_add_series(times, is_second_series ? "candidate" : "baseline", SERIES_SOLID);
        for (size_t i = 0; i < curve->span.count; i++)
            if (sizes[i]) {
                double bytes = (double)sizes[i]->span.key.bytes;
                figure_add_point(ratios, bytes,
                                 is_second_series ? estimate_create_point(sizes[i]->margin)
                                                  : sizes[i]->ratio);
                figure_add_point(times, bytes, is_second_series ? sizes[i]->candidate : sizes[i]->baseline);
            }
    }
}

static const Finding *find_curve_finding(const Comparison *comparison, size_t curve) {
    EACH (finding, &comparison->findings)
        if (finding->curve == curve && finding->span.kind == SPAN_CURVE)
            return finding;
    return nullptr;
}

void verdict_add_figures(Page *page, const Comparison *comparison) {
    if (!comparison->findings.count)
        return;
    page_add_heading(page, "Figures, worst first");
    Figure *bars =
        page_add_figure(page, FIGURE_BARS, "Each curve as a whole", (Axis){"", UNIT_NONE, false}, RATIO_AXIS);
    bool *seen = page_retain_memory(page, memory_allocate(comparison->matched.candidate.count, sizeof *seen));
    size_t bar_count = 0, drawn_curve_count = 0;
    EACH (finding, &comparison->findings) {
        const Finding *curve =
            seen[finding->curve] ? nullptr : find_curve_finding(comparison, finding->curve);
        seen[finding->curve] = true;
        if (!curve)
            continue;
        figure_add_cell(bars, span_format_name(page, &curve->span), "", curve->ratio);
        if (curve->span.count > 1 && drawn_curve_count++ < MAX_CURVES)
            draw_curve(page, comparison, curve);
        if (++bar_count == MAX_BARS)
            break;
    }
}
