#include "harness/report/sections/kernel_models.h"

#include "harness/analysis/models.h"
#include "harness/util/scope.h"

static const double POOR_FIT = 0.15;
static const double TARGET_EFFICIENCIES[] = {0.5, 0.7, 0.9};

static void add_amdahl_row(const Section *section, Table *table, const PointSeries *series) {
    Selection points = series_exclude_oversubscribed(section, series);
    if (points.count < 3)
        return;
    AUTO_FREE Doubles workers = {}, seconds = {};
    EACH (summary, &points) {
        PUSH(&workers, summary_count_workers(*summary));
        PUSH(&seconds, (*summary)->time.value);
    }
    AmdahlFit fit = amdahl_fit_times(workers.items, seconds.items, points.count);
    const char *name = *series->name ? series->name : points.items[0]->key.variant;
    table_add_text(table, "%s", caveats_append_flags(section->page, name, &points));
    if (!estimate_is_defined(fit.serial_fraction))
        table_add_footnote(table, "The law does not fit: the times do not fall as workers are added.");
    table_add_text(table, "%.0f to %.0f", summary_count_workers(points.items[0]),
                   summary_count_workers(points.items[points.count - 1]));
    table_add_estimate(table, fit.serial_fraction, UNIT_NONE);
    /* The limit is a speed-up against the fitted time on one worker, so that must have been measured. */
    bool limited = fit.max_relative_error <= POOR_FIT && summary_count_workers(points.items[0]) == 1;
    table_add_estimate(table, limited ? estimate_invert(fit.serial_fraction) : NO_ESTIMATE, UNIT_RATIO);
    table_add_number(table, fit.max_relative_error <= POOR_FIT ? fit.asymptotic_time : NAN, UNIT_SECONDS);
    table_add_number(table, fit.max_relative_error, UNIT_PERCENT);
    if (fit.max_relative_error > POOR_FIT)
        table_add_footnote(table, "The law fits too poorly to give a limit.");
}

void amdahl_add_table(const Section *section) {
    if (summary_is_weak(section->points.items[0]))
        return;
    Table *table =
        page_add_table(section->page, page_format_text(section->page, "%s: Amdahl fit", section->title));
    table->detail = true;
    TABLE_COLUMNS(table, "series", "workers", "serial fraction", "speed-up limit", "time limit",
                  "worst miss");
    table_add_note(table, "Fitted to each series' own times. Brackets are 95%% intervals of the fit.");
    EACH (series, &section->series)
        add_amdahl_row(section, table, series);
}

static void add_isoefficiency_row(Table *table, const Curve *curve) {
    AUTO_FREE Doubles bytes = {}, efficiencies = {};
    EACH (value, &curve->values) {
        PUSH(&bytes, value->x);
        PUSH(&efficiencies, value->y.value);
    }
    table_add_text(table, "%s", curve->name);
    for (size_t i = 0; i < COUNT_OF(TARGET_EFFICIENCIES); i++) {
        NeededSize size =
            isoefficiency_find_size(bytes.items, efficiencies.items, bytes.count, TARGET_EFFICIENCIES[i]);
        if (size.bound == SIZE_BETWEEN)
            table_add_number(table, size.bytes, UNIT_BYTES);
        else
            table_add_text(table, "%s %s", size.bound == SIZE_ABOVE ? ">" : "≤",
                           format_quantity(size.bytes, UNIT_BYTES).text);
    }
}

static bool has_efficiency(const Summary *summary) {
    return estimate_is_defined(summary->karp_flatt) && summary->key.bytes;
}

void isoefficiency_add_section(const Analysis *analysis, Page *page, const Selection *kernels) {
    Selection points = selection_filter_points(page, kernels, has_efficiency);
    if (!(selection_get_varying_fields(&points) & KEY_BYTES))
        return;
    Section section = {page,
                       analysis,
                       points,
                       selection_format_title(page, &points, KEY_ALL),
                       {"Input size", UNIT_BYTES, true},
                       {0}};
    section_add_series(&section, &points, KEY_BYTES);
    page_add_heading(page, "%s: isoefficiency", selection_format_title(page, &points, KEY_JOB));
    Table *table = page_add_table(
        page,
        page_format_text(page, "%s: isoefficiency, the input size that holds an efficiency", section.title));
    TABLE_COLUMNS(table, "series");
    for (size_t i = 0; i < COUNT_OF(TARGET_EFFICIENCIES); i++)
        strings_addf(&table->columns, "for %.0f%%", 100 * TARGET_EFFICIENCIES[i]);
    table_add_note(table,
                   "Interpolated between the measured sizes, and never beyond them. Each size has its own "
                   "baseline, named in its table.");
    Curves curves = section_create_curves(&section, "efficiency", UNIT_PERCENT),
           full = curves_create_horizontal_guide(&section, "ideal", 1, &curves);
    unsigned name_fields = (selection_get_varying_fields(&points) & ~KEY_BYTES) | KEY_RANKS;
    EACH (curve, &curves) {
        curve->name = selection_format_name(page, curve->values.items[0].summary, name_fields);
        if (curve->values.count > 1)
            add_isoefficiency_row(table, curve);
    }
    curves_add_figures(&section, page_format_text(page, "%s: efficiency against input size", section.title),
                       (Axis){"Efficiency", UNIT_PERCENT, false}, &curves, &full);
    free(section.series.items);
}
