#include "harness/analysis/gate/slow_launches.h"

#include "harness/util/scope.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static constexpr double MIN_OVERALL_SHARE = 0.2;
static constexpr double MAX_RUN_SHARE = 0.25;
/* One launch in this many may be an outlier, even if the baseline has none. */
static constexpr size_t LAUNCHES_PER_OUTLIER = 10;
static constexpr double FISHER_TEST_LEVEL = 0.025;
/* Shares are differences of fractions, so 3/10 - 1/10 must count as 1/5. */
static constexpr double SHARE_EPSILON = 1e-9;

/* The slowest `count` of `total` launches. */
typedef struct {
    size_t count, total;
} Tail;

typedef bool (*TailTest)(Tail candidate, Tail baseline);

static double get_excess_share(Tail candidate, Tail baseline) {
    return (double)candidate.count / (double)candidate.total -
           (baseline.count ? (double)baseline.count / (double)baseline.total : 0);
}

/* Fisher's one-sided exact test that the candidate's tail is the larger share. */
static double compute_fisher_p_value(Tail candidate, Tail baseline) {
    return gsl_cdf_hypergeometric_Q((unsigned)candidate.count - 1, (unsigned)candidate.total,
                                    (unsigned)baseline.total, (unsigned)(candidate.count + baseline.count));
}

static bool is_excessive_overall(Tail candidate, Tail baseline) {
    double excess = get_excess_share(candidate, baseline);
    bool reaches_min_share = excess >= MIN_OVERALL_SHARE - SHARE_EPSILON;
    /* Without a baseline, the sign test of a limit covers a single slow launch. */
    if (candidate.count == 1)
        return baseline.total && reaches_min_share;
    return reaches_min_share ||
           (!baseline.count && LAUNCHES_PER_OUTLIER * candidate.count > candidate.total) ||
           (baseline.total && excess > 0 && compute_fisher_p_value(candidate, baseline) <= FISHER_TEST_LEVEL);
}

static bool is_excessive_in_run(Tail candidate, Tail baseline) {
    return candidate.count > 1 && get_excess_share(candidate, baseline) > MAX_RUN_SHARE + SHARE_EPSILON;
}

/* Every launch above `cutoff` is tried as the start of the tail, so a mild tail in the baseline does not mask
 * a severe one. */
static bool has_excessive_tail(const Samples *candidate, double cutoff, const Doubles *baseline,
                               double tolerance, TailTest is_excessive) {
    AUTO_FREE Doubles sorted = samples_sort_values(candidate);
    Tail baseline_tail = {0, baseline->count};
    for (size_t count = 1; count <= sorted.count && sorted.items[sorted.count - count] > cutoff; count++) {
        double start = sorted.items[sorted.count - count] - tolerance;
        while (baseline_tail.count < baseline->count &&
               baseline->items[baseline->count - 1 - baseline_tail.count] >= start)
            baseline_tail.count++;
        if (is_excessive((Tail){count, sorted.count}, baseline_tail))
            return true;
    }
    return false;
}

SlowLaunches slow_launches_find(const Samples *candidate, double cutoff, const Doubles *baseline,
                                double tolerance) {
    AUTO_FREE Doubles values = {};
    EACH (sample, candidate)
        if (sample->value > cutoff)
            PUSH(&values, sample->value);
    if (!values.count)
        return (SlowLaunches){.median = NAN};
    SlowLaunches slow = {values.count, gsl_stats_median(values.items, 1, values.count),
                         has_excessive_tail(candidate, cutoff, baseline, tolerance, is_excessive_overall)};

    for (size_t first = 0; first < candidate->count;) {
        Samples run = samples_get_run(candidate, first);
        slow.is_significant |= has_excessive_tail(&run, cutoff, baseline, tolerance, is_excessive_in_run);
        first += run.count;
    }
    return slow;
}
