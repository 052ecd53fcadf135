#include "harness/analysis/gate/conditions.h"

#include "harness/analysis/gate/spans.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <string.h>

/* In the order of their bits. */
static const struct {
    const char *name, *description;
    FlagSet flag; /* the stored flag that implies it, or 0 */
} CONDITIONS[] = {
    {"one-host", "the ranks were on one host, so no network was crossed", FLAG_ONE_HOST},
    {"host-count", "", 0},
    {"oversubscribed", "a host ran more workers than it has cores", FLAG_OVERSUBSCRIBED},
    {"shared-cores", "the ranks were confined to fewer cores than they have workers", FLAG_SHARED_CORES},
    {"staged-counters", "MPIMETER_SYSFS replaced the real adapters", FLAG_STAGED_COUNTERS},
    {"busy-host", "other processes took the ranks' cores", FLAG_BUSY_HOST},
    {"above-link-rate", "the bandwidth is above the link's rate", FLAG_ABOVE_LINK_RATE},
    {"unverified", "no counter confirms the fabric", 0},
    {"link-rate", "", 0},
    {"unmeasured-hosts", "", 0},
};

/* The request and the hardware fix these, so one launch with them marks the point. They must be equal on
 * both sides. */
static constexpr ConditionSet LAYOUT_FLAGS =
    CONDITION_ONE_HOST | CONDITION_OVERSUBSCRIBED | CONDITION_SHARED_CORES;
/* These vary between launches, and mark a point if they can have moved its median. */
static constexpr ConditionSet TRANSIENT_FLAGS =
    CONDITION_BUSY_HOST | CONDITION_ABOVE_LINK_RATE | CONDITION_UNVERIFIED;
/* These invalidate a time in any comparison. */
static constexpr ConditionSet INVALID_FLAGS =
    CONDITION_STAGED_COUNTERS | CONDITION_BUSY_HOST | CONDITION_ABOVE_LINK_RATE;
/* These differ on purpose between two fabrics. */
static constexpr ConditionSet FABRIC_CONDITIONS =
    CONDITION_ONE_HOST | CONDITION_HOST_COUNT | CONDITION_UNVERIFIED | CONDITION_LINK_RATE;

/* Of one point in one run. */
typedef struct {
    ConditionSet flags;
    size_t host_count; /* 0 if unknown, as in imported runs */
    double link_rate;  /* 0 if unknown */
    bool is_verified;
    size_t first, count; /* its results */
} RunConditions;

typedef VECTOR(RunConditions) ConditionHistory;

Strings conditions_get_names(ConditionSet conditions) {
    Strings names = {};
    for (size_t bit = 0; bit < COUNT_OF(CONDITIONS); bit++)
        if (conditions >> bit & 1)
            strings_add(&names, CONDITIONS[bit].name);
    return names;
}

static char *join_names(ConditionSet conditions, const char *separator) {
    AUTO(strings_free) Strings names = conditions_get_names(conditions);
    return strings_join(&names, separator);
}

static ConditionSet find_condition(const char *name) {
    for (size_t bit = 0; bit < COUNT_OF(CONDITIONS); bit++)
        if (text_equals(CONDITIONS[bit].name, name))
            return 1U << bit;
    return 0;
}

Status conditions_parse_list(const char *list, ConditionSet *conditions) {
    AUTO(strings_free) Strings names = strings_split(list, ",");
    bool is_valid = names.count;
    EACH (name, &names) {
        is_valid &= find_condition(*name) != 0;
        *conditions |= find_condition(*name);
    }
    if (is_valid)
        return STATUS_OK;
    AUTO_FREE char *known = join_names(~0U, ", ");
    return FAILURE(STATUS_BAD_INPUT, "--allow takes a list of %s, not '%s'", known, list);
}

static ConditionSet get_result_conditions(const Result *result) {
    FlagSet flags = result->launch->flags | result->measurement->flags;
    ConditionSet conditions =
        result->measurement->verification == VERIFICATION_UNVERIFIED ? CONDITION_UNVERIFIED : 0;
    for (size_t bit = 0; bit < COUNT_OF(CONDITIONS); bit++)
        if (flags & CONDITIONS[bit].flag)
            conditions |= 1U << bit;
    return conditions;
}

