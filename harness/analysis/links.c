#include "harness/analysis/links.h"

#include "harness/analysis/estimate.h"
#include "harness/util/pairs.h"
#include "harness/util/scope.h"

/* An endpoint is an outlier if this fraction of its links is slow, so that one noisy pair cannot hide it. */
static constexpr double MIN_SLOW_FRACTION = 0.75;

/* Latency differs with the number of switches on a healthy path, and bandwidth hardly does. */
double links_get_slow_ratio(uint64_t bytes) {
    return bytes < LINKS_BANDWIDTH_BYTES ? 2 : 1.3;
}

static LinkOutlier count_slow_links(const double *times, size_t endpoint_count, size_t end,
                                    const bool *is_outlier, double max_seconds) {
    LinkOutlier outlier = {.end = end, .other = end};
    AUTO_FREE Doubles slow_times = {};
    for (size_t other = 0; other < endpoint_count; other++) {
        double time = times[end * endpoint_count + other];
        if (is_outlier[other] || isnan(time))
            continue;
        outlier.links++;
        if (time > max_seconds)
            PUSH(&slow_times, time);
    }
    outlier.slow = slow_times.count;
    outlier.seconds =
        slow_times.count ? estimate_compute_median(slow_times.items, slow_times.count).value : NAN;

    return outlier;
}

/* The endpoint with the most slow links, if they reach MIN_SLOW_FRACTION; else `slow` is 0. */
static LinkOutlier find_worst_endpoint(const double *times, size_t endpoint_count, const bool *is_outlier,
                                       double max_seconds) {
    LinkOutlier worst = {};
    for (size_t end = 0; end < endpoint_count; end++) {
        LinkOutlier current =
            is_outlier[end] ? worst : count_slow_links(times, endpoint_count, end, is_outlier, max_seconds);
        if (current.slow > worst.slow && current.slow >= 2 &&
            (double)current.slow >= MIN_SLOW_FRACTION * (double)current.links)
            worst = current;
    }
    return worst;
}

LinkVerdict links_evaluate(const double *times, size_t endpoint_count, uint64_t bytes) {
    LinkVerdict verdict = {.typical = pairs_compute_typical_time(times, endpoint_count)};
    double max_seconds = verdict.typical * links_get_slow_ratio(bytes);
    AUTO_FREE bool *is_outlier = memory_allocate(endpoint_count, sizeof *is_outlier);
    for (LinkOutlier worst;
         (worst = find_worst_endpoint(times, endpoint_count, is_outlier, max_seconds)).slow;) {
        is_outlier[worst.end] = true;
        PUSH(&verdict.outliers, worst);
    }
    for (size_t a = 0; a < endpoint_count; a++)
        for (size_t b = a + 1; b < endpoint_count; b++)
            if (!is_outlier[a] && !is_outlier[b] && times[a * endpoint_count + b] > max_seconds)
                PUSH(&verdict.outliers, (LinkOutlier){a, b, 1, 1, times[a * endpoint_count + b]});

    return verdict;
}
