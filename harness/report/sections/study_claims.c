#include "harness/report/sections/study_claims.h"

#include "harness/analysis/evidence.h"
#include "harness/report/sections/curves.h"

typedef enum { CLAIM_HOLDS, CLAIM_DIFFERS, CLAIM_INCONCLUSIVE, CLAIM_VERDICT_COUNT } ClaimVerdict;

static const struct {
    const char *name, *predicate;
    Tone tone;
} VERDICT_LABELS[] = {[CLAIM_HOLDS] = {"holds", "holds", TONE_GOOD},
                      [CLAIM_DIFFERS] = {"differs", "differs", TONE_WARNING},
                      [CLAIM_INCONCLUSIVE] = {"inconclusive", "is inconclusive", TONE_PLAIN}};

/* The point of `divisors` that differs from `dividend` only in the fields that `selector` names, or nullptr.
 * Variants may reach the same worker count by ranks or by threads. */
static const Summary *find_divisor(const Selection *divisors, const Summary *dividend,
                                   const StudySelector *selector) {
    bool needs_equal_workers = !selector->patterns[SELECTOR_RANKS];
    unsigned ignored_fields = (selector->patterns[SELECTOR_VARIANT] ? KEY_CODE | KEY_WORKERS : 0) |
                              (selector->patterns[SELECTOR_PARAMETERS] ? KEY_PARAMETERS : 0) |
                              (needs_equal_workers ? 0 : KEY_WORKERS);
    EACH (divisor, divisors)
        if (!(*divisor)->oversubscribed &&
            !(point_key_find_differences(&dividend->key, &(*divisor)->key) & ~ignored_fields) &&
            (!needs_equal_workers || summary_count_workers(dividend) == summary_count_workers(*divisor)))
            return *divisor;
    return nullptr;
}

/* The value at the largest size or worker count of `group`. Its `summary` is nullptr if there is none. */
static CurveValue find_last_value(const StudyView *view, const Selection *group, const Selection *divisors,
                                  const StudyClaim *claim) {
    bool is_ratio = !study_selector_is_empty(&claim->divisor);
    CurveValue last = {.y = NO_ESTIMATE};
    EACH (summary, group) {
        CurveValue value = {.x = summary_is_kernel(*summary) ? summary_count_workers(*summary)
                                                             : (double)(*summary)->key.bytes,
                            .y = study_get_value(view, *summary, claim->dividend.metric),
                            .summary = *summary,
                            .divisor =
                                is_ratio ? find_divisor(divisors, *summary, &claim->divisor) : nullptr};
        if ((*summary)->oversubscribed || (is_ratio && !value.divisor))
            continue;
        if (is_ratio)
            value.y = estimate_divide(value.y, study_get_value(view, value.divisor, claim->divisor.metric));
        if (estimate_is_defined(value.y) && (!last.summary || value.x >= last.x))
            last = value;
    }
    return last;
}

/* Why `value` can neither support nor refute a claim on `metric`; nullptr if it can. */
static const char *find_value_defect(const CurveValue *value, const char *metric) {
    bool uses_baseline = text_equals(metric, "speedup") || text_equals(metric, "efficiency");
    const Summary *other = uses_baseline ? value->summary->baseline : value->divisor;
    if (!evidence_is_usable(value->summary) || (other && !evidence_is_usable(other)))
        return "A point is flagged busy-host or above-link-rate.";
    if (uses_baseline && other == value->summary)
        return "The point is its own baseline.";
    if (text_equals(metric, "overlap") && !value->divisor && !evidence_is_plausible_overlap(value->y))
        return "The overlap is far outside 0 to 1, so its three times contradict each other.";
    if (!estimate_has_interval(value->y))
        return "There is no interval: that takes 6 launches of each point.";
    return nullptr;
}

static ClaimVerdict test_bounds(const StudyClaim *claim, Estimate value) {
    if (value.low >= claim->min && value.high <= claim->max)
        return CLAIM_HOLDS;
    return value.high < claim->min || value.low > claim->max ? CLAIM_DIFFERS : CLAIM_INCONCLUSIVE;
}