static RunConditions read_conditions(const Point *point, size_t first, size_t count) {
    RunConditions conditions = {.first = first, .count = count};
    size_t flag_counts[COUNT_OF(CONDITIONS)] = {}, timed_count = 0, verified_count = 0;
    for (size_t index = first; index < first + count; index++) {
        const Result *result = point->results.items[index];
        if (result->error)
            continue;
        ConditionSet flags = get_result_conditions(result);
        for (size_t bit = 0; bit < COUNT_OF(CONDITIONS); bit++)
            flag_counts[bit] += flags >> bit & 1;
        timed_count++;
        verified_count += result->measurement->verification == VERIFICATION_VERIFIED;
        conditions.host_count = result->launch->hosts.count;
        conditions.link_rate = result->launch->link_rate;
    }
    for (size_t bit = 0; bit < COUNT_OF(CONDITIONS); bit++)
        if (flag_counts[bit] && (!(TRANSIENT_FLAGS >> bit & 1) || 2 * flag_counts[bit] >= timed_count))
            conditions.flags |= 1U << bit;
    /* The emulator's token bucket always lets ping-pong exceed the rate a little, at sizes near its own. */
    if (text_starts_with(point->key.fabric, "lab:"))
        conditions.flags &= ~(ConditionSet)CONDITION_ABOVE_LINK_RATE;
    conditions.is_verified = 2 * verified_count > timed_count;
    conditions.count = timed_count ? count : 0;
    return conditions;
}

static RunConditions read_point_conditions(const Point *point) {
    return read_conditions(point, 0, point->results.count);
}

ConditionSet conditions_get_flags(const Point *point) {
    return read_point_conditions(point).flags;
}

/* Leaves out the runs in which the point has no time. */
static ConditionHistory read_history(const Point *point) {
    ConditionHistory history = {};
    const Result *const *results = point->results.items;
    for (size_t first = 0, end = 1; end <= point->results.count; end++)
        if (end == point->results.count || results[end]->run != results[first]->run) {
            RunConditions conditions = read_conditions(point, first, end - first);
            if (conditions.count)
                PUSH(&history, conditions);
            first = end;
        }
    return history;
}

static ConditionSet compare_layouts(const RunConditions *before, const RunConditions *after) {
    bool has_other_host_count =
        before->host_count && after->host_count && before->host_count != after->host_count;
    return ((before->flags ^ after->flags) & LAYOUT_FLAGS) |
           (has_other_host_count ? CONDITION_HOST_COUNT : 0);
}

/* The layout that most valid runs share, or else the oldest. nullptr if no run is valid. */
static const RunConditions *find_dominant_layout(const ConditionHistory *history, ConditionSet allowed) {
    const RunConditions *dominant = nullptr;
    size_t max_count = 0;
    EACH (run, history) {
        if (run->flags & INVALID_FLAGS & ~allowed ||
            (dominant && !(compare_layouts(dominant, run) & ~allowed)))
            continue;
        size_t count = 0;
        EACH (other, history)
            count += !((compare_layouts(run, other) | (other->flags & INVALID_FLAGS)) & ~allowed);
        if (count > max_count) {
            max_count = count;
            dominant = run;
        }
    }
    return dominant;
}

/* Returns the conditions of the results that stay. If no run is valid, all stay. */
static RunConditions filter_baseline(Point *baseline, ConditionSet allowed) {
    AUTO_FREE ConditionHistory history = read_history(baseline);
    const RunConditions *dominant = find_dominant_layout(&history, allowed);
    RunConditions conditions = dominant ? *dominant : history.count ? history.items[0] : (RunConditions){};
    size_t result_count = 0, run_count = 0, verified_count = 0;
    for (size_t index = 0; dominant && index < history.count; index++) {
        const RunConditions *run = &history.items[index];
        if ((compare_layouts(dominant, run) | (run->flags & INVALID_FLAGS)) & ~allowed)
            continue;
        memmove(baseline->results.items + result_count, baseline->results.items + run->first,
                run->count * sizeof(const Result *));
        result_count += run->count;
        run_count++;
        verified_count += run->is_verified;
    }
    if (dominant) {
        baseline->results.count = result_count;
        conditions.is_verified = 2 * verified_count >= run_count;
    }

    return conditions;
}

/* `violations` is not empty. `before` is nullptr where there is no baseline. */
static char *describe_violations(ConditionSet violations, const RunConditions *before,
                                 const RunConditions *after) {
    AUTO(strings_free) Strings parts = {};
    for (size_t bit = 0; bit < COUNT_OF(CONDITIONS); bit++) {
        ConditionSet condition = violations & 1U << bit;
        const char *description = CONDITIONS[bit].description;
        if (!condition)
            continue;
        if (before && condition == CONDITION_HOST_COUNT)
            strings_addf(&parts, "%zu host%s against the baseline's %zu", after->host_count,
                         after->host_count == 1 ? "" : "s", before->host_count);
        else if (before && condition == CONDITION_LINK_RATE)
            strings_addf(&parts, "a link rate of %s against the baseline's %s",
                         format_rate(after->link_rate).text, format_rate(before->link_rate).text);
        else if (!(after->flags & condition))
            strings_addf(&parts, "in the baseline, %s", description);
        else
            strings_addf(&parts, "%s%s", description,
                         before && !(before->flags & condition) ? ", unlike in the baseline" : "");
    }
    AUTO_FREE char *joined = strings_join(&parts, "; "), *names = join_names(violations, ",");
    return text_format("%s (if that is intended, pass --allow %s)", joined, names);
}

