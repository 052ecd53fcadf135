#include "harness/report/gate/labels.h"

#include "harness/report/sections/selection.h"

const char *verdict_get_name(GateVerdict verdict) {
    return verdict == GATE_PASS ? "pass" : verdict == GATE_REGRESSION ? "regression" : "undecided";
}

const char *outcome_get_name(Outcome outcome) {
    static const char *const NAMES[] = {[OUTCOME_SLOWER] = "slower",
                                        [OUTCOME_SUSPECT] = "suspect",
                                        [OUTCOME_TOO_FEW] = "too few",
                                        [OUTCOME_DRIFT] = "drift",
                                        [OUTCOME_UNCHANGED] = "pass",
                                        [OUTCOME_FASTER] = "faster",
                                        [OUTCOME_INTERMITTENT] = "intermittent",
                                        [OUTCOME_HOST] = "host",
                                        [OUTCOME_INCONSISTENT] = "inconsistent",
                                        [OUTCOME_NOISY] = "noisy"};
    return NAMES[outcome];
}

const char *limit_result_get_name(LimitResult result) {
    static const char *const NAMES[] = {[LIMIT_VIOLATED] = "broken",
                                        [LIMIT_INTERMITTENT] = "intermittent",
                                        [LIMIT_INCONCLUSIVE] = "unproven",
                                        [LIMIT_NOT_MEASURED] = "not measured",
                                        [LIMIT_MET] = "met"};
    return NAMES[result];
}

const char *gap_get_name(GapKind kind) {
    static const char *const NAMES[] = {[GAP_FAILED] = "failed",        [GAP_INCOMPARABLE] = "unlike",
                                        [GAP_MISSING] = "missing",      [GAP_NEW] = "new",
                                        [GAP_SAME_RUN] = "same run",    [GAP_LAUNCHES] = "too few",
                                        [GAP_CONDITIONS] = "conditions"};
    return NAMES[kind];
}

const char *span_get_kind_name(SpanKind kind) {
    return kind == SPAN_CURVE ? "curve" : kind == SPAN_BAND ? "band" : "point";
}

const char *curve_format_name(Page *page, const PointKey *key) {
    return point_key_format_name(
        page, key, KEY_ALL & ~(KEY_BYTES | KEY_VERSION | KEY_SOURCE | (key->threads == 1 ? KEY_THREADS : 0)));
}

static const char *format_sizes(Page *page, const SizeSpan *span) {
    uint64_t first = span->key.bytes, last = span->last_bytes;
    if (first != last)
        return page_format_text(page, "%s to %s", format_bytes(first).text, format_bytes(last).text);
    return last || span->kind == SPAN_POINT ? page_format_text(page, "%s", format_bytes(first).text) : "";
}

const char *span_format_name(Page *page, const SizeSpan *span) {
    const char *sizes = format_sizes(page, span);
    return page_format_text(page, "%s%s%s", curve_format_name(page, &span->key), *sizes ? ", " : "", sizes);
}

void span_add_cells(Page *page, Table *table, const SizeSpan *span) {
    table_add_text(table, "%s", curve_format_name(page, &span->key));
    table_add_text(table, "%s", format_sizes(page, span));
}

void span_add_note(Table *table, const SizeSpan *span) {
    if (span->count > 1)
        table_add_note(
            table,
            "The time of a range of sizes is a trimmed geometric mean, which a few sizes do not move.");
}

static const char *describe_times(Page *page, const Finding *finding) {
    if (finding->is_intermittent)
        return page_format_text(page, "%s has an intermittent slowdown: %zu of %zu launches take %s as long",
                                span_format_name(page, &finding->span), finding->slow_launch_count,
                                finding->candidate_launch_count,
                                format_quantity(finding->slow_ratio, UNIT_RATIO).text);
    const char *sentence =
        page_format_text(page, "%s takes %s as long", span_format_name(page, &finding->span),
                         format_estimate(finding->ratio, UNIT_RATIO).text);
    if (finding->span.count > 1)
        return sentence;
    return page_format_text(page, "%s: %s against %s", sentence,
                            format_seconds(finding->candidate.value).text,
                            format_seconds(finding->baseline.value).text);
}

const char *finding_format_sentence(Page *page, const Finding *finding) {
    const char *times = describe_times(page, finding);
    if (finding->outcome == OUTCOME_INCONSISTENT)
        return page_format_text(page, "%s, but the baseline's first runs disagree: %s takes %s as long as %s",
                                times, finding->slow_run->path,
                                format_quantity(finding->run_ratio, UNIT_RATIO).text,
                                finding->fast_run->path);
    if (finding->outcome != OUTCOME_HOST)
        return times;
    return page_format_text(page, "%s, but %s", times,
                            (char *)page_retain_memory(page, control_describe_effect(&finding->host)));
}

const char *comparison_describe_unmeasured(Page *page, const Comparison *comparison) {
    char *sentence = coverage_describe_unmeasured(&comparison->coverage);
    if (!sentence)
        return nullptr;
    page_retain_memory(page, sentence);
    return comparison->lacks_hosts ? page_format_text(page, "%s Or pass --allow unmeasured-hosts.", sentence)
                                   : sentence;
}

void comparison_describe_scope(Page *page, const Comparison *comparison, Strings *sentences) {
    char *measured = coverage_describe_measured(&comparison->coverage);
    const char *unmeasured = comparison_describe_unmeasured(page, comparison);
    if (measured)
        strings_add(sentences, measured);
    if (unmeasured)
        strings_add(sentences, unmeasured);
    if (comparison->conditions) {
        Strings names = conditions_get_names(comparison->conditions);
        strings_addf(sentences, "Conditions: %s.", page_join_strings(page, &names, ", "));
    }
    free(measured);
}

Unit limit_check_get_unit(const LimitCheck *check) {
    return check->limit->is_bandwidth ? UNIT_RATE : UNIT_SECONDS;
}

const char *limit_check_format_sentence(Page *page, const LimitCheck *check) {
    if (!check->point && check->span.count)
        return page_format_text(page, "%s was not measured for the limit on line %zu, '%s'",
                                span_format_name(page, &check->span), check->limit->line, check->limit->text);
    if (!check->point)
        return page_format_text(page, "nothing was measured for the limit on line %zu, '%s'",
                                check->limit->line, check->limit->text);
    const char *value = page_format_text(page, "%s gives %s", span_format_name(page, &check->span),
                                         format_estimate(check->value, limit_check_get_unit(check)).text);
    const char *limit = check->limit->text;
    if (check->result == LIMIT_MET || check->result == LIMIT_VIOLATED)
        return page_format_text(page, "%s, which %s '%s'", value,
                                check->result == LIMIT_MET ? "meets" : "breaks", limit);
    if (check->result == LIMIT_INCONCLUSIVE && check->launch_count < LIMIT_MIN_LAUNCHES)
        return page_format_text(page, "%s, but showing that it meets '%s' takes %zu launches, and it has %zu",
                                value, limit, LIMIT_MIN_LAUNCHES, check->launch_count);
    return page_format_text(page, "%s, but %zu of %zu launches break%s '%s'%s", value, check->violation_count,
                            check->launch_count, check->violation_count == 1 ? "s" : "", limit,
                            check->result == LIMIT_INTERMITTENT ? ", an intermittent violation"
                                                                : "; more launches are needed");
}
