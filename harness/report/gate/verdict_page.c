#include "harness/report/gate/verdict_page.h"
#include "harness/report/gate/labels.h"
#include "harness/util/string_map.h"

static constexpr size_t MAX_ROWS = 20;
static constexpr size_t MAX_MINOR_ROWS = 10;

static Tone get_verdict_severity(GateVerdict verdict) {
    return verdict == GATE_PASS ? TONE_GOOD : verdict == GATE_REGRESSION ? TONE_BAD : TONE_WARNING;
}

static void add_finding_row(Page *page, Table *table, const Finding *finding) {
    table_add_text(table, "%s", outcome_get_name(finding->outcome));
    if (finding->outcome != OUTCOME_UNCHANGED)
        table_set_severity(table, get_verdict_severity(outcome_get_verdict(finding->outcome)));
    if (finding->is_intermittent)
        table_add_footnote(table, "Only some launches are slow; the time ratio is that of the medians.");
    if (finding->outcome == OUTCOME_DRIFT)
        table_add_footnote(table, "Above the threshold, but the baseline's own runs differ this much.");
    if (finding->matches_baseline_speed && finding->ratio.value > 1)
        table_add_footnote(table, "Some of the baseline's launches were as slow, so the machine may have two "
                                  "speeds. If this one is normal, add the run to the baseline.");
    if (finding->is_remeasured)
        table_add_footnote(table, "Measured again; the times are those of all launches.");
    span_add_cells(page, table, &finding->span);
    table_add_number(table, finding->baseline.value, UNIT_SECONDS);
    table_add_number(table, finding->candidate.value, UNIT_SECONDS);
    table_add_estimate(table, finding->ratio, UNIT_RATIO);
    table_add_number(table, finding->margin, UNIT_RATIO);
    table_add_text(table, "%zu, %zu", finding->baseline_launch_count, finding->candidate_launch_count);
    span_add_note(table, &finding->span);
}

/* Outcomes from `first` to `last`. `max_rows` applies to whole curves and to their parts separately. */
static void add_findings(Page *page, const Comparison *comparison, const char *title, Outcome first,
                         Outcome last, size_t max_rows) {
    Table *table = page_add_table(page, title);
    TABLE_COLUMNS(table, "result", "what", "size", "baseline", "candidate", "time ratio", "allowed",
                  "launches");
    size_t row_counts[2] = {0, 0}, hidden_count = 0;
    EACH (finding, &comparison->findings) {
        if (finding->outcome < first || finding->outcome > last)
            continue;
        if (row_counts[finding->span.kind == SPAN_CURVE]++ < max_rows)
            add_finding_row(page, table, finding);
        else
            hidden_count++;
    }
    if (hidden_count)
        table_add_note(table, "%zu more rows are left out; --all shows them.", hidden_count);
}

static void add_gaps(Page *page, const Comparison *comparison, size_t max_rows) {
    Table *table = page_add_table(page, "Not judged");
    TABLE_COLUMNS(table, "what", "size", "why");
    for (GapKind kind = GAP_FAILED; kind <= GAP_CONDITIONS; kind++) {
        size_t count = 0;
        EACH (gap, &comparison->gaps)
            if (gap->kind == kind && count++ < max_rows) {
                span_add_cells(page, table, &gap->span);
                table_add_text(table, "%s", gap->reason);
            }
        if (count > max_rows)
            table_add_note(table, "%zu more rows (%s) are left out; --all shows them.", count - max_rows,
                           gap_get_name(kind));
    }
}

static void add_checks(Page *page, const Comparison *comparison) {
    Table *table = page_add_table(page, "Limits");
    TABLE_COLUMNS(table, "result", "limit", "what", "value");
    for (LimitResult result = LIMIT_VIOLATED; result <= LIMIT_MET; result++)
        EACH (check, &comparison->checks) {
            if (check->result != result)
                continue;
            table_add_text(table, "%s", limit_result_get_name(result));
            table_set_severity(table, get_verdict_severity(limit_result_get_verdict(result)));
            table_add_text(table, "%s", check->limit->text);
            table_add_text(table, "%s", check->span.count ? span_format_name(page, &check->span) : "");
            table_add_estimate(table, check->value, limit_check_get_unit(check));
        }
}

