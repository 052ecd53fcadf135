#include "harness/report/sections/curves.h"

#include "harness/report/text_layout.h"

enum { MAX_TABLE_WIDTH = 96, ESTIMATE_WIDTH = 24 };

void section_add_partial_series(Section *section, const Selection *points, unsigned axis_fields,
                                unsigned varying) {
    Groups groups = selection_group_points(section->page, points, KEY_ALL & ~axis_fields);
    EACH (group, &groups)
        PUSH(&section->series,
             (PointSeries){selection_format_name(section->page, group->items[0], varying & ~axis_fields),
                           *group, axis_fields});
}

void section_add_series(Section *section, const Selection *points, unsigned axis_fields) {
    section_add_partial_series(section, points, axis_fields, selection_get_varying_fields(&section->points));
}

const char *section_format_title(const Section *section, const char *subject) {
    return page_format_text(section->page, "%s: %s", section->title, subject);
}

const char *series_format_title(const Section *section, const PointSeries *series) {
    bool pair = series->points.items[0]->kind == KIND_PAIR;
    return selection_format_title(section->page, &series->points,
                                  KEY_ALL & ~series->axis_fields & ~(pair ? KEY_RANKS : 0));
}

double series_get_x(const PointSeries *series, const Summary *summary) {
    return series->axis_fields & KEY_WORKERS ? summary_count_workers(summary) : (double)summary->key.bytes;
}

Curve series_create_curve(const Section *section, const PointSeries *series, const char *metric, Unit unit) {
    Curve curve = {.name = series->name, .unit = unit};
    EACH (summary, &series->points) {
        Estimate value = summary_get_value(*summary, metric);
        if (estimate_is_defined(value))
            PUSH(&curve.values, (CurveValue){series_get_x(series, *summary), value, *summary, nullptr});
    }
    page_retain_memory(section->page, curve.values.items);
    return curve;
}

Curves section_create_curves(const Section *section, const char *metric, Unit unit) {
    Curves curves = {};
    EACH (series, &section->series) {
        Curve curve = series_create_curve(section, series, metric, unit);
        /* A series keeps its colour through the section, if there are enough colours. */
        if (section->series.count <= FIGURE_COLOURS)
            curve.colour = 1 + (size_t)(series - section->series.items);
        if (curve.values.count)
            PUSH(&curves, curve);
    }
    page_retain_memory(section->page, curves.items);
    return curves;
}

static bool is_oversubscribed(const CurveValue *value) {
    return value->summary->oversubscribed || (value->divisor && value->divisor->oversubscribed);
}

void selection_add_value_points(Selection *points, const CurveValue *value) {
    PUSH(points, value->summary);
    if (value->divisor)
        PUSH(points, value->divisor);
}

Selection curves_list_points(Page *page, const Curves *curves) {
    Selection points = {};
    EACH (curve, curves)
        EACH (value, &curve->values)
            selection_add_value_points(&points, value);
    page_retain_memory(page, points.items);
    return points;
}

/* Cuts the list into even parts of at most `max_count` curves, and returns the one that starts at `first`. */
static Curves slice_curves(const Curves *curves, size_t first, size_t max_count) {
    size_t parts = (curves->count + max_count - 1) / max_count,
           part_size = (curves->count + parts - 1) / parts;
    return (Curves){curves->items + first,
                    part_size < curves->count - first ? part_size : curves->count - first, 0};
}

static const char *format_part_title(Page *page, const char *title, const Curves *curves,
                                     const Curves *part) {
    return part->items == curves->items ? title : page_format_text(page, "%s, continued", title);
}

void table_add_curve_value(Table *table, const CurveValue *value, Unit unit) {
    table_add_estimate(table, value->y, unit);
    caveats_add_to_cell(table, value->summary);
    if (value->divisor)
        caveats_add_to_cell(table, value->divisor);
}

