/* Evaluates a candidate against its baseline and its limits. */
#pragma once

#include "harness/analysis/gate/changes.h"
#include "harness/analysis/gate/coverage.h"
#include "harness/analysis/gate/findings.h"

constexpr double DEFAULT_THRESHOLD = 0.05;

typedef struct {
    double threshold; /* the smallest slowdown that matters, as a fraction */
    MatchRules match;
    Limits limits;
} GateRules;

/* Worst first. */
typedef enum {
    LIMIT_VIOLATED,
    LIMIT_INTERMITTENT, /* the median meets it, but too many launches do not */
    LIMIT_INCONCLUSIVE, /* the median meets it, but too few launches show that */
    LIMIT_NOT_MEASURED,
    LIMIT_MET,
} LimitResult;

/* With fewer launches, no sign test can show that a limit is met. */
constexpr size_t LIMIT_MIN_LAUNCHES = 5;

static inline GateVerdict limit_result_get_verdict(LimitResult result) {
    return result == LIMIT_MET ? GATE_PASS : result == LIMIT_VIOLATED ? GATE_REGRESSION : GATE_UNDECIDED;
}

typedef struct {
    const Limit *limit;
    const Point *point; /* nullptr for LIMIT_NOT_MEASURED */
    SizeSpan span; /* of that point, or the unmeasured end of a range; its count is 0 if there is neither */
    Estimate value;
    LimitResult result;
    size_t launch_count, violation_count;
} LimitCheck;

/* It borrows from the runs and the rules. */
typedef struct {
    const Runs *baseline;  /* oldest first; empty where only limits are checked */
    const Runs *candidate; /* the run, then its retries */
    const GateRules *rules;
    GateVerdict verdict;
    bool is_incomplete;
    size_t required_launch_count; /* on each side; 0 if there were enough */
    Findings findings;            /* worst first */
    Gaps gaps;
    VECTOR(LimitCheck) checks;
    Changes changes;
    Coverage coverage;       /* the hosts of the points that were evaluated */
    ConditionSet conditions; /* of those points */
    bool lacks_hosts; /* the run was given hosts that it did not measure, and the rules do not allow that */
    Points points;    /* all of the candidate's */
    MatchedPoints matched;
} Comparison;

Comparison comparison_create(const Runs *baseline, const Runs *candidate, const GateRules *rules);
void comparison_free(Comparison *comparison);

bool comparison_has_gap(const Comparison *comparison, GapKind kind);

typedef VECTOR(const Result *) RetryResults;

/* One result from each launch to repeat: those of the curves that have times and do not pass. */
RetryResults comparison_list_retries(const Comparison *comparison);