static void add_changes(Page *page, const Comparison *comparison) {
    Table *table = page_add_table(page, "What changed since the baseline's latest run");
    TABLE_COLUMNS(table, "what", "baseline", "candidate");
    EACH (change, &comparison->changes) {
        table_add_text(table, "%s", change->name);
        table_add_text(table, "%s", change->before);
        table_add_text(table, "%s", change->after);
    }
}

static const char *get_outcome_hint(Page *page, const Finding *finding) {
    if (finding->outcome == OUTCOME_NOISY)
        return page_format_text(
            page, " The launches scatter too much to rule out %s; use more of them, on both sides.",
            format_quantity(finding->bound, UNIT_RATIO).text);
    if (finding->outcome == OUTCOME_DRIFT)
        return " The baseline's own runs differ as much; measure again later, or raise --threshold.";
    if (finding->outcome == OUTCOME_INCONSISTENT)
        return " Keep only the runs at the expected speed, with `mpimeter baseline replace`.";
    if (finding->outcome != OUTCOME_SUSPECT)
        return "";
    return finding->matches_baseline_speed
               ? " The baseline ran at that speed too, at times; measure again later."
               : " The launches disagree too much to be sure; measure again, with more of them.";
}

/* Names the bound of each kind of span, which is what a pass guarantees. */
static void describe_bounds(Page *page, const Comparison *comparison) {
    static const char *const SCOPES[] = {[SPAN_CURVE] = "over a whole curve or kernel",
                                         [SPAN_BAND] = "over a third of a curve",
                                         [SPAN_POINT] = "at one size"};
    double bounds[COUNT_OF(SCOPES)] = {};
    EACH (finding, &comparison->findings)
        bounds[finding->span.kind] = finding->bound;
    Strings parts = {};
    for (size_t kind = 0; kind < COUNT_OF(SCOPES); kind++)
        if (bounds[kind] > 0)
            strings_addf(&parts, "%s %s", format_quantity(bounds[kind], UNIT_RATIO).text, SCOPES[kind]);
    if (parts.count)
        strings_addf(&page->findings, "Slowdowns ruled out: %s.", page_join_strings(page, &parts, ", "));
}

static void describe_worst_finding(Page *page, const Comparison *comparison, Outcome outcome,
                                   const char *prefix) {
    EACH (finding, &comparison->findings)
        if (finding->outcome == outcome) {
            strings_addf(&page->findings, "%s %s.%s", prefix, finding_format_sentence(page, finding),
                         get_outcome_hint(page, finding));
            return;
        }
}

static void describe_gaps(Page *page, const Comparison *comparison) {
    static const char *const SENTENCES[] = {
        [GAP_FAILED] = "Some points failed, and a failed point never passes.",
        [GAP_INCOMPARABLE] = "Some points are unlike the baseline's, and were not compared.",
        [GAP_MISSING] = "Some of the baseline's points are missing; measure them, or pass --common.",
        [GAP_NEW] = "Some points have no baseline; add a run that has them, or pass --common.",
        [GAP_SAME_RUN] =
            "The baseline holds only the candidate itself, so no slowdown can show; name another run.",
        [GAP_CONDITIONS] = "Some points were measured under unlike or degraded conditions, and cannot pass."};
    for (GapKind kind = GAP_FAILED; kind <= GAP_CONDITIONS; kind++)
        if (SENTENCES[kind] && comparison_has_gap(comparison, kind))
            strings_add(&page->findings, SENTENCES[kind]);
    if (comparison->matched.ignored_count)
        strings_addf(&page->findings, "--common left out %zu point%s that only one side has.",
                     comparison->matched.ignored_count, comparison->matched.ignored_count == 1 ? "" : "s");
    if (comparison->required_launch_count)
        strings_addf(
            &page->findings,
            "There are too few launches to judge every point: %zu on each side are needed (--launches %zu).",
            comparison->required_launch_count, comparison->required_launch_count);
    if (comparison->is_incomplete)
        strings_add(&page->findings, "The candidate is incomplete; finish it with `mpimeter run --resume`.");
}

static void describe_checks(Page *page, const Comparison *comparison) {
    size_t unmet_count = 0;
    for (LimitResult result = LIMIT_VIOLATED; result < LIMIT_MET; result++)
        EACH (check, &comparison->checks)
            if (check->result == result && !unmet_count++)
                strings_addf(&page->findings, "Limits: %s.", limit_check_format_sentence(page, check));
    if (comparison->checks.count)
        strings_addf(&page->findings, "%zu of %zu checks against limits are met.",
                     comparison->checks.count - unmet_count, comparison->checks.count);
}

