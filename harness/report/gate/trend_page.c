#include "harness/report/gate/trend_page.h"

#include "harness/report/gate/labels.h"
#include "harness/report/renderers/json.h"

static constexpr int MAX_FIGURES = 90;
static constexpr int MAX_SENTENCES = 10;
static constexpr int MIN_RUNS = 4;

static const char *format_changes(Page *page, const Changes *changes) {
    Strings parts = {};
    EACH (change, changes)
        strings_addf(&parts, "%s: %s → %s", change->name, change->before, change->after);
    return page_join_strings(page, &parts, "; ");
}

static void add_shifts(Page *page, const Trend *trend) {
    Table *table = page_add_table(page, "Shifts");
    TABLE_COLUMNS(table, "first run", "started", "what", "size", "before", "after", "time ratio",
                  "changed then");
    EACH (shift, &trend->shifts) {
        const Run *run = &trend->runs->items[shift->run];
        const SizeSpan *span = &trend->series.items[shift->series_index].span;
        double ratio = shift->after / shift->before;
        table_add_text(table, "%s", run->path);
        table_add_text(table, "%s", run->header.started);
        span_add_cells(page, table, span);
        table_add_number(table, shift->before, UNIT_SECONDS);
        table_add_number(table, shift->after, UNIT_SECONDS);
        table_add_number(table, ratio, UNIT_RATIO);
        table_set_severity(table, ratio > 1 ? TONE_BAD : TONE_GOOD);
        table_add_text(table, "%s", format_changes(page, &shift->changes));
        if (trend->shifts.items + trend->shifts.count - shift <= MAX_SENTENCES)
            strings_addf(&page->findings, "%s got %s at %s (run %zu of %zu): it takes %s as long.",
                         span_format_name(page, span), ratio > 1 ? "slower" : "faster", run->path,
                         shift->run + 1, trend->runs->count, format_quantity(ratio, UNIT_RATIO).text);
    }
    if (trend->runs->count < MIN_RUNS)
        strings_addf(&page->findings,
                     "A shift shows only in %d runs or more; use `mpimeter compare` for fewer.", MIN_RUNS);
    else if (!trend->shifts.count)
        strings_addf(&page->findings, "Nothing shifted for good by %g%% or more in these %zu runs.",
                     100 * trend->threshold, trend->runs->count);
}

/* Reports what change-point detection cannot: a curve that ended, or that changed only in the latest run. */
static void describe_latest_runs(Page *page, const Trend *trend) {
    size_t sentence_count = 0;
    EACH (series, &trend->series) {
        if (series->span.kind != SPAN_CURVE || trend->runs->count < MIN_RUNS ||
            sentence_count == MAX_SENTENCES)
            continue;
        const RunTime *last = &series->run_times.items[series->run_times.count - 1];
        double ratio = last->time.value / series->segments.items[series->segments.count - 1].level;
        if (last->run + 1 < trend->runs->count)
            strings_addf(&page->findings, "%s has no time after %s (run %zu of %zu).",
                         span_format_name(page, &series->span), trend->runs->items[last->run].path,
                         last->run + 1, trend->runs->count);
        else if (fabs(log(ratio)) >= log1p(2 * trend->threshold))
            strings_addf(&page->findings,
                         "%s takes %s as long as usual in the latest run; that is a shift if it lasts.",
                         span_format_name(page, &series->span), format_quantity(ratio, UNIT_RATIO).text);
        else
            continue;
        sentence_count++;
    }
}

static void add_levels(Page *page, const Trend *trend) {
    Table *table = page_add_table(page, "Times");
    TABLE_COLUMNS(table, "what", "size", "runs", "first level", "last level", "latest run");
    EACH (series, &trend->series) {
        span_add_cells(page, table, &series->span);
        table_add_number(table, (double)series->run_times.count, UNIT_COUNT);
        table_add_number(table, series->segments.items[0].level, UNIT_SECONDS);
        table_add_number(table, series->segments.items[series->segments.count - 1].level, UNIT_SECONDS);
        table_add_estimate(table, series->run_times.items[series->run_times.count - 1].time, UNIT_SECONDS);
        span_add_note(table, &series->span);
    }
}

/* The volume of a series that is plotted as bandwidth (one size, at least LARGE_MESSAGE); else 0. */
static double get_plotted_volume(const TrendSeries *series) {
    constexpr uint64_t LARGE_MESSAGE = 64 << 10;
    if (series->span.count > 1 || series->span.key.bytes < LARGE_MESSAGE || point_is_kernel(series->point))
        return 0;
    return series->point->results.items[0]->volume;
}

static Estimate convert_to_plotted_value(Estimate time, double volume) {
    return volume ? estimate_scale_and_shift(estimate_invert(time), volume, 0) : time;
}

static void draw_series(Page *page, const Trend *trend, const TrendSeries *series) {
    double volume = get_plotted_volume(series);
    Axis y = volume ? (Axis){"bandwidth", UNIT_RATE, false} : (Axis){"time", UNIT_SECONDS, false};
    Figure *figure = page_add_figure(page, FIGURE_LINES, span_format_name(page, &series->span),
                                     (Axis){"run", UNIT_COUNT, false}, y);
    figure_add_series(figure, "median of the run", SERIES_SOLID);
    EACH (run_time, &series->run_times)
        figure_add_point(figure, (double)run_time->run + 1, convert_to_plotted_value(run_time->time, volume));
    figure_add_series(figure, "level", SERIES_GUIDE);
    for (size_t i = 0; i < series->segments.count; i++) {
        const LevelSegment *segment = &series->segments.items[i];
        size_t end = i + 1 < series->segments.count ? segment[1].first : series->run_times.count;
        size_t first_run = series->run_times.items[segment->first].run;
        Estimate level = convert_to_plotted_value(estimate_create_point(segment->level), volume);
        figure_add_point(figure, (double)first_run + 1, level);
        figure_add_point(figure, (double)series->run_times.items[end - 1].run + 1, level);
        if (i)
            strings_addf(&figure->notes, "It shifted at run %zu, %s.", first_run + 1,
                         trend->runs->items[first_run].path);
    }
}

static void add_figures(Page *page, const Trend *trend) {
    size_t figure_count = 0;
    for (int has_shift = 1; has_shift >= 0; has_shift--)
        EACH (series, &trend->series)
            if ((series->segments.count > 1) == has_shift && figure_count++ < MAX_FIGURES)
                draw_series(page, trend, series);
}

static void add_runs(Page *page, const Trend *trend) {
    Table *table = page_add_table(page, "Runs");
    table->detail = true;
    TABLE_COLUMNS(table, "run", "folder", "started");
    for (size_t i = 0; i < trend->runs->count; i++) {
        table_add_number(table, (double)i + 1, UNIT_COUNT);
        table_add_text(table, "%s", trend->runs->items[i].path);
        table_add_text(table, "%s", trend->runs->items[i].header.started);
    }
}

Page trend_create_page(const Trend *trend) {
    Page page = {.title = "Trends"};
    page.subtitle = page_format_text(&page, "%zu runs", trend->runs->count);
    add_shifts(&page, trend);
    describe_latest_runs(&page, trend);
    add_levels(&page, trend);
    add_figures(&page, trend);
    add_runs(&page, trend);
    return page;
}
