/* Benchmarks that are swept over message sizes. */
#include "harness/analysis/evidence.h"
#include "harness/report/sections/bars.h"
#include "harness/report/sections/hockney_tables.h"
#include "harness/report/sections/overlap.h"
#include "harness/report/sections/ratios.h"
#include "harness/report/sections/sections.h"
#include "harness/util/scope.h"

enum { MAX_IN_A_SENTENCE = 4 };

static bool is_swept(const Summary *summary) {
    return !summary_is_kernel(summary);
}

/* The smallest message that has a payload. */
static const Summary *get_smallest_point(const PointSeries *series) {
    return series->points.items[series->points.count > 1 && !series->points.items[0]->key.bytes];
}

static const Summary *get_largest_point(const PointSeries *series) {
    return series->points.items[series->points.count - 1];
}

static const char *format_time_at_size(Page *page, const Summary *summary) {
    const char *size = page_format_text(page, " at %s", format_bytes(summary->key.bytes).text);
    return page_format_text(page, "%s%s", format_seconds(summary->time.value).text,
                            summary->key.bytes ? size : "");
}

static bool has_point_above_link_rate(const Selection *points) {
    EACH (summary, points)
        if ((*summary)->above_link_rate)
            return true;
    return false;
}

static PointSeries get_usable_series(Page *page, const PointSeries *series) {
    return (PointSeries){series->name, selection_filter_points(page, &series->points, evidence_is_usable),
                         series->axis_fields};
}

/* The fall from the peak to the lowest bandwidth at a larger size, or nullptr unless there is a large one. */
static const char *describe_bandwidth_drop(Page *page, const PointSeries *usable) {
    double half_size;
    const Summary *peak = series_find_peak(page, usable, &half_size), *lowest = peak;
    if (!peak)
        return nullptr;
    EACH (summary, &usable->points)
        if ((*summary)->key.bytes > peak->key.bytes && (*summary)->bandwidth.value < lowest->bandwidth.value)
            lowest = *summary;
    Evidence evidence = evidence_test_large_slowdown(lowest, peak, lowest->volume / peak->volume);
    if (!evidence)
        return nullptr;
    return page_format_text(
        page, "%sits bandwidth falls from %s at %s to %s at %s%s", evidence_get_qualifier(evidence),
        format_estimate(peak->bandwidth, UNIT_RATE).text, format_bytes(peak->key.bytes).text,
        format_estimate(lowest->bandwidth, UNIT_RATE).text, format_bytes(lowest->key.bytes).text,
        caveats_format_inline(page, peak, lowest));
}

static const char *describe_series(Page *page, const PointSeries *series) {
    PointSeries usable = get_usable_series(page, series);
    const char *reason =
        has_point_above_link_rate(&series->points) ? "beat the link's rate" : "ran beside other load";
    if (!usable.points.count)
        return page_format_text(page, "%s, so its times are not to be trusted",
                                has_point_above_link_rate(&series->points) ? "beats the link's rate"
                                                                           : reason);
    double half_size;
    const Summary *small = get_smallest_point(&usable), *large = get_largest_point(&usable),
                  *peak = series_find_peak(page, &usable, &half_size);
    const char *time = format_time_at_size(page, small),
               *caveats = caveats_format_inline(page, small, peak ? peak : large);
    const char *fall = describe_bandwidth_drop(page, &usable);
    const char *omitted = usable.points.count < series->points.count
                              ? page_format_text(page, ", not counting sizes that %s", reason)
                              : "";
    if (!text_equals(small->time_name, "time"))
        time = page_format_text(page, "has a %s of %s", small->time_name, time);
    else
        time = page_format_text(page, "takes %s", time);
    if (fall)
        return page_format_text(page, "%s, and %s%s", time, fall, omitted);
    if (peak)
        return page_format_text(page, "%s and reaches %s%s%s", time, format_rate(peak->bandwidth.value).text,
                                omitted, caveats);
    return page_format_text(page, "%s%s%s%s%s", time, large != small ? " and " : "",
                            large != small ? format_time_at_size(page, large) : "", omitted, caveats);
}

/* For the series other than the first `described_count` of `described`. */
static void add_bandwidth_drops(const Section *section, const PointSeries *const *described,
                                size_t described_count) {
    Page *page = section->page;
    EACH (series, &section->series) {
        bool is_described = false;
        for (size_t index = 0; index < described_count; index++)
            is_described |= described[index] == series;
        PointSeries usable = get_usable_series(page, series);
        const char *fall = is_described ? nullptr : describe_bandwidth_drop(page, &usable);
        if (fall)
            strings_addf(&page->minor_findings, "%s: %s.", series_format_title(section, series), fall);
    }
}

