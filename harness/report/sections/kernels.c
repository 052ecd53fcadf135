/* Whole jobs, swept over ranks and threads. */
#include "harness/analysis/evidence.h"
#include "harness/report/sections/kernel_figures.h"
#include "harness/report/sections/kernel_models.h"
#include "harness/report/sections/ratios.h"
#include "harness/report/sections/scaling_findings.h"
#include "harness/report/sections/sections.h"
#include "harness/util/scope.h"

enum { MAX_VALUE_COLUMNS = 7 };

/* The fields of a key that name a row of the section's tables. */
static unsigned get_row_fields(const Section *section) {
    const Summary *first = section->points.items[0];
    return (selection_get_varying_fields(&section->points) & (KEY_CODE | KEY_ENVIRONMENT | KEY_THREADS)) |
           (first->key.threads > 1 ? KEY_THREADS : 0) | (summary_is_weak(first) ? KEY_BYTES : 0);
}

static unsigned get_series_fields(unsigned fields) {
    return fields & (KEY_CODE | KEY_ENVIRONMENT);
}

static Table *start_table(const Section *section, const char *subject, const Selection *rows, unsigned fields,
                          bool detail) {
    Table *table = page_add_table(section->page, section_format_title(section, subject));
    table->detail = table->hide_intervals = detail;
    if (get_series_fields(fields))
        TABLE_COLUMNS(table, "series");
    TABLE_COLUMNS(table, "ranks");
    if (fields & KEY_THREADS)
        TABLE_COLUMNS(table, "threads");
    if (fields & KEY_BYTES)
        TABLE_COLUMNS(table, "input");
    caveats_add_to_table(table, section->analysis, rows);
    return table;
}

static void start_row(const Section *section, Table *table, const Summary *summary, unsigned fields) {
    if (get_series_fields(fields))
        table_add_text(table, "%s", selection_format_name(section->page, summary, get_series_fields(fields)));
    table_add_number(table, summary->key.ranks, UNIT_COUNT);
    if (fields & KEY_THREADS)
        table_add_number(table, summary->key.threads, UNIT_COUNT);
    if (fields & KEY_BYTES)
        table_add_number(table, (double)summary->key.bytes, UNIT_BYTES);
}

static bool is_scaled(const Summary *summary) {
    return summary->baseline && summary->baseline != summary;
}

static bool has_one_baseline(const Selection *scaled) {
    EACH (summary, scaled)
        if ((*summary)->baseline != scaled->items[0]->baseline)
            return false;
    return true;
}

static void add_baseline_note(const Section *section, Table *table, const Summary *summary, unsigned fields,
                              bool is_shared_baseline) {
    Page *page = section->page;
    const char *series = selection_format_name(page, summary, fields), *preposition = *series ? " of " : "";
    const char *requested_variant = section->analysis->options.baseline;
    if (is_scaled(summary))
        table_add_note(table, "Baseline%s%s: %s.", is_shared_baseline ? "" : preposition,
                       is_shared_baseline ? "" : series, summary_format_baseline(page, summary->baseline));
    else if (!summary->baseline && !summary->oversubscribed && requested_variant)
        table_add_note(table, "No baseline%s%s: there is no like point of the variant %s.", preposition,
                       series, requested_variant);
}

static void tabulate_scaling(const Section *section) {
    Selection others = selection_filter_points(section->page, &section->points, is_scaled);
    bool weak = summary_is_weak(section->points.items[0]), scaled = others.count,
         is_shared_baseline = has_one_baseline(&others);
    unsigned fields = get_row_fields(section);
    const char *subject = !scaled ? "time" : weak ? "weak scaling" : "scaling";
    Table *table = start_table(section, subject, &section->points, fields, false);
    TABLE_COLUMNS(table, "time");
    if (scaled && weak)
        TABLE_COLUMNS(table, "scaled speed-up", "weak efficiency");
    else if (scaled)
        TABLE_COLUMNS(table, "speed-up", "efficiency", "Karp-Flatt");
    EACH (entry, &section->points) {
        const Summary *summary = *entry;
        start_row(section, table, summary, fields);
        table_add_estimate(table, summary->time, UNIT_SECONDS);
        caveats_add_to_cell(table, summary);
        add_baseline_note(section, table, summary, get_series_fields(fields), is_shared_baseline);
        if (!scaled)
            continue;
        table_add_estimate(table, weak ? summary->scaled_speedup : summary->speedup, UNIT_RATIO);
        table_add_estimate(table, weak ? summary->weak_efficiency : summary->efficiency, UNIT_PERCENT);
        if (!weak)
            table_add_estimate(table, summary->karp_flatt, UNIT_NONE);
    }
}

static bool is_phase(const char *name) {
    return text_starts_with(name, "time.");
}

