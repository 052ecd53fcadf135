#include "harness/analysis/scaling.h"

#include "harness/util/scope.h"

Estimate karp_flatt_compute(Estimate speedup, double workers) {
    if (workers <= 1)
        return NO_ESTIMATE;
    return estimate_scale_and_shift(estimate_invert(speedup), workers / (workers - 1), -1 / (workers - 1));
}

double scaling_get_ideal_speedup(const Summary *summary) {
    return summary_count_workers(summary) / summary_count_workers(summary->baseline);
}

static bool is_scaling_candidate(const Summary *summary) {
    return summary_is_kernel(summary) && summary->launches && !summary->oversubscribed;
}

/* A family is the points of one variant that share a workload, an environment and a timing method. */
typedef struct {
    KeyIndex indexes;
    const Summary **min_workers; /* of each family, or nullptr */
} Families;

/* A `variant` selects its family over all versions; nullptr selects the variant and version of `summary`. */
static const Summary **find_family(Families *families, const Summary *summary, const char *variant) {
    PointKey key =
        point_key_mask(&summary->key, KEY_ALL & ~KEY_WORKERS & ~(summary_is_weak(summary) ? KEY_BYTES : 0));
    key.ranks = (summary->flags & FLAG_LAUNCH_INCLUDED) != 0;
    if (variant) {
        key.variant = variant;
        key.version = -1;
    }
    return &families->min_workers[key_index_intern(&families->indexes, key)];
}

/* Among equals the last in key order is kept: the newest version, and ranks rather than threads. */
static void add_to_family(const Summary **family, const Summary *summary) {
    if (!*family || summary_count_workers(summary) <= summary_count_workers(*family))
        *family = summary;
}

static const Summary *find_min_workers(Families *families, const Summary *summary, const char *variant) {
    return *find_family(families, summary, text_equals(variant, summary->key.variant) ? nullptr : variant);
}

static const Summary *select_baseline(Families *families, const Summary *summary, const char *variant) {
    const Summary *same_variant = find_min_workers(families, summary, variant);
    if (variant || summary_count_workers(same_variant) == 1)
        return same_variant;
    const Summary *serial = find_min_workers(families, summary, "serial");
    return serial && summary_count_workers(serial) == 1 ? serial : same_variant;
}

static void add_metrics(Summary *summary) {
    double ideal = scaling_get_ideal_speedup(summary);
    Estimate time_ratio = estimate_divide(summary->baseline->time, summary->time);
    /* A point against itself is exactly 1. */
    if (summary->baseline == summary)
        time_ratio = estimate_scale_and_shift(time_ratio, 0, 1);
    if (summary_is_weak(summary)) {
        summary->weak_efficiency = time_ratio;
        summary->scaled_speedup = estimate_scale_and_shift(time_ratio, ideal, 0);
    } else {
        summary->speedup = time_ratio;
        summary->efficiency = estimate_scale_and_shift(time_ratio, 1 / ideal, 0);
        summary->karp_flatt = karp_flatt_compute(time_ratio, ideal);
    }
}

void scaling_add_metrics(Summary *summaries, size_t count, const char *variant) {
    if (!count)
        return;
    /* A summary is added to two families, and looks up one more. */
    Families families = {.min_workers = memory_allocate(3 * count, sizeof(const Summary *))};
    AUTO_FREE bool *is_baseline_of_other = memory_allocate(count, sizeof *is_baseline_of_other);
    for (Summary *summary = summaries; summary < summaries + count; summary++)
        if (is_scaling_candidate(summary)) {
            add_to_family(find_family(&families, summary, nullptr), summary);
            add_to_family(find_family(&families, summary, summary->key.variant), summary);
        }
    for (Summary *summary = summaries; summary < summaries + count; summary++) {
        summary->baseline =
            is_scaling_candidate(summary) ? select_baseline(&families, summary, variant) : nullptr;
        if (summary->baseline && summary->baseline != summary)
            is_baseline_of_other[summary->baseline - summaries] = true;
    }
    for (Summary *summary = summaries; summary < summaries + count; summary++) {
        /* A lone point at four workers would be reported as 100% efficient. */
        if (summary->baseline == summary && summary_count_workers(summary) > 1 &&
            !is_baseline_of_other[summary - summaries])
            summary->baseline = nullptr;
        if (summary->baseline)
            add_metrics(summary);
    }
    key_index_free(&families.indexes);
    free(families.min_workers);
}
