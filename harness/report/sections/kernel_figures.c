#include "harness/report/sections/kernel_figures.h"

#include "harness/analysis/scaling.h"
#include "harness/report/sections/bars.h"

static bool has_line(const Curves *curves) {
    EACH (curve, curves)
        if (curve->values.count > 1)
            return true;
    return false;
}

/* Each curve names its baseline. A curve that holds only its own baseline is omitted. */
static Curves create_scaling_curves(const Section *section, const char *metric) {
    Curves curves = section_create_curves(section, metric, UNIT_NONE);
    size_t kept = 0;
    EACH (curve, &curves) {
        const Summary *first = curve->values.items[0].summary;
        if (curve->values.count == 1 && first->baseline == first)
            continue;
        curve->name = page_format_text(section->page, "%s%sagainst %s", curve->name, *curve->name ? ", " : "",
                                       summary_format_baseline(section->page, first->baseline));
        curves.items[kept++] = *curve;
    }
    curves.count = kept;
    return curves;
}

/* One line for each number of workers that a baseline has. */
static Curves create_ideal_lines(const Section *section, const Curves *curves) {
    Curves lines = {};
    EACH (curve, curves) {
        const Summary *last = curve_get_last_value(curve)->summary;
        double start = summary_count_workers(last->baseline);
        Curve *line = nullptr;
        EACH (earlier, &lines)
            if (earlier->values.items[0].x == start)
                line = earlier;
        if (!line) {
            PUSH(&lines, (Curve){.name = start > 1 ? page_format_text(section->page, "ideal from %.0f", start)
                                                   : "ideal"});
            line = &lines.items[lines.count - 1];
            PUSH(&line->values, (CurveValue){.x = start, .y = estimate_create_point(1)});
            PUSH(&line->values, line->values.items[0]);
            page_retain_memory(section->page, line->values.items);
        }
        if (summary_count_workers(last) > line->values.items[1].x)
            line->values.items[1] = (CurveValue){.x = summary_count_workers(last),
                                                 .y = estimate_create_point(scaling_get_ideal_speedup(last))};
    }
    page_retain_memory(section->page, lines.items);
    return lines;
}

static void draw_scaling(const Section *section) {
    bool weak = summary_is_weak(section->points.items[0]);
    const char *gain = weak ? "scaled speed-up" : "speed-up",
               *share = weak ? "weak efficiency" : "efficiency";
    Curves gains = create_scaling_curves(section, weak ? "scaled_speedup" : "speedup"),
           ideal = create_ideal_lines(section, &gains);
    curves_add_figures(section, section_format_title(section, gain),
                       (Axis){page_capitalize_text(section->page, gain), UNIT_RATIO, section->x.log}, &gains,
                       &ideal);
    Curves shares = create_scaling_curves(section, weak ? "weak_efficiency" : "efficiency"),
           full = curves_create_horizontal_guide(section, "ideal", 1, &shares);
    curves_add_figures(section, section_format_title(section, share),
                       (Axis){page_capitalize_text(section->page, share), UNIT_PERCENT, false}, &shares,
                       &full);
    Curves fractions = create_scaling_curves(section, "karp_flatt"),
           none = curves_create_horizontal_guide(section, "ideal", 0, &shares);
    curves_add_figures(section, section_format_title(section, "Karp-Flatt"),
                       (Axis){"Karp-Flatt serial fraction", UNIT_NONE, false}, &fractions, &none);
}

static int compare_thread_counts(const void *a, const void *b) {
    return (*(const Summary *const *)a)->key.threads - (*(const Summary *const *)b)->key.threads;
}

static void draw_grid(const Section *section, const Selection *series) {
    Page *page = section->page;
    const char *title = caveats_append_flags(page, selection_format_title(page, series, KEY_ALL),
                                             &(Selection){series->items, 1, 0});
    Figure *figure =
        page_add_figure(page, FIGURE_HEAT, page_format_text(page, "%s: time by ranks and threads", title),
                        (Axis){}, (Axis){"Time", UNIT_SECONDS, false});
    Selection columns = selection_filter_points(page, series, summary_is_kernel);
    qsort(columns.items, columns.count, sizeof(const Summary *), compare_thread_counts);
    const char *first_row = selection_format_name(page, series->items[0], KEY_RANKS);
    EACH (summary, &columns)
        figure_add_cell(figure, first_row, selection_format_name(page, *summary, KEY_THREADS), NO_ESTIMATE);
    bool oversubscribed = false;
    EACH (summary, series) {
        oversubscribed |= (*summary)->oversubscribed;
        figure_add_cell(figure, selection_format_name(page, *summary, KEY_RANKS),
                        selection_format_name(page, *summary, KEY_THREADS),
                        (*summary)->oversubscribed ? NO_ESTIMATE : (*summary)->time);
    }
    caveats_add_to_figure(figure, section->analysis, series);
    if (oversubscribed)
        strings_add(&figure->notes, "Points without enough cores are blank.");
}

/* Each variant has its own phases and its own scale, so each gets its own figure. */
static void draw_breakdown(const Section *section, const Selection *series) {
    Section subset = *section;
    subset.points = *series;
    subset.title = selection_format_title(section->page, series, KEY_ALL);
    Axis time = {"Time", UNIT_SECONDS, false};
    strings_add(&section_add_bar_figures(&subset, section_format_title(&subset, "time by phase"), time,
                                         series, "time.")
                     ->notes,
                "Phases are those of the rank that finished last.");
    strings_add(&section_add_bar_figures(&subset, section_format_title(&subset, "time by activity"), time,
                                         series, "split.")
                     ->notes,
                "Activities are averaged over the ranks.");
}

void kernel_add_figures(const Section *section) {
    Curves times = section_create_curves(section, "time", UNIT_SECONDS);
    if (has_line(&times))
        curves_add_figures(section, section_format_title(section, "time"),
                           (Axis){"Time", UNIT_SECONDS, section->x.log}, &times, nullptr);
    else
        section_add_bar_figures(
            section,
            page_format_text(section->page, "%s: time",
                             selection_format_title(section->page, &section->points, KEY_ALL)),
            (Axis){"Time", UNIT_SECONDS, false}, &section->points, "time");
    draw_scaling(section);
    Groups series = selection_group_points(section->page, &section->points, KEY_CODE | KEY_ENVIRONMENT);
    EACH (subset, &series) {
        if ((selection_get_varying_fields(subset) & KEY_WORKERS) == KEY_WORKERS)
            draw_grid(section, subset);
        if (subset->count > 1 || !has_line(&times))
            draw_breakdown(section, subset);
    }
}