/* One sentence, about the first variant at its most ranks in each environment. */
static void add_finding(const Section *section, Strings *findings) {
    Page *page = section->page;
    const Summary *first = section->points.items[0];
    AUTO_FREE VECTOR(const PointSeries *) chosen = {};
    AUTO_FREE Selection described_points = {};
    EACH (series, &section->series) {
        const Summary *summary = series->points.items[0];
        if (point_key_find_differences(&summary->key, &first->key) & KEY_CODE)
            continue;
        if (described_points.count &&
            !(point_key_find_differences(&summary->key,
                                         &described_points.items[described_points.count - 1]->key) &
              KEY_ENVIRONMENT))
            chosen.count = --described_points.count;
        PUSH(&chosen, series);
        PUSH(&described_points, summary);
    }
    Strings clauses = {};
    unsigned varying = (selection_get_varying_fields(&described_points) & ~KEY_BYTES) | KEY_FABRIC;
    for (size_t i = 0; i < chosen.count && i < MAX_IN_A_SENTENCE; i++) {
        const char *name = selection_format_name(page, described_points.items[i], varying);
        strings_addf(&clauses, "%s%s%sit %s", *name ? "on " : "", name, *name ? " " : "",
                     describe_series(page, chosen.items[i]));
    }
    unsigned fields = summary_get_title_fields(first) & ~KEY_FABRIC;
    strings_addf(findings, "%s: %s.", selection_format_title(page, &described_points, fields),
                 page_join_strings(page, &clauses, "; "));
    add_bandwidth_drops(section, chosen.items,
                        chosen.count < MAX_IN_A_SENTENCE ? chosen.count : MAX_IN_A_SENTENCE);
}

static void tabulate_overview(const Section *section, bool bandwidth) {
    Page *page = section->page;
    Table *table = page_add_table(page, section->title);
    bool swept = selection_get_varying_fields(&section->points) & KEY_BYTES;
    TABLE_COLUMNS(table, "series", swept ? "smallest" : "size", section->points.items[0]->time_name);
    if (bandwidth)
        TABLE_COLUMNS(table, swept ? "peak bandwidth" : "bandwidth");
    if (bandwidth && swept)
        TABLE_COLUMNS(table, "peak at", "half at");
    else if (swept)
        TABLE_COLUMNS(table, "largest", "time");
    caveats_add_to_table(table, section->analysis, &section->points);
    EACH (series, &section->series) {
        double half_size;
        const Summary *small = get_smallest_point(series), *large = get_largest_point(series),
                      *peak = series_find_peak(page, series, &half_size);
        table_add_text(table, "%s",
                       *series->name ? series->name
                                     : point_key_format_name(page, &small->key, KEY_VARIANT | KEY_FABRIC));
        caveats_add_to_cell(table, small);
        caveats_add_to_cell(table, peak ? peak : large);
        table_add_number(table, (double)small->key.bytes, UNIT_BYTES);
        table_add_estimate(table, small->time, UNIT_SECONDS);
        if (bandwidth)
            table_add_estimate(table, peak ? peak->bandwidth : NO_ESTIMATE, UNIT_RATE);
        if (bandwidth && swept) {
            table_add_number(table, peak ? (double)peak->key.bytes : NAN, UNIT_BYTES);
            table_add_number(table, half_size, UNIT_BYTES);
        } else if (swept) {
            table_add_number(table, (double)large->key.bytes, UNIT_BYTES);
            table_add_estimate(table, large->time, UNIT_SECONDS);
        }
    }
    if (bandwidth && swept)
        table_add_note(
            table, "\"Half at\" is the size from which bandwidth stays above half the peak of these sizes.");
    if (has_point_above_link_rate(&section->points))
        table_add_note(table, "Peaks and fits leave out the sizes that are flagged above-link-rate.");
}

static Selection select_points_of_size(const Section *section, const Summary *reference) {
    Selection points = {};
    EACH (summary, &section->points)
        if ((*summary)->key.bytes == reference->key.bytes)
            PUSH(&points, *summary);
    page_retain_memory(section->page, points.items);
    return points;
}

/* Time against ranks, at the smallest and the largest size. */
static void draw_time_against_ranks(const Section *section) {
    Page *page = section->page;
    const Summary *extremes[] = {get_smallest_point(section->series.items),
                                 get_largest_point(section->series.items)};
    for (size_t index = extremes[0] == extremes[1]; index < 2; index++) {
        Section rank_section = {page, section->analysis, select_points_of_size(section, extremes[index]),
                                .x = {"Ranks", UNIT_COUNT, true}};
        section_add_series(&rank_section, &rank_section.points, KEY_RANKS);
        Curves times = section_create_curves(&rank_section, "time", UNIT_SECONDS);
        curves_add_figures(&rank_section,
                           page_format_text(page, "%s: time against ranks",
                                            selection_format_title(page, &rank_section.points, KEY_ALL)),
                           (Axis){"Time", UNIT_SECONDS, true}, &times, nullptr);
        free(rank_section.series.items);
    }
}

