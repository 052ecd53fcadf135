#include "harness/model/limit.h"

#include "harness/util/scope.h"

bool limit_matches_key(const Limit *limit, const PointKey *key) {
    if (key->bytes < limit->first_bytes || key->bytes > limit->last_bytes)
        return false;
    char ranks[16], threads[16];
    snprintf(ranks, sizeof ranks, "%d", key->ranks);
    snprintf(threads, sizeof threads, "%d", key->threads);
    const char *const values[SELECTOR_FIELD_COUNT] = {[SELECTOR_BENCHMARK] = key->benchmark,
                                                      [SELECTOR_VARIANT] = key->variant,
                                                      [SELECTOR_INPUT] = key->input,
                                                      [SELECTOR_FABRIC] = key->fabric,
                                                      [SELECTOR_SOURCE] = key->source,
                                                      [SELECTOR_LABEL] = key->label,
                                                      [SELECTOR_RANKS] = ranks,
                                                      [SELECTOR_THREADS] = threads};
    EACH (selector, &limit->selectors)
        if (!text_equals(selector->value, values[selector->field]))
            return false;
    return true;
}

void limits_free(Limits *limits) {
    EACH (limit, limits)
        free(limit->selectors.items);
    free(STEAL(*limits).items);
}
