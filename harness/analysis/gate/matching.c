#include "harness/analysis/gate/matching.h"

#include "harness/analysis/summary.h"
#include "harness/util/scope.h"

#include <limits.h>
#include <string.h>

void gaps_add(Gaps *gaps, GapKind kind, const Point *point, char *reason) {
    Gap *last = gaps->count ? &gaps->items[gaps->count - 1] : nullptr;
    if (last && last->kind == kind &&
        !(point_key_find_differences(&last->span.key, &point->key) & ~KEY_BYTES) &&
        text_equals(last->reason, reason)) {
        last->span.last_bytes = point->key.bytes;
        free(reason);
    } else
        PUSH(gaps, (Gap){.kind = kind, .span = point_get_span(point), .reason = reason});
}

void gaps_add_condition_check(Gaps *gaps, const Point *point, ConditionCheck check) {
    if (!check.reason)
        return;
    gaps_add(gaps, GAP_CONDITIONS, point, check.reason);
    if (check.is_transient)
        gaps->items[gaps->count - 1].retry = point_find_last_timed_result(point);
}

void gaps_free(Gaps *gaps) {
    EACH (gap, gaps)
        free(gap->reason);
    free(gaps->items);
    *gaps = (Gaps){};
}

static void add_failure_gap(const Point *point, Gaps *gaps) {
    size_t failure_count = 0;
    const char *error = nullptr;
    EACH (result, &point->results)
        if ((*result)->error && !failure_count++)
            error = (*result)->error;
    if (failure_count)
        gaps_add(
            gaps, GAP_FAILED, point,
            text_format("failed in %zu of %zu launches: %s", failure_count, point->results.count, error));
}

typedef VECTOR(const Point *) Counterparts;

typedef struct {
    Counterparts points;    /* in key order */
    size_t first_available; /* the points before this index are used or discarded */
} PointGroup;

/* Baseline points, by some fields of their keys. */
typedef struct {
    unsigned fields;
    KeyIndex group_indexes;
    VECTOR(PointGroup) groups;
} PointIndex;

/* Valid until the next call. */
static PointGroup *find_group(PointIndex *index, const PointKey *key) {
    size_t group_index = key_index_intern(&index->group_indexes, point_key_mask(key, index->fields));
    if (group_index >= index->groups.count)
        PUSH(&index->groups, (PointGroup){});
    return &index->groups.items[group_index];
}

static void add_to_index(PointIndex *index, const Point *point) {
    PointGroup *group = find_group(index, &point->key);
    PUSH(&group->points, point);
}

static void free_index(PointIndex *index) {
    EACH (group, &index->groups)
        free(group->points.items);
    free(index->groups.items);
    key_index_free(&index->group_indexes);
}

static void append_results(Point *point, const Point *more) {
    EACH (result, &more->results)
        PUSH(&point->results, *result);
}

/* Concatenates the results of `counterparts`. Returns false if they mix fabrics, or labels within one run. */
static bool pool_points(const Counterparts *counterparts, Point *pooled) {
    *pooled = (Point){.key = counterparts->items[0]->key};
    EACH (counterpart, counterparts)
        append_results(pooled, *counterpart);
    if (counterparts->count == 1 || !pooled->results.items)
        return true;
    qsort(pooled->results.items, pooled->results.count, sizeof(const Result *), results_compare_by_time);
    for (size_t i = 1; i < pooled->results.count; i++) {
        const Result *a = pooled->results.items[i - 1], *b = pooled->results.items[i];
        if (!text_equals(a->key.fabric, b->key.fabric) ||
            (a->run == b->run && !text_equals(a->key.label, b->key.label)))
            return false;
    }
    return true;
}

/* What --across lets a point be compared with: baseline points that the candidate does not have itself. */
typedef struct {
    PointIndex on_own_fabric, on_any_fabric;
    PointIndex fabrics; /* every baseline point */
    MatchRules rules;
} Substitutes;

static Substitutes index_substitutes(const Points *baseline, const Points *candidate, MatchRules rules) {
    unsigned fields = rules.across_labels ? KEY_ALL & ~KEY_LABEL : KEY_ALL;
    Substitutes indexes = {
        {.fields = fields}, {.fields = fields & ~KEY_FABRIC}, {.fields = KEY_ALL & ~KEY_LABEL}, rules};
    EACH (point, baseline) {
        if (rules.across_fabrics)
            add_to_index(&indexes.fabrics, point);
        if ((rules.across_fabrics || rules.across_labels) && !points_find(candidate, &point->key)) {
            add_to_index(&indexes.on_own_fabric, point);
            add_to_index(&indexes.on_any_fabric, point);
        }
    }
    return indexes;
}

