/* Whether times were measured under conditions that let them pass, or enter a baseline (docs/baselines.md).
 * Every reason that a function returns is newly allocated, and nullptr means that there is none. */
#pragma once

#include "harness/model/limit.h"

typedef enum {
    CONDITION_ONE_HOST = 1 << 0,
    CONDITION_HOST_COUNT = 1 << 1,
    CONDITION_OVERSUBSCRIBED = 1 << 2,
    CONDITION_SHARED_CORES = 1 << 3,
    CONDITION_STAGED_COUNTERS = 1 << 4,
    CONDITION_BUSY_HOST = 1 << 5,
    CONDITION_ABOVE_LINK_RATE = 1 << 6,
    CONDITION_UNVERIFIED = 1 << 7,
    CONDITION_LINK_RATE = 1 << 8,
    CONDITION_UNMEASURED_HOSTS = 1 << 9,
} Condition;

typedef unsigned ConditionSet;

/* Adds the conditions of a comma-separated list of names, as --allow takes it. */
[[nodiscard]] Status conditions_parse_list(const char *list, ConditionSet *conditions);

/* `reason` is why a point cannot pass. */
typedef struct {
    char *reason;
    bool is_comparable; /* a slowdown is still a regression */
    bool is_transient;  /* fresh launches may be free of it */
} ConditionCheck;

/* Both points have times. Removes from `baseline` the results that were measured under other conditions than
 * most of them, or under degraded ones. */
ConditionCheck conditions_compare_points(Point *baseline, const Point *candidate, ConditionSet allowed);
/* For a point that has times, and that `limit` selects. */
ConditionCheck conditions_check_limit(const Limit *limit, const Point *point, ConditionSet allowed);
/* The reason why one of `runs` may not be added to `baseline`, which may be empty, or replace it. */
char *conditions_find_rejection(const Runs *baseline, const Runs *runs, ConditionSet allowed);

/* The conditions that hold for `point`. */
ConditionSet conditions_get_flags(const Point *point);
/* Their names, as --allow takes them. */
Strings conditions_get_names(ConditionSet conditions);
