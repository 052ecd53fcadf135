/* Evaluates every span of the matched points. docs/regression-gate.md gives the method and its reasons. */
#pragma once

#include "harness/analysis/estimate.h"
#include "harness/analysis/gate/control.h"
#include "harness/analysis/gate/matching.h"
#include "harness/analysis/gate/spans.h"
#include "harness/analysis/gate/verdict.h"

/* Worst first. */
typedef enum {
    OUTCOME_SLOWER,
    OUTCOME_INTERMITTENT, /* some launches are much slower than the baseline's, and others are not */
    OUTCOME_SUSPECT,      /* looks slower, but the test is not significant */
    OUTCOME_HOST,         /* looks slower, but the hosts were busy or changed speed */
    OUTCOME_INCONSISTENT, /* as fast as the baseline's level, but much slower than one of its first runs */
    OUTCOME_DRIFT,        /* above the threshold, but within the drift between the baseline's runs */
    OUTCOME_NOISY,        /* does not look slower, but the launches scatter too much to rule that out */
    OUTCOME_TOO_FEW,      /* no result could be significant with so few launches */
    OUTCOME_UNCHANGED,
    OUTCOME_FASTER,
} Outcome;

static inline GateVerdict outcome_get_verdict(Outcome outcome) {
    return outcome == OUTCOME_SLOWER     ? GATE_REGRESSION
           : outcome < OUTCOME_UNCHANGED ? GATE_UNDECIDED
                                         : GATE_PASS;
}

typedef struct {
    SizeSpan span; /* under the candidate's key; span.first is the index in the matched lists */
    size_t curve;  /* shared by the spans of one curve */
    Outcome outcome;
    Estimate baseline, candidate; /* seconds; the geometric mean, where the span has several sizes */
    Estimate ratio;               /* candidate over baseline */
    double margin;     /* the ratio that counts as slower: the threshold on top of the baseline's drift */
    double bound;      /* the ratio that a pass rules out */
    double p_value;    /* before correction, for the direction in which it moved */
    double slow_ratio; /* of the slow launches alone; NAN if there are none */
    size_t baseline_launch_count, candidate_launch_count, required_launch_count;
    size_t slow_launch_count, excluded_run_count;
    bool is_intermittent;        /* also set where the slow launches suffice for OUTCOME_SLOWER */
    bool matches_baseline_speed; /* a fifth of the baseline's launches ran at the candidate's speed */
    bool is_remeasured;
    HostEffect host; /* for OUTCOME_HOST */
    /* For OUTCOME_INCONSISTENT: two of the baseline's first runs, and the ratio of their times. */
    const Run *fast_run, *slow_run;
    double run_ratio;
} Finding;

typedef VECTOR(Finding) Findings;

/* Curve by curve, the whole curve first. `threshold` is the smallest slowdown that matters, such as 0.05. */
Findings findings_evaluate(const MatchedPoints *matched, const Runs *baseline_runs, double threshold);