/* The parts of the largest message that the first series has, which were timed alone. */
static void draw_parts(const Section *section) {
    Selection largest = select_points_of_size(section, get_largest_point(section->series.items));
    Groups environments = selection_group_points(section->page, &largest, KEY_ENVIRONMENT);
    EACH (environment, &environments) {
        Section subsection = *section;
        subsection.points = *environment;
        subsection.title = selection_format_title(section->page, environment, KEY_ALL);
        section_add_bar_figures(&subsection, section_format_title(&subsection, "parts, each timed alone"),
                                (Axis){"Time", UNIT_SECONDS, false}, environment, "time.");
    }
}

static void tabulate_values(const Section *section, const PointSeries *series) {
    AUTO_FREE Curves curves = {};
    EACH (metric, &get_largest_point(series)->values) {
        PUSH(&curves, series_create_curve(section, series, metric->name, unit_parse_symbol(metric->unit)));
        curves.items[curves.count - 1].name = metric_get_label(metric->name);
    }
    curves_add_tables(
        section, page_format_text(section->page, "%s: further metrics", series_format_title(section, series)),
        &curves, true);
}

static void draw_sweep(const Section *section, const Curves *times, const Curves *bandwidths) {
    const char *time_name = section->points.items[0]->time_name;
    Axis time = {page_capitalize_text(section->page, time_name), UNIT_SECONDS, true};
    unsigned varying = selection_get_varying_fields(&section->points);
    if (varying & KEY_BYTES) {
        curves_add_figures(section, section_format_title(section, time_name), time, times, nullptr);
        curves_add_figures(section, section_format_title(section, "bandwidth"),
                           (Axis){"Bandwidth", UNIT_RATE, true}, bandwidths, nullptr);
        ratios_add_figures(section, KEY_ENVIRONMENT);
        ratios_add_figures(section, KEY_CODE);
    } else if (!(varying & KEY_RANKS)) {
        time.log = false;
        const char *title = selection_format_title(section->page, &section->points, KEY_ALL);
        section_add_bar_figures(section, page_format_text(section->page, "%s: %s", title, time_name), time,
                                &section->points, "time");
    }
    if (varying & KEY_RANKS)
        draw_time_against_ranks(section);
    draw_parts(section);
}

static void tabulate_sizes(const Section *section, const Curves *times, const Curves *bandwidths) {
    const char *time_name = section->points.items[0]->time_name;
    if (times->count > 1) {
        curves_add_tables(section, section_format_title(section, time_name), times, false);
        curves_add_tables(section, section_format_title(section, "bandwidth"), bandwidths, false);
        return;
    }
    Curve both[] = {times->items[0], bandwidths->count ? bandwidths->items[0] : (Curve){}};
    both[0].name = time_name;
    both[1].name = "bandwidth";
    curves_add_tables(section, section_format_title(section, "by size"),
                      &(Curves){both, 1 + bandwidths->count, 0}, false);
}

static void add_sweep(const Section *section, bool first) {
    Page *page = section->page;
    Curves times = section_create_curves(section, "time", UNIT_SECONDS),
           bandwidths = section_create_curves(section, "bandwidth", UNIT_RATE);
    bool pair = section->points.items[0]->kind == KIND_PAIR;
    add_finding(section, pair || first ? &page->findings : &page->minor_findings);
    tabulate_overview(section, bandwidths.count);
    draw_sweep(section, &times, &bandwidths);
    if (selection_get_varying_fields(&section->points) & KEY_BYTES)
        tabulate_sizes(section, &times, &bandwidths);
    ratios_add_tables(section, KEY_ENVIRONMENT, first ? &page->findings : &page->minor_findings);
    ratios_add_tables(section, KEY_CODE, first ? &page->findings : &page->minor_findings);
    if (pair)
        hockney_add_tables(section);
    EACH (series, &section->series)
        tabulate_values(section, series);
}

/* Pairs come before groups, and first those that name their time. */
static int get_section_order(const Summary *summary) {
    return summary->kind != KIND_PAIR ? 3
           : summary->values.count    ? 2
                                      : text_equals(summary->time_name, "time");
}

void report_add_sweeps(const Analysis *analysis, Page *page) {
    Selection timed = selection_list_timed_points(page, analysis),
              swept = selection_filter_points(page, &timed, is_swept);
    Groups jobs = selection_group_points(page, &swept, KEY_JOB);
    size_t section_count = 0;
    for (int order = 0; order <= 3; order++)
        EACH (job, &jobs) {
            if (get_section_order(job->items[0]) != order)
                continue;
            unsigned fields = summary_get_title_fields(job->items[0]);
            Section section = {page,
                               analysis,
                               *job,
                               selection_format_title(page, job, fields),
                               {"Message size", UNIT_BYTES, true},
                               {0}};
            section_add_series(&section, job, KEY_BYTES);
            page_add_heading(page, "%s", selection_format_title(page, job, KEY_JOB));
            if (estimate_is_defined(summary_get_value(job->items[0], "overlap")))
                overlap_add_section(&section);
            else
                add_sweep(&section, !section_count++);
            free(section.series.items);
        }
}
