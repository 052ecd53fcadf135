#include "harness/report/sections/study_view.h"

#include "harness/util/scope.h"

#include <fnmatch.h>
#include <string.h>

const StudyView *study_get_view(const StudyContext *context, StudyStatistic statistic) {
    return &context->views[statistic_parse(
        study_statistic_names[statistic ? statistic : context->study->statistic])];
}

bool study_is_published(const Summary *summary) {
    return text_equals(summary->key.source, "published");
}

static bool match_patterns(const char *pattern_list, const char *value) {
    AUTO(strings_free) Strings patterns = strings_split(pattern_list, ",");
    EACH (pattern, &patterns)
        if (fnmatch(*pattern, value, 0) == 0)
            return true;
    return !patterns.count && !*value;
}

static bool match_selector(const StudySelector *selector, const PointKey *key) {
    Formatted ranks = format_quantity(key->ranks, UNIT_COUNT),
              threads = format_quantity(key->threads, UNIT_COUNT);
    const char *values[SELECTOR_FIELD_COUNT] = {
        [SELECTOR_BENCHMARK] = key->benchmark, [SELECTOR_VARIANT] = key->variant,
        [SELECTOR_INPUT] = key->input,         [SELECTOR_PARAMETERS] = key->parameters,
        [SELECTOR_FABRIC] = key->fabric,       [SELECTOR_SOURCE] = key->source,
        [SELECTOR_RANKS] = ranks.text,         [SELECTOR_THREADS] = threads.text};
    for (SelectorField field = 0; field < SELECTOR_FIELD_COUNT; field++)
        if (selector->patterns[field] && !match_patterns(selector->patterns[field], values[field]))
            return false;
    return true;
}

Selection study_select_points(Page *page, const Selection *points, const StudySelector *selector) {
    Selection selected = {};
    EACH (summary, points)
        if (match_selector(selector, &(*summary)->key))
            PUSH(&selected, *summary);
    page_retain_memory(page, selected.items);
    return selected;
}

Estimate study_get_value(const StudyView *view, const Summary *summary, const char *metric) {
    const char *plus = strchr(metric, '+');
    if (!plus) {
        bool only_time = study_is_published(summary) && text_equals(metric, "time.operation");
        return summary_get_value(summary, only_time || !*metric ? "time" : metric);
    }
    AUTO_FREE char *first = text_format("%.*s", (int)(plus - metric), metric);
    return summary_sum_values(summary, first, plus + 1, view->analysis->options.statistic);
}

Unit study_get_unit(const Selection *points, const char *metric) {
    static const struct {
        const char *prefix;
        Unit unit;
    } prefix_units[] = {{"time", UNIT_SECONDS},
                        {"bandwidth", UNIT_RATE},
                        {"speedup", UNIT_RATIO},
                        {"efficiency", UNIT_PERCENT}};
    for (size_t i = 0; i < COUNT_OF(prefix_units); i++)
        if (text_starts_with(metric, prefix_units[i].prefix))
            return prefix_units[i].unit;
    EACH (summary, points)
        EACH (value, &(*summary)->values)
            if (text_equals(value->name, metric))
                return unit_parse_symbol(value->unit);
    return UNIT_NONE;
}