static void describe_verdict(Page *page, const Comparison *comparison) {
    size_t runs = comparison->baseline->count, points = comparison->matched.candidate.count;
    const char *scope = page_format_text(page, " (%zu point%s against %zu baseline run%s, threshold %g%%)",
                                         points, points == 1 ? "" : "s", runs, runs == 1 ? "" : "s",
                                         100 * comparison->rules->threshold);
    strings_addf(&page->findings, "Verdict: %s%s.", verdict_get_name(comparison->verdict), runs ? scope : "");
    comparison_describe_scope(page, comparison, &page->findings);
    describe_worst_finding(page, comparison, OUTCOME_SLOWER, "Worst:");
    describe_worst_finding(page, comparison, OUTCOME_INTERMITTENT, "Suspect:");
    describe_worst_finding(page, comparison, OUTCOME_HOST, "Suspect:");
    if (comparison->verdict == GATE_PASS)
        describe_bounds(page, comparison);
    else if (comparison->verdict == GATE_UNDECIDED) {
        describe_worst_finding(page, comparison, OUTCOME_SUSPECT, "Suspect:");
        describe_worst_finding(page, comparison, OUTCOME_DRIFT, "Drift:");
        describe_worst_finding(page, comparison, OUTCOME_INCONSISTENT, "Inconsistent:");
        describe_worst_finding(page, comparison, OUTCOME_NOISY, "Noisy:");
    }
    describe_checks(page, comparison);
    describe_gaps(page, comparison);
    describe_worst_finding(page, comparison, OUTCOME_FASTER, "Best:");
    if (comparison->candidate->count > 1)
        strings_addf(&page->findings, "Points that did not pass were measured again with fresh launches, %s.",
                     comparison->candidate->count == 2
                         ? "once"
                         : page_format_text(page, "%zu times", comparison->candidate->count - 1));
    Strings changed = {};
    EACH (change, &comparison->changes)
        strings_add(&changed, change->name);
    strings_remove_duplicates(&changed);
    if (changed.count)
        strings_addf(&page->findings, "Changed: %s.", page_join_strings(page, &changed, ", "));
}

static void describe_excluded_runs(Page *page, const Comparison *comparison) {
    const Finding *worst = nullptr;
    EACH (finding, &comparison->findings)
        if (finding->span.kind == SPAN_CURVE &&
            finding->excluded_run_count > (worst ? worst->excluded_run_count : 0))
            worst = finding;
    if (worst)
        strings_addf(
            &page->findings,
            "Left out of the baseline of %s: %zu run%s slower than the level first accepted. If that "
            "speed is the new normal, use `mpimeter baseline replace`.",
            span_format_name(page, &worst->span), worst->excluded_run_count,
            worst->excluded_run_count == 1 ? "" : "s");
}

Page verdict_create_page(const Comparison *comparison, bool shows_all_rows) {
    Page page = {};
    page.title = page_format_text(&page, "Regression gate: %s", verdict_get_name(comparison->verdict));
    page.subtitle = comparison->candidate->items[0].path;
    size_t max_rows = shows_all_rows ? SIZE_MAX : MAX_ROWS,
           max_minor_rows = shows_all_rows ? SIZE_MAX : MAX_MINOR_ROWS;
    describe_verdict(&page, comparison);
    describe_excluded_runs(&page, comparison);
    add_findings(&page, comparison, "Slower", OUTCOME_SLOWER, OUTCOME_DRIFT, max_rows);
    add_findings(&page, comparison, "Too noisy to judge, worst first", OUTCOME_NOISY, OUTCOME_NOISY,
                 max_minor_rows);
    add_findings(&page, comparison, "Too few launches to judge, worst first", OUTCOME_TOO_FEW,
                 OUTCOME_TOO_FEW, max_minor_rows);
    add_findings(&page, comparison, "Passed, worst first", OUTCOME_UNCHANGED, OUTCOME_UNCHANGED,
                 comparison->verdict == GATE_REGRESSION && !shows_all_rows ? MAX_MINOR_ROWS / 2
                                                                           : max_minor_rows);
    add_findings(&page, comparison, "Faster", OUTCOME_FASTER, OUTCOME_FASTER, max_minor_rows);
    add_checks(&page, comparison);
    add_gaps(&page, comparison, max_rows);
    add_changes(&page, comparison);
    return page;
}