static bool is_resource(const char *name) {
    return text_starts_with(name, "split.") || text_equals(name, "exchanged") ||
           text_starts_with(name, "memory");
}

static bool is_other_metric(const char *name) {
    return !is_phase(name) && !is_resource(name);
}

/* A few metrics, and the points that have any of them. */
typedef struct {
    VECTOR(const Metric *) metrics;
    Selection rows;
} MetricGroup;

/* Without intervals, which would make it too wide; the CSV has them. */
static void tabulate_metric_group(const Section *section, const char *subject, const MetricGroup *group,
                                  unsigned fields) {
    Table *table = start_table(section, subject, &group->rows, fields, true);
    EACH (metric, &group->metrics)
        TABLE_COLUMNS(table, metric_get_label((*metric)->name));
    EACH (summary, &group->rows) {
        start_row(section, table, *summary, fields);
        caveats_add_to_cell(table, *summary);
        EACH (metric, &group->metrics)
            table_add_estimate(table, summary_get_value(*summary, (*metric)->name),
                               unit_parse_symbol((*metric)->unit));
    }
}

static void tabulate_values(const Section *section, const char *subject,
                            bool (*predicate)(const char *name)) {
    AUTO(string_map_free) StringMap metric_names = {};
    VECTOR(MetricGroup) groups = {};
    EACH (summary, &section->points)
        EACH (metric, &(*summary)->values) {
            if (!predicate(metric->name))
                continue;
            size_t index = string_map_intern(&metric_names, metric->name);
            if (index / MAX_VALUE_COLUMNS >= groups.count)
                PUSH(&groups, (MetricGroup){});
            MetricGroup *group = &groups.items[index / MAX_VALUE_COLUMNS];
            if (index % MAX_VALUE_COLUMNS == group->metrics.count)
                PUSH(&group->metrics, metric);
            if (!group->rows.count || group->rows.items[group->rows.count - 1] != *summary)
                PUSH(&group->rows, *summary);
        }
    unsigned fields = get_row_fields(section);
    EACH (group, &groups) {
        tabulate_metric_group(section,
                              group > groups.items ? page_format_text(section->page, "%s, continued", subject)
                                                   : subject,
                              group, fields);
        free(group->metrics.items);
        free(group->rows.items);
    }
    free(groups.items);
}

static const Summary *find_fastest_point(const Selection *points) {
    const Summary *fastest = points->items[0];
    EACH (summary, points)
        if ((*summary)->time.value < fastest->time.value)
            fastest = *summary;
    return fastest;
}

static const char *describe_peer(Page *page, const Summary *peer, const Summary *best) {
    FormattedEstimate ratio = format_estimate(estimate_divide(peer->time, best->time), UNIT_RATIO);
    Evidence evidence = evidence_test_slowdown(peer, best, 1);
    if (!evidence)
        return page_format_text(page, "shows no clear difference, at a ratio of %s", ratio.text);
    return page_format_text(page, "%s %s as long", evidence == EVIDENCE_OBSERVED ? "took" : "takes",
                            ratio.text);
}

/* The weakest evidence that `best` is faster than another of the `points`. */
static Evidence test_fastest_point(const Selection *points, const Summary *best) {
    Evidence weakest = EVIDENCE_INTERVAL;
    EACH (summary, points) {
        Evidence evidence = *summary == best ? weakest : evidence_test_slowdown(*summary, best, 1);
        weakest = evidence < weakest ? evidence : weakest;
    }
    return weakest;
}

/* Compares each variant's fastest point with the fastest of all. For a single variant it states the time,
 * unless `is_time_reported`. */
static void add_ranking(const Section *section, const Selection *environment, bool is_time_reported,
                        Strings *findings) {
    Page *page = section->page;
    Selection usable = selection_filter_points(page, environment, evidence_is_usable);
    Groups variants = selection_group_points(page, &usable, KEY_CODE);
    if (!variants.count || (variants.count == 1 && is_time_reported))
        return;
    const Summary *best = find_fastest_point(&usable);
    unsigned varying = selection_get_varying_fields(environment);
    const char *caveats = caveats_format_inline(page, best, nullptr);
    const char *verbs[] = {[EVIDENCE_NONE] = estimate_has_interval(best->time)
                                                 ? "leads, within the scatter of the launches, at"
                                                 : "has no clear lead, at",
                           [EVIDENCE_OBSERVED] = "was fastest in these timings, at",
                           [EVIDENCE_INTERVAL] = usable.count > 1 ? "is fastest, at" : "takes"};
    Strings clauses = {};
    strings_addf(&clauses, "%s %s %s%s", summary_format_variant(page, best, varying),
                 verbs[test_fastest_point(&usable, best)], format_estimate(best->time, UNIT_SECONDS).text,
                 caveats);
    EACH (variant, &variants) {
        const Summary *peer = find_fastest_point(variant);
        const char *peer_caveats = caveats_format_inline(page, peer, nullptr);
        if (peer != best)
            strings_addf(&clauses, "%s %s%s", summary_format_variant(page, peer, varying),
                         describe_peer(page, peer, best),
                         text_equals(peer_caveats, caveats) ? "" : peer_caveats);
    }
    if (usable.count < environment->count)
        strings_addf(&clauses, "this leaves out %zu of %zu points, which are flagged",
                     environment->count - usable.count, environment->count);
    strings_addf(findings, "%s: %s.",
                 selection_format_title(page, environment, KEY_JOB | KEY_ENVIRONMENT | KEY_BYTES),
                 page_join_strings(page, &clauses, "; "));
}

