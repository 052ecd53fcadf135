#include "harness/report/sections/hockney_tables.h"

#include "harness/analysis/hockney.h"

/* A boundary between ranges is called a step from this ratio on. */
static const double STEP = 1.15;

static bool is_within_link_rate(const Summary *summary) {
    return !summary->above_link_rate;
}

/* nullptr unless the largest of the points has a bandwidth. */
static Timing *create_timings(const Selection *points) {
    if (!points->count || !(points->items[points->count - 1]->volume > 0))
        return nullptr;
    Timing *timings = memory_allocate(points->count, sizeof *timings);
    for (size_t i = 0; i < points->count; i++)
        timings[i] = (Timing){points->items[i]->volume, points->items[i]->time};
    return timings;
}

const Summary *series_find_peak(Page *page, const PointSeries *series, double *half_size) {
    *half_size = NAN;
    Selection points = selection_filter_points(page, &series->points, is_within_link_rate);
    Timing *timings = create_timings(&points);
    if (!timings)
        return nullptr;
    const Summary *peak = points.items[bandwidth_find_peak(timings, points.count)];
    /* The payload may be a multiple of the message size. */
    if (points.count >= 3 && !peak->oversubscribed)
        *half_size = bandwidth_find_half_size(timings, points.count) * (double)peak->key.bytes / peak->volume;
    free(timings);
    return peak;
}

static const char *format_size_range(Page *page, const Selection *points, size_t first, size_t last,
                                     const char *conjunction) {
    return page_format_text(page, "%s %s %s", format_bytes(points->items[first]->key.bytes).text, conjunction,
                            format_bytes(points->items[last]->key.bytes).text);
}

/* The time at the first size of `range`, divided by the previous range's prediction. */
static double compute_step_ratio(const HockneyRange *range, const Timing *timings) {
    return timings[range->first].time.value / hockney_predict_time(range - 1, timings[range->first].bytes);
}

/* A range boundary next to an excluded size is no evidence of a protocol switch. */
static bool is_after_excluded_point(const PointSeries *series, const Summary *after) {
    for (size_t i = 1; i < series->points.count; i++)
        if (series->points.items[i] == after)
            return series->points.items[i - 1]->above_link_rate;
    return false;
}

static void add_ranges(const Section *section, const PointSeries *series, Table *ranges, Table *switches) {
    Page *page = section->page;
    Selection eligible = series_exclude_oversubscribed(section, series),
              points = selection_filter_points(page, &eligible, is_within_link_rate);
    Timing *timings = page_retain_memory(page, create_timings(&points));
    if (!timings)
        return;
    const char *name = *series->name
                           ? series->name
                           : point_key_format_name(page, &points.items[0]->key, KEY_VARIANT | KEY_FABRIC);
    name = caveats_append_flags(page, name, &points);
    HockneyFit fit = hockney_fit_ranges(timings, points.count);
    EACH (range, &fit) {
        table_add_text(ranges, "%s", name);
        table_add_text(ranges, "%s", format_size_range(page, &points, range->first, range->last, "to"));
        table_add_estimate(ranges, range->alpha, UNIT_SECONDS);
        table_add_estimate(ranges, hockney_get_bandwidth(range), UNIT_RATE);
        table_add_number(ranges, range->max_relative_error, UNIT_PERCENT);
        if (range == fit.items || is_after_excluded_point(series, points.items[range->first]))
            continue;
        double step = compute_step_ratio(range, timings);
        table_add_text(switches, "%s", name);
        table_add_text(switches, "%s",
                       format_size_range(page, &points, range->first - 1, range->first, "and"));
        table_add_number(switches, step, UNIT_RATIO);
        table_add_text(switches, "%s", step >= STEP ? "step up" : step <= 1 / STEP ? "step down" : "bend");
    }
    free(fit.items);
}

void hockney_add_tables(const Section *section) {
    Page *page = section->page;
    Table *ranges =
        page_add_table(page, page_format_text(page, "%s: Hockney fit, time = α + β × bytes", section->title));
    Table *switches =
        page_add_table(page, page_format_text(page, "%s: where the protocol switches", section->title));
    ranges->detail = switches->detail = true;
    TABLE_COLUMNS(ranges, "series", "sizes", "start-up α", "bandwidth 1/β", "worst miss");
    TABLE_COLUMNS(switches, "series", "between", "time against the range before", "shape");
    table_add_note(ranges,
                   "Brackets are 95%% intervals of the fit. A bandwidth that it cannot resolve is blank.");
    table_add_note(
        switches,
        "These are inferred from the times alone: a cache's limit looks like a change of protocol.");
    EACH (series, &section->series)
        add_ranges(section, series, ranges, switches);
}
