#include "harness/report/sections/study_exhibits.h"

#include "harness/report/sections/bars.h"
#include "harness/report/sections/curves.h"
#include "harness/util/scope.h"

#include <string.h>

enum { MAX_RUN_COLUMNS = 5 };

static const char *get_metric_label(const char *metric) {
    static const char *const labels[][2] = {
        {"speedup", "speed-up"}, {"karp_flatt", "Karp-Flatt"}, {"time.operation", "time"}};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (text_equals(metric, labels[i][0]))
            return labels[i][1];
    return strchr(metric, '+') ? "sum" : metric;
}

static void add_curves(const StudyView *view, Section *section, const Strings *metrics, Curves *curves) {
    EACH (series, &section->series)
        EACH (metric, metrics) {
            Curve curve = {.name = series->name, .unit = study_get_unit(&section->points, *metric)};
            if (metrics->count > 1)
                curve.name = page_format_text(section->page, "%s%s%s", series->name,
                                              *series->name ? ": " : "", get_metric_label(*metric));
            EACH (summary, &series->points) {
                CurveValue value = {series_get_x(series, *summary), study_get_value(view, *summary, *metric),
                                    *summary, nullptr};
                if (estimate_is_defined(value.y))
                    PUSH(&curve.values, value);
            }
            if (page_retain_memory(section->page, curve.values.items))
                PUSH(curves, curve);
        }
}

/* A row for each point: the series' names are too long to head columns. */
static void tabulate_values(const Section *section, const char *title, const char *label,
                            const Curves *curves) {
    Table *table = page_add_table(section->page, title);
    table->detail = true;
    TABLE_COLUMNS(table, "series", section->x.label, label);
    caveats_add_to_table(table, section->analysis, &section->points);
    EACH (curve, curves)
        EACH (value, &curve->values) {
            table_add_text(table, "%s", curve->name);
            table_add_number(table, value->x, section->x.unit);
            table_add_curve_value(table, value, curve->unit);
        }
}

static void add_figure(const StudyView *view, Section section, const StudyExhibit *exhibit, Unit unit) {
    Page *page = section.page;
    bool by_size = exhibit->x_axis == EXHIBIT_AXIS_BYTES;
    section.x = by_size ? (Axis){"message size", UNIT_BYTES, true} : (Axis){"workers", UNIT_COUNT, true};
    section_add_series(&section, &section.points, by_size ? KEY_BYTES : KEY_WORKERS);
    AUTO_FREE Curves curves = {};
    add_curves(view, &section, &exhibit->y_metrics, &curves);
    if (curves.count) {
        const char *shared = selection_format_title(page, &section.points, KEY_ENVIRONMENT | KEY_CODE),
                   *title = *shared ? page_format_text(page, "%s; %s", section.title, shared) : section.title,
                   *label = get_metric_label(exhibit->y_metrics.items[0]);
        curves_add_figures(&section, title, (Axis){label, unit, unit == UNIT_SECONDS}, &curves, nullptr);
        if (by_size)
            curves_add_tables(&section, title, &curves, true);
        else
            tabulate_values(&section, title, label, &curves);
    }

    free(section.series.items);
}

static bool is_unpublished(const Summary *summary) {
    return !study_is_published(summary);
}

/* Published seconds are orders of magnitude above ours, and would flatten both on one axis. */
static void add_lines(const StudyView *view, const Section *section, const StudyExhibit *exhibit) {
    Unit unit = study_get_unit(&section->points, exhibit->y_metrics.items[0]);
    if (unit != UNIT_SECONDS) {
        add_figure(view, *section, exhibit, unit);
        return;
    }
    for (int published = 0; published <= 1; published++) {
        Section part = *section;
        part.points = selection_filter_points(section->page, &section->points,
                                              published ? study_is_published : is_unpublished);
        if (part.points.count)
            add_figure(view, part, exhibit, unit);
    }
}

static size_t count_run_columns(const Selection *points) {
    size_t max_count = 0;
    EACH (summary, points)
        max_count = (*summary)->launches > max_count ? (*summary)->launches : max_count;
    return max_count > MAX_RUN_COLUMNS ? MAX_RUN_COLUMNS : max_count;
}

/* Published times keep the study's two decimals. */
static void add_seconds(Table *table, const Summary *summary, double seconds) {
    if (study_is_published(summary) && isfinite(seconds))
        table_add_text(table, "%.2f s", seconds);
    else
        table_add_number(table, seconds, UNIT_SECONDS);
}