static void free_substitutes(Substitutes *indexes) {
    free_index(&indexes->on_own_fabric);
    free_index(&indexes->on_any_fabric);
    free_index(&indexes->fabrics);
}

/* Another fabric is a substitute only where the baseline lacks the point's own. nullptr without --across. */
static PointGroup *find_substitutes(Substitutes *indexes, const PointKey *key) {
    if (indexes->rules.across_fabrics && !find_group(&indexes->fabrics, key)->points.count)
        return find_group(&indexes->on_any_fabric, key);
    return indexes->rules.across_labels ? find_group(&indexes->on_own_fabric, key) : nullptr;
}

/* The point with an equal key, if any, and the `substitutes` that have not been discarded.
 */
static Counterparts list_counterparts(const Point *exact_match, const PointGroup *substitutes) {
    Counterparts counterparts = {};
    if (exact_match)
        PUSH(&counterparts, exact_match);
    for (size_t i = substitutes ? substitutes->first_available : 0;
         substitutes && i < substitutes->points.count; i++)
        PUSH(&counterparts, substitutes->points.items[i]);
    return counterparts;
}

static void add_difference(Strings *differences, const char *name, const char *before, const char *after,
                           const char *hint) {
    if (!text_equals(before, after))
        strings_addf(differences, "%s '%s' against '%s'%s", name, after, before, hint);
}

/* Of the same measurement under different conditions. */
static Strings describe_key_differences(const PointKey *a, const PointKey *b) {
    Strings differences = {};
    if (a->version != b->version)
        strings_addf(&differences, "benchmark version %d against %d", b->version, a->version);
    if (a->bytes != b->bytes)
        strings_addf(&differences, "an input of %ju bytes against %ju", (uintmax_t)b->bytes,
                     (uintmax_t)a->bytes);
    add_difference(&differences, "source", a->source, b->source, "");
    add_difference(&differences, "variant", a->variant, b->variant, "");
    add_difference(&differences, "input", a->input, b->input, "");
    add_difference(&differences, "options", a->parameters, b->parameters, "");
    add_difference(&differences, "fabric", a->fabric, b->fabric, " (--across fabric allows that)");
    add_difference(&differences, "label", a->label, b->label, " (--across label allows that)");
    return differences;
}

typedef enum { USAGE_NONE, USAGE_REPORTED, USAGE_PAIRED } Usage;

/* Of the first `max_count` unused points of the group, or nullptr. Used ones leave the group. */
static const Point *find_nearest_unused_point(PointGroup *group, const Points *baseline, const Usage *usages,
                                              const PointKey *key, size_t max_count) {
    const Point *nearest = nullptr, **points = group->points.items;
    int min_differences = INT_MAX;
    for (size_t i = group->first_available;
         i < group->points.count && i - group->first_available < max_count && min_differences > 1; i++) {
        int differences = __builtin_popcount(point_key_find_differences(&points[i]->key, key));
        if (usages[points[i] - baseline->items] != USAGE_NONE) {
            memmove(points + group->first_available + 1, points + group->first_available,
                    (i - group->first_available) * sizeof(const Point *));
            group->first_available++;
        } else if (differences && differences < min_differences) {
            min_differences = differences;
            nearest = points[i];
        }
    }
    return nearest;
}

/* Reports how each unpaired point differs from the nearest unpaired baseline point. Both sides are in key
 * order, so a bounded search suffices for long lists. */
static void add_unpaired_gaps(const Points *baseline, Usage *usages, const Counterparts *unpaired,
                              Gaps *gaps) {
    constexpr size_t TOTAL_PROBES = 1000000;
    constexpr size_t MIN_PROBES = 16;
    AUTO(free_index)
    PointIndex kernels = {.fields = KEY_BENCHMARK | KEY_WORKERS},
               messages = {.fields = kernels.fields | KEY_BYTES};
    for (size_t i = 0; i < baseline->count && unpaired->count; i++)
        if (usages[i] == USAGE_NONE) {
            add_to_index(&kernels, &baseline->items[i]);
            add_to_index(&messages, &baseline->items[i]);
        }
    EACH (each, unpaired) {
        const Point *point = *each;
        PointGroup *group = find_group(point_is_kernel(point) ? &kernels : &messages, &point->key);
        const Point *nearest = find_nearest_unused_point(group, baseline, usages, &point->key,
                                                         MIN_PROBES + TOTAL_PROBES / unpaired->count);
        if (!nearest) {
            gaps_add(gaps, GAP_NEW, point, text_copy("not in the baseline"));
            continue;
        }
        AUTO(strings_free) Strings differences = describe_key_differences(&nearest->key, &point->key);
        AUTO_FREE char *joined = strings_join(&differences, ", ");
        gaps_add(gaps, GAP_INCOMPARABLE, point, text_format("unlike the baseline: %s", joined));
        usages[nearest - baseline->items] = USAGE_REPORTED;
    }
}