static void add_row(Page *page, Table *table, const StudyClaim *claim, const CurveValue *value,
                    size_t *verdict_counts) {
    table_add_text(
        table, "%s",
        point_key_format_name(
            page, &value->summary->key,
            KEY_ALL & ~(unsigned)(KEY_VERSION | (summary_is_kernel(value->summary) ? 0 : KEY_WORKERS))));
    table_add_estimate(table, value->y, UNIT_NONE);
    if (study_is_published(value->summary)) {
        table_add_text(table, "as published");
        return;
    }
    const char *defect = find_value_defect(value, claim->dividend.metric);
    ClaimVerdict verdict = defect ? CLAIM_INCONCLUSIVE : test_bounds(claim, value->y);
    table_add_text(table, "%s", VERDICT_LABELS[verdict].name);
    table_set_severity(table, VERDICT_LABELS[verdict].tone);
    if (verdict == CLAIM_INCONCLUSIVE)
        table_add_footnote(table,
                           defect ? defect : "The interval includes the bound; more launches may decide it.");
    verdict_counts[verdict]++;
}

/* "holds in both measured cases", or "holds in 1 and differs in 2 of the measured cases". nullptr without
 * any.
 */
static const char *describe_verdicts(Page *page, const size_t *verdict_counts, const char *sources) {
    size_t case_count = 0, remaining_count = 0;
    for (ClaimVerdict verdict = 0; verdict < CLAIM_VERDICT_COUNT; verdict++)
        remaining_count = case_count += verdict_counts[verdict];
    const char *text = nullptr;
    for (ClaimVerdict verdict = 0; verdict < CLAIM_VERDICT_COUNT; verdict++) {
        size_t count = verdict_counts[verdict];
        const char *predicate = VERDICT_LABELS[verdict].predicate;
        if (!count)
            continue;
        if (count == case_count)
            return page_format_text(page, "%s in %s %s case%s", predicate,
                                    count == 1   ? "the one"
                                    : count == 2 ? "both"
                                                 : page_format_text(page, "all %zu", count),
                                    sources, count == 1 ? "" : "s");
        remaining_count -= count;
        text = page_format_text(page, "%s%s%s in %zu", text ? text : "",
                                !text             ? ""
                                : remaining_count ? ", "
                                                  : " and ",
                                predicate, count);
    }
    return text ? page_format_text(page, "%s of the %s cases", text, sources) : nullptr;
}

void study_add_claim(const StudyContext *context, const StudyClaim *claim) {
    Page *page = context->page;
    const StudyView *view = study_get_view(context, claim->statistic);
    const char *text = claim->text;
    Table *table = page_add_table(page, page_format_text(page, "Claim: %s", text));
    TABLE_COLUMNS(table, "case", "figure", "verdict");
    table_add_note(table, "Our test: %s, by the %s of the launches.", claim->test_description,
                   statistic_get_name(view->analysis->options.statistic));
    Selection all = study_select_points(page, &view->points, &claim->selector),
              dividends = study_select_points(page, &all, &claim->dividend),
              divisors = study_select_points(page, &all, &claim->divisor);
    bool kernel = dividends.count && summary_is_kernel(dividends.items[0]);
    Groups groups =
        selection_group_points(page, &dividends, KEY_ALL & ~(unsigned)(kernel ? KEY_WORKERS : KEY_BYTES));
    size_t verdict_counts[CLAIM_VERDICT_COUNT] = {};
    Strings sources = {};
    EACH (group, &groups) {
        CurveValue value = find_last_value(view, group, &divisors, claim);
        if (!value.summary)
            continue;
        add_row(page, table, claim, &value, verdict_counts);
        if (!study_is_published(value.summary))
            strings_add_unique(&sources, value.summary->key.source);
    }
    const char *verdicts = describe_verdicts(page, verdict_counts, page_join_strings(page, &sources, " or "));
    if (verdicts) {
        strings_addf(&page->findings, "“%s” %s.", text, verdicts);
    } else {
        strings_addf(&page->findings, "“%s” is not tested: the runs lack its points.", text);
        table_add_text(table, "these runs");
        table_add_blank(table);
        table_add_text(table, "not tested");
    }
}