static void add_runs(Table *table, const Summary *summary, size_t columns) {
    EACH (result, &summary->point->results)
        if (columns && !(*result)->error) {
            add_seconds(table, summary, (*result)->mean);
            columns--;
        }
    while (columns--)
        table_add_blank(table);
}

static void add_cell(const StudyContext *context, const StudyView *view, Table *table,
                     const Selection *points, const Summary *summary, const char *column) {
    if (text_equals(column, "runs"))
        add_runs(table, summary, count_run_columns(points));
    else if (text_equals(column, "minimum"))
        add_seconds(
            table, summary,
            selection_find_match(&context->views[STATISTIC_MIN].points, summary, KEY_ALL)->time.value);
    else if (text_equals(column, "time"))
        add_seconds(table, summary, summary->time.value);
    else
        table_add_number(table, study_get_value(view, summary, column).value, study_get_unit(points, column));
}

static void add_table(const StudyContext *context, const StudyView *view, const Section *section,
                      const StudyExhibit *exhibit) {
    Page *page = context->page;
    const Selection *points = &section->points;
    Table *table = page_add_table(page, section->title);

    TABLE_COLUMNS(table, "series", "source", "workers");
    EACH (column, &exhibit->columns)
        if (text_equals(*column, "runs"))
            for (size_t i = 1; i <= count_run_columns(points); i++)
                strings_addf(&table->columns, "run %zu", i);
        else
            strings_add(&table->columns, text_equals(*column, "time")
                                             ? statistic_get_name(view->analysis->options.statistic)
                                             : get_metric_label(*column));
    caveats_add_to_table(table, view->analysis, points);
    EACH (summary, points) {
        PointKey key = (*summary)->key;
        key.source = "measured"; /* the next column names it */
        table_add_text(table, "%s",
                       point_key_format_name(
                           page, &key, KEY_ALL & ~(unsigned)(KEY_WORKERS | KEY_VERSION | KEY_BENCHMARK)));
        caveats_add_to_cell(table, *summary);
        table_add_text(table, "%s", (*summary)->key.source);
        table_add_number(table, summary_count_workers(*summary), UNIT_COUNT);
        EACH (column, &exhibit->columns)
            add_cell(context, view, table, points, *summary, *column);
        if ((*summary)->baseline && strings_contain(&exhibit->columns, "speedup"))
            table_add_note(table, "Baseline: %s, at %s.",
                           point_key_format_name(page, &(*summary)->baseline->key,
                                                 KEY_ALL & ~(unsigned)(KEY_VERSION | KEY_BENCHMARK)),
                           format_seconds((*summary)->baseline->time.value).text);
    }
}

static void add_published_table(Page *page, const char *title, const PublishedTable *published) {
    Table *table = page_add_table(page, page_format_text(page, "%s (published)", title));
    strings_extend(&table->columns, &published->columns);
    EACH (row, &published->rows)
        EACH (value, row)
            table_add_number(table, *value, *value == floor(*value) ? UNIT_COUNT : UNIT_NONE);
}

static void add_bars(Section section, const StudyExhibit *exhibit) {
    Page *page = section.page;
    Groups inputs = selection_group_points(page, &section.points, KEY_JOB | KEY_ENVIRONMENT);
    EACH (group, &inputs) {
        section.points = *group;
        const char *title = page_format_text(
            page, "%s; %s", section.title, selection_format_title(page, group, KEY_INPUT | KEY_ENVIRONMENT));
        section_add_bar_figures(&section, title, (Axis){"time", UNIT_SECONDS, false}, group,
                                exhibit->bar_prefix);
    }
}

void study_add_exhibit(const StudyContext *context, const StudyExhibit *exhibit) {
    Page *page = context->page;
    const StudyView *view = study_get_view(context, exhibit->statistic);
    Section section = {.page = page,
                       .analysis = view->analysis,
                       .points = study_select_points(page, &view->points, &exhibit->selector),
                       .title = page_format_text(page, "%s. %s", exhibit->number, exhibit->title)};
    size_t initial_block_count = page->blocks.count;
    if (exhibit->published_table.columns.count)
        add_published_table(page, section.title, &exhibit->published_table);
    if (section.points.count && exhibit->columns.count)
        add_table(context, view, &section, exhibit);
    else if (section.points.count && *exhibit->bar_prefix)
        add_bars(section, exhibit);
    else if (section.points.count && exhibit->y_metrics.count)
        add_lines(view, &section, exhibit);
    if (page->blocks.count == initial_block_count)
        page_add_paragraph(page, "%s: not made, since the runs have none of its points.", section.title);
    else if (*exhibit->note)
        page_add_paragraph(page, "%s: %s", exhibit->number, exhibit->note);
}