static bool has_different_digest(const Result *before, const Result *after, const char *name) {
    const char *old = settings_find(&before->launch->digests, name),
               *new = settings_find(&after->launch->digests, name);
    return old && new && !text_equals(old, new);
}

/* A difference in workload between points with equal keys, or nullptr. */
static const char *find_workload_difference(const Point *before, const Result *after) {
    EACH (result, &before->results) {
        if ((*result)->error)
            continue;
        if ((*result)->volume && after->volume && (*result)->volume != after->volume)
            return "another metric, which counts a different payload";
        if (has_different_digest(*result, after, "input"))
            return "the input has the same name, but other contents";
        if (has_different_digest(*result, after, "options"))
            return "an option's file has the same name, but other contents";
    }
    return nullptr;
}

/* Adds a gap unless the points can be compared, and may add one though they can. */
static bool check_pair(Point *before, const Point *point, ConditionSet allowed, Gaps *gaps) {
    const Result *latest = point_find_last_timed_result(point);
    if (!latest)
        return false;
    if (!point_find_last_timed_result(before)) {
        gaps_add(gaps, GAP_NEW, point, text_copy("failed in every launch of the baseline"));
        return false;
    }
    const char *difference = find_workload_difference(before, latest);
    if (difference) {
        gaps_add(gaps, GAP_INCOMPARABLE, point, text_format("unlike the baseline: %s", difference));
        return false;
    }
    ConditionCheck check = conditions_compare_points(before, point, allowed);
    gaps_add_condition_check(gaps, point, check);
    return check.is_comparable;
}

/* Takes ownership of `before`. */
static void add_pair(MatchedPoints *matched, Point before, const Point *point, ConditionSet allowed,
                     Gaps *gaps) {
    if (!check_pair(&before, point, allowed, gaps)) {
        free(before.results.items);
        return;
    }
    Point after = {.key = point->key};
    append_results(&after, point);
    PUSH(&matched->baseline, before);
    PUSH(&matched->candidate, after);
}

/* Frees `counterparts`. If they can be pooled, marks them USAGE_PAIRED and sets `before` to their results. */
static bool pair_counterparts(Counterparts counterparts, const Points *baseline, Usage *usages,
                              Point *before) {
    *before = (Point){};
    bool is_pooled = counterparts.count && pool_points(&counterparts, before);
    for (size_t i = 0; is_pooled && i < counterparts.count; i++)
        usages[counterparts.items[i] - baseline->items] = USAGE_PAIRED;
    if (!is_pooled)
        free(before->results.items);
    free(counterparts.items);
    return is_pooled;
}

/* Substitutes that cannot be pooled match no point, so they are discarded after one attempt. */
static void discard_mixed_substitutes(PointGroup *substitutes) {
    if (!substitutes || substitutes->first_available == substitutes->points.count)
        return;
    Point pooled;
    if (!pool_points(&substitutes->points, &pooled))
        substitutes->first_available = substitutes->points.count;
    free(pooled.results.items);
}

MatchedPoints points_match(const Points *baseline, const Points *candidate, MatchRules rules, Gaps *gaps) {
    MatchedPoints matched = {};
    AUTO_FREE Usage *usages = memory_allocate(baseline->count + 1, sizeof *usages);
    AUTO(free_substitutes) Substitutes indexes = index_substitutes(baseline, candidate, rules);
    AUTO_FREE Counterparts unpaired = {};
    EACH (point, candidate) {
        add_failure_gap(point, gaps);
        const Point *exact_match = points_find(baseline, &point->key);
        PointGroup *substitutes = find_substitutes(&indexes, &point->key);
        discard_mixed_substitutes(substitutes);
        Point before;
        if (pair_counterparts(list_counterparts(exact_match, substitutes), baseline, usages, &before) ||
            pair_counterparts(list_counterparts(exact_match, nullptr), baseline, usages, &before))
            add_pair(&matched, before, point, rules.allowed, gaps);
        else if (baseline->count && point_find_last_timed_result(point))
            PUSH(&unpaired, point);
    }

    bool ignores_unpaired = rules.common_only && matched.candidate.count;
    if (ignores_unpaired)
        matched.ignored_count += unpaired.count;
    else
        add_unpaired_gaps(baseline, usages, &unpaired, gaps);
    for (size_t i = 0; i < baseline->count; i++) {
        if (usages[i] != USAGE_NONE || !point_find_last_timed_result(&baseline->items[i]))
            continue;
        if (ignores_unpaired)
            matched.ignored_count++;
        else
            gaps_add(gaps, GAP_MISSING, &baseline->items[i], text_copy("missing from the candidate"));
    }

    return matched;
}