static ConditionCheck create_condition_check(ConditionSet violations, const RunConditions *before,
                                             const RunConditions *after) {
    if (!violations)
        return (ConditionCheck){.is_comparable = true};
    /* A fallback to another transport, or a link that trained down, is a fault that the gate must report as a
     * regression. */
    return (ConditionCheck){.reason = describe_violations(violations, before, after),
                            .is_comparable = !(violations & ~(CONDITION_UNVERIFIED | CONDITION_LINK_RATE)),
                            .is_transient = !(violations & ~(TRANSIENT_FLAGS & after->flags))};
}

static ConditionSet find_differences(const RunConditions *before, const RunConditions *after) {
    return compare_layouts(before, after) | (before->is_verified ? after->flags & CONDITION_UNVERIFIED : 0) |
           (after->link_rate > 0 && after->link_rate < before->link_rate ? CONDITION_LINK_RATE : 0);
}

ConditionCheck conditions_compare_points(Point *baseline, const Point *candidate, ConditionSet allowed) {
    RunConditions before = filter_baseline(baseline, allowed), after = read_point_conditions(candidate);
    if (!text_equals(baseline->key.fabric, candidate->key.fabric))
        allowed |= FABRIC_CONDITIONS;
    ConditionSet invalid = (before.flags | after.flags) & INVALID_FLAGS;
    return create_condition_check((find_differences(&before, &after) | invalid) & ~allowed, &before, &after);
}

/* Loopback does not count as a network unless it was requested by name. A kernel may fit on one host, so
 * there it matters only to a limit that names the fabric. */
ConditionCheck conditions_check_limit(const Limit *limit, const Point *point, ConditionSet allowed) {
    RunConditions conditions = read_point_conditions(point);
    bool expects_network = !point_is_kernel(point);
    EACH (selector, &limit->selectors)
        expects_network |= selector->field == SELECTOR_FABRIC;
    if (!expects_network || text_equals(point->key.fabric, "tcp:lo"))
        allowed |= CONDITION_ONE_HOST;
    ConditionSet violations =
        conditions.flags & (INVALID_FLAGS | CONDITION_SHARED_CORES | CONDITION_ONE_HOST);
    return create_condition_check(violations & ~allowed, nullptr, &conditions);
}

/* Shared cores come from a stray CPU mask, so they enter only a baseline that has them already. */
static ConditionCheck check_point_admission(const Points *baseline, const Point *point,
                                            ConditionSet allowed) {
    RunConditions after = read_point_conditions(point), before = {};
    Point *known = points_find(baseline, &point->key);
    if (known)
        before = filter_baseline(known, allowed);
    ConditionSet violations = after.flags & INVALID_FLAGS;
    if (after.count)
        violations |= before.count ? find_differences(&before, &after) : after.flags & CONDITION_SHARED_CORES;
    return create_condition_check(violations & ~allowed, before.count ? &before : nullptr, &after);
}

static char *find_run_rejection(const Points *baseline, const Run *run, ConditionSet allowed) {
    AUTO(points_free) Points points = points_group(run, 1);
    EACH (point, &points) {
        const PointKey *key = &point->key;
        AUTO_FREE char *reason = check_point_admission(baseline, point, allowed).reason;
        if (reason)
            return text_format("%s cannot enter the baseline: in %s on %s with %d rank%s, %s", run->path,
                               key->benchmark, key->fabric, key->ranks, key->ranks == 1 ? "" : "s", reason);
    }
    return nullptr;
}

static char *find_first_rejection(const Runs *reference, const Runs *runs, ConditionSet allowed) {
    AUTO(points_free) Points points = points_group(reference->items, reference->count);
    EACH (run, runs) {
        char *rejection = find_run_rejection(&points, run, allowed);
        if (rejection)
            return rejection;
    }
    return nullptr;
}

char *conditions_find_rejection(const Runs *baseline, const Runs *runs, ConditionSet allowed) {
    char *rejection = find_first_rejection(baseline, runs, allowed);
    return !rejection && runs->count > 1 ? find_first_rejection(runs, runs, allowed) : rejection;
}