/* The series with the fastest point becomes a finding; the section describes every series. */
static void add_sentences(const Section *section) {
    Page *page = section->page;
    const char *lead = nullptr;
    double best = INFINITY;
    EACH (series, &section->series) {
        const char *sentence = scaling_describe_series(section, series);
        if (sentence && find_fastest_point(&series->points)->time.value < best) {
            best = find_fastest_point(&series->points)->time.value;
            lead = sentence;
        }
        if (sentence && section->series.count > 1)
            page_add_paragraph(page, "%s", sentence);
    }
    if (lead)
        strings_add(&page->findings, lead);
    EACH (series, &section->series) {
        const char *sentence = scaling_describe_break(section, series);
        if (sentence)
            strings_add(&page->findings, sentence);
    }
    Groups environments =
        selection_group_points(page, &section->points,
                               KEY_ENVIRONMENT | (summary_is_weak(section->points.items[0]) ? KEY_BYTES : 0));
    EACH (environment, &environments)
        add_ranking(section, environment, lead,
                    environment == environments.items ? &page->findings : &page->minor_findings);
}

/* A variant with one rank count gives a series along the threads; any other gives one per thread count. */
static void add_scaling_series(Section *section) {
    Groups series = selection_group_points(section->page, &section->points, KEY_CODE | KEY_ENVIRONMENT);
    unsigned size_fields = summary_is_weak(section->points.items[0]) ? KEY_BYTES : 0;
    unsigned section_varying = selection_get_varying_fields(&section->points);
    EACH (group_points, &series) {
        unsigned varying = selection_get_varying_fields(group_points);
        unsigned axis_fields = (varying & KEY_WORKERS) == KEY_THREADS ? KEY_THREADS : KEY_RANKS;
        /* Names omit the thread count if it is always 1. */
        if (!(varying & KEY_THREADS) && group_points->items[0]->key.threads == 1)
            axis_fields = KEY_WORKERS;
        section_add_partial_series(section, group_points, size_fields | axis_fields, section_varying);
    }
}

static void add_kernel(const Analysis *analysis, Page *page, const Selection *points) {
    Section section = {
        page,
        analysis,
        *points,
        selection_format_title(
            page, points, KEY_ALL & ~(selection_get_varying_fields(points) & KEY_THREADS ? 0 : KEY_RANKS)),
        {"Workers (ranks × threads)", UNIT_COUNT, false},
        {0}};
    double min_workers = INFINITY, max_workers = 0;
    EACH (summary, points) {
        min_workers = fmin(min_workers, summary_count_workers(*summary));
        max_workers = fmax(max_workers, summary_count_workers(*summary));
    }
    section.x.log = max_workers > 8 * min_workers;
    add_scaling_series(&section);
    page_add_heading(page, "%s", selection_format_title(page, points, KEY_JOB | KEY_BYTES));
    add_sentences(&section);
    tabulate_scaling(&section);
    kernel_add_figures(&section);
    ratios_add_tables(&section, KEY_ENVIRONMENT, &page->minor_findings);
    amdahl_add_table(&section);
    tabulate_values(&section, "time by phase", is_phase);
    tabulate_values(&section, "time by activity, bytes exchanged and memory", is_resource);
    tabulate_values(&section, "further metrics", is_other_metric);
    free(section.series.items);
}

void report_add_kernels(const Analysis *analysis, Page *page) {
    Selection timed = selection_list_timed_points(page, analysis),
              kernels = selection_filter_points(page, &timed, summary_is_kernel);
    Groups jobs = selection_group_points(page, &kernels, KEY_JOB);
    EACH (job, &jobs) {
        bool weak = summary_is_weak(job->items[0]);
        Groups sizes = selection_group_points(page, job, weak ? 0 : KEY_BYTES);
        EACH (size, &sizes)
            add_kernel(analysis, page, size);
        if (sizes.count > 1)
            isoefficiency_add_section(analysis, page, job);
    }
}