static void add_rows(const Section *section, Table *table, const Curves *curves) {
    size_t *next = memory_allocate(curves->count, sizeof *next);
    for (;;) {
        double x = INFINITY;
        for (size_t i = 0; i < curves->count; i++)
            if (next[i] < curves->items[i].values.count)
                x = fmin(x, curves->items[i].values.items[next[i]].x);
        if (isinf(x))
            break;
        table_add_number(table, x, section->x.unit);
        for (size_t i = 0; i < curves->count; i++) {
            const Curve *curve = &curves->items[i];
            if (next[i] == curve->values.count || curve->values.items[next[i]].x != x) {
                table_add_blank(table);
                continue;
            }
            table_add_curve_value(table, &curve->values.items[next[i]++], curve->unit);
        }
    }
    free(next);
}

void curves_add_tables(const Section *section, const char *title, const Curves *curves, bool detail) {
    size_t max_width = ESTIMATE_WIDTH;
    for (size_t i = 0; i < curves->count; i++)
        if (text_measure_width(curves->items[i].name) > max_width)
            max_width = text_measure_width(curves->items[i].name);
    size_t max_count = max_width < MAX_TABLE_WIDTH ? MAX_TABLE_WIDTH / max_width : 1;
    for (size_t first = 0; first < curves->count;) {
        Curves part = slice_curves(curves, first, max_count);
        first += part.count;
        Table *table = page_add_table(section->page, format_part_title(section->page, title, curves, &part));
        table->detail = detail;
        strings_add(&table->columns, section->x.unit == UNIT_BYTES ? "size" : "workers");
        for (size_t i = 0; i < part.count; i++)
            strings_add(&table->columns, *part.items[i].name ? part.items[i].name : "value");
        Selection shown = curves_list_points(section->page, &part);
        caveats_add_to_table(table, section->analysis, &shown);
        add_rows(section, table, &part);
    }
}

static void draw_values(Page *page, Figure *figure, const Curve *curve, bool oversubscribed) {
    Selection points = {};
    EACH (value, &curve->values)
        if (is_oversubscribed(value) == oversubscribed)
            selection_add_value_points(&points, value);
    figure_add_series(figure, caveats_append_flags(page, curve->name, &points),
                      oversubscribed ? SERIES_HOLLOW : SERIES_SOLID);
    figure->series.items[figure->series.count - 1].colour = curve->colour;
    EACH (value, &curve->values)
        if (is_oversubscribed(value) == oversubscribed)
            figure_add_point(figure, value->x, value->y);
    free(points.items);
}

static void draw_guides(Figure *figure, const Curves *guides) {
    EACH (guide, guides) {
        figure_add_series(figure, guide->name, SERIES_GUIDE);
        EACH (value, &guide->values)
            figure_add_point(figure, value->x, value->y);
    }
}

void curves_add_figures(const Section *section, const char *title, Axis y, const Curves *curves,
                        const Curves *guides) {
    Page *page = section->page;
    for (size_t first = 0; first < curves->count;) {
        Curves part = slice_curves(curves, first, FIGURE_COLOURS);
        first += part.count;
        Figure *figure =
            page_add_figure(page, FIGURE_LINES, format_part_title(page, title, curves, &part), section->x, y);
        EACH (curve, &part) {
            draw_values(page, figure, curve, false);
            draw_values(page, figure, curve, true);
        }
        if (guides)
            draw_guides(figure, guides);
        Selection shown = curves_list_points(page, &part);
        caveats_add_to_figure(figure, section->analysis, &shown);
    }
}

Curves curves_create_horizontal_guide(const Section *section, const char *name, double y,
                                      const Curves *curves) {
    double low = NAN, high = NAN;
    EACH (curve, curves)
        EACH (value, &curve->values)
            if (value->x > 0) {
                low = fmin(low, value->x);
                high = fmax(high, value->x);
            }
    Curve level = {.name = name};
    PUSH(&level.values, (CurveValue){.x = low, .y = estimate_create_point(y)});
    PUSH(&level.values, (CurveValue){.x = high, .y = estimate_create_point(y)});
    Curves guides = {};
    PUSH(&guides, level);
    page_retain_memory(section->page, level.values.items);
    page_retain_memory(section->page, guides.items);
    return guides;
}

static bool has_enough_cores(const Summary *summary) {
    return !summary->oversubscribed;
}

Selection series_exclude_oversubscribed(const Section *section, const PointSeries *series) {
    return selection_filter_points(section->page, &series->points, has_enough_cores);
}
