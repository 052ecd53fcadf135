#include "harness/report/sections/overlap.h"

#include "harness/analysis/evidence.h"

static Curve create_named_curve(const Section *section, const PointSeries *series, const char *name,
                                const char *metric, Unit unit) {
    Curve curve = series_create_curve(section, series, metric, unit);
    curve.name = name;
    return curve;
}

static Curve create_sum_curve(const Section *section, const PointSeries *series) {
    Curve sum =
        create_named_curve(section, series, "transfer + compute, timed apart", "time.transfer", UNIT_SECONDS);
    EACH (value, &sum.values)
        value->y = summary_sum_values(value->summary, "time.transfer", "time.compute",
                                      section->analysis->options.statistic);
    return sum;
}

/* Linear axes, since the gap is at most a factor of two, which logarithms would hide. */
static void draw_sum(const Section *section, const PointSeries *series) {
    Curve curves[] = {create_named_curve(section, series, "measured together", "time", UNIT_SECONDS),
                      create_sum_curve(section, series)};
    Section linear = *section;
    linear.x.log = false;
    curves_add_figures(
        &linear,
        page_format_text(section->page, "%s: sum against measured", series_format_title(section, series)),
        (Axis){"Time", UNIT_SECONDS, false}, &(Curves){curves, COUNT_OF(curves), 0}, nullptr);
}

static void tabulate_times(const Section *section, const PointSeries *series) {
    Curve curves[] = {create_named_curve(section, series, "transfer", "time.transfer", UNIT_SECONDS),
                      create_named_curve(section, series, "compute", "time.compute", UNIT_SECONDS),
                      create_sum_curve(section, series),
                      create_named_curve(section, series, "together", "time", UNIT_SECONDS)};
    curves[2].name = "sum";
    curves_add_tables(section,
                      page_format_text(section->page, "%s: times", series_format_title(section, series)),
                      &(Curves){curves, COUNT_OF(curves), 0}, true);
}

static const char *describe_overlap(Page *page, const Summary *summary) {
    Estimate overlap = summary_get_value(summary, "overlap");
    FormattedEstimate shown = format_estimate(overlap, UNIT_PERCENT);
    if (!evidence_is_plausible_overlap(overlap))
        return page_format_text(page, "has no usable value, since %s is far outside 0 to 100%%", shown.text);
    if (estimate_has_interval(overlap) ? overlap.low > 0 : overlap.value >= 1 - 1 / EVIDENCE_LARGE_FACTOR)
        return page_format_text(page, "%s %s", estimate_has_interval(overlap) ? "hides" : "hid", shown.text);
    return page_format_text(page, "shows no clear gain, at %s", shown.text);
}

static void add_finding(const Section *section, const Curves *overlaps) {
    Page *page = section->page;
    Selection largest = {};
    EACH (curve, overlaps)
        if (evidence_is_usable(curve_get_last_value(curve)->summary))
            PUSH(&largest, curve_get_last_value(curve)->summary);
    Groups environments = selection_group_points(page, &largest, KEY_ENVIRONMENT | KEY_BYTES);
    EACH (environment, &environments) {
        Strings clauses = {};
        unsigned name_fields = selection_get_varying_fields(environment) | KEY_VARIANT;
        EACH (summary, environment)
            strings_addf(&clauses, "%s %s%s", selection_format_name(page, *summary, name_fields),
                         describe_overlap(page, *summary), caveats_format_inline(page, *summary, nullptr));
        strings_addf(environment == environments.items ? &page->findings : &page->minor_findings,
                     "%s: of what overlapping could save, %s.",
                     selection_format_title(page, environment, KEY_JOB | KEY_ENVIRONMENT | KEY_BYTES),
                     page_join_strings(page, &clauses, "; "));
    }
    free(largest.items);
}

void overlap_add_section(const Section *section) {
    Curves overlaps = section_create_curves(section, "overlap", UNIT_PERCENT),
           none = curves_create_horizontal_guide(section, "no overlap", 0, &overlaps);
    const char *title = page_format_text(section->page, "%s: overlap achieved", section->title);
    add_finding(section, &overlaps);
    page_add_paragraph(section->page, "Overlap is (transfer + compute − together) ÷ the shorter of the two: "
                                      "100%% when that one is hidden, and 0 or less when nothing is gained.");
    curves_add_figures(section, title, (Axis){"Overlap", UNIT_PERCENT, false}, &overlaps, &none);
    EACH (series, &section->series)
        draw_sum(section, series);
    curves_add_tables(section, title, &overlaps, false);
    EACH (series, &section->series)
        tabulate_times(section, series);
}
