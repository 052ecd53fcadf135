/* Pairs the candidate's points with the baseline's, and explains those that have no counterpart. */
#pragma once

#include "harness/analysis/gate/conditions.h"
#include "harness/analysis/gate/spans.h"

typedef struct {
    bool across_fabrics, across_labels; /* pair points that differ in these */
    bool common_only;                   /* ignore points that only one side has */
    ConditionSet allowed;               /* different or degraded conditions that are intended */
} MatchRules;

typedef enum {
    GAP_FAILED,
    GAP_INCOMPARABLE,
    GAP_MISSING,
    GAP_NEW,
    GAP_SAME_RUN,
    GAP_LAUNCHES,
    GAP_CONDITIONS
} GapKind;

/* Neighbouring sizes that cannot be evaluated, for one reason. */
typedef struct {
    GapKind kind;
    SizeSpan span;
    char *reason;
    const Result *retry; /* set if fresh launches of this result's job may close the gap */
} Gap;

typedef VECTOR(Gap) Gaps;

/* Takes ownership of `reason`, and extends the last gap where it can. */
void gaps_add(Gaps *gaps, GapKind kind, const Point *point, char *reason);
/* Takes ownership of `check.reason`. Does nothing if that is nullptr. */
void gaps_add_condition_check(Gaps *gaps, const Point *point, ConditionCheck check);
void gaps_free(Gaps *gaps);

/* Two lists of equal length, in which each point has at least one time. */
typedef struct {
    Points baseline, candidate;
    size_t ignored_count; /* points without a counterpart, under `common_only` */
} MatchedPoints;

MatchedPoints points_match(const Points *baseline, const Points *candidate, MatchRules rules, Gaps *gaps);
