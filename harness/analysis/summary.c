#include "harness/analysis/summary.h"

#include "harness/model/link_rate.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <math.h>
#include <string.h>

unsigned point_key_find_differences(const PointKey *a, const PointKey *b) {
    return KEY_BENCHMARK * !text_equals(a->benchmark, b->benchmark) |
           KEY_INPUT * !text_equals(a->input, b->input) |
           KEY_PARAMETERS * !text_equals(a->parameters, b->parameters) |
           KEY_VARIANT * !text_equals(a->variant, b->variant) | KEY_VERSION * (a->version != b->version) |
           KEY_SOURCE * !text_equals(a->source, b->source) | KEY_FABRIC * !text_equals(a->fabric, b->fabric) |
           KEY_LABEL * !text_equals(a->label, b->label) | KEY_RANKS * (a->ranks != b->ranks) |
           KEY_THREADS * (a->threads != b->threads) | KEY_BYTES * (a->bytes != b->bytes);
}

PointKey point_key_mask(const PointKey *key, unsigned fields) {
    return (PointKey){.benchmark = fields & KEY_BENCHMARK ? key->benchmark : "",
                      .input = fields & KEY_INPUT ? key->input : "",
                      .parameters = fields & KEY_PARAMETERS ? key->parameters : "",
                      .variant = fields & KEY_VARIANT ? key->variant : "",
                      .version = fields & KEY_VERSION ? key->version : 0,
                      .source = fields & KEY_SOURCE ? key->source : "",
                      .fabric = fields & KEY_FABRIC ? key->fabric : "",
                      .label = fields & KEY_LABEL ? key->label : "",
                      .ranks = fields & KEY_RANKS ? key->ranks : 0,
                      .threads = fields & KEY_THREADS ? key->threads : 0,
                      .bytes = fields & KEY_BYTES ? key->bytes : 0};
}

double result_get_time(const Result *result, Statistic statistic) {
    return ((double[]){result->median, result->mean, result->min})[statistic];
}

static int compare_metric_names(const void *a, const void *b) {
    return strcmp((*(const Metric *const *)a)->name, (*(const Metric *const *)b)->name);
}

static const Metric *find_value(const Summary *summary, const char *name) {
    const Metric *key = &(Metric){.name = name};
    const Metric **found = summary->sorted_values
                               ? bsearch(&key, summary->sorted_values, summary->values.count,
                                         sizeof(const Metric *), compare_metric_names)
                               : nullptr;
    return found ? *found : nullptr;
}

Estimate summary_get_value(const Summary *summary, const char *name) {
    const Metric *metric = find_value(summary, name);
    const Metric built_in[] = {{"time", .estimate = summary->time},
                               {"bandwidth", .estimate = summary->bandwidth},
                               {"speedup", .estimate = summary->speedup},
                               {"efficiency", .estimate = summary->efficiency},
                               {"karp_flatt", .estimate = summary->karp_flatt},
                               {"weak_efficiency", .estimate = summary->weak_efficiency},
                               {"scaled_speedup", .estimate = summary->scaled_speedup}};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (text_equals(built_in[i].name, name))
            return built_in[i].estimate;
    return metric ? metric->estimate : NO_ESTIMATE;
}

const Strings *summary_get_endpoints(const Summary *summary) {
    const Strings *endpoints = &summary->point->results.items[0]->measurement->endpoints;
    return endpoints->count ? endpoints : nullptr;
}

bool summary_is_kernel(const Summary *summary) {
    return summary->kind == KIND_KERNEL;
}

bool summary_is_weak(const Summary *summary) {
    return text_starts_with(summary->key.parameters, "weak=") || strstr(summary->key.parameters, " weak=");
}

double summary_count_workers(const Summary *summary) {
    return (double)summary->key.ranks * summary->key.threads;
}

Estimate summary_sum_values(const Summary *summary, const char *a, const char *b, Statistic statistic) {
    AUTO_FREE Doubles sums = {};
    EACH (result, &summary->point->results) {
        const Measurement *measurement = (*result)->measurement;
        double sum = measurement_get_value(measurement, a, NAN) + measurement_get_value(measurement, b, NAN);
        if (!(*result)->error && !isnan(sum))
            PUSH(&sums, sum);
    }
    return estimate_compute(statistic, sums.items, sums.count);
}

static void index_values(Summary *summary) {
    if (!summary->values.count)
        return;
    summary->sorted_values = memory_allocate(summary->values.count, sizeof(const Metric *));
    for (size_t i = 0; i < summary->values.count; i++)
        summary->sorted_values[i] = &summary->values.items[i];
    qsort(summary->sorted_values, summary->values.count, sizeof(const Metric *), compare_metric_names);
}

static void add_values(Summary *summary) {
    AUTO(string_map_free) StringMap names = {};
    AUTO_FREE VECTOR(Doubles) numbers = {};
    EACH (result, &summary->point->results) {
        if ((*result)->error)
            continue;
        EACH (metric, &(*result)->measurement->values) {
            size_t index = string_map_intern(&names, metric->name);
            if (index >= numbers.count) {
                PUSH(&summary->values, (Metric){.name = metric->name, .unit = metric->unit});
                PUSH(&numbers, (Doubles){});
            }
            PUSH(&numbers.items[index], metric->value);
        }
    }
    for (size_t i = 0; i < numbers.count; i++) {
        Metric *metric = &summary->values.items[i];
        metric->launches = numbers.items[i].count;
        metric->estimate = estimate_compute(summary->statistic, numbers.items[i].items, metric->launches);
        free(numbers.items[i].items);
    }
    index_values(summary);
}

static FlagSet get_result_flags(const Result *result) {
    return result->error ? 0 : result->launch->flags | result->measurement->flags;
}

/* A flag applies to a median if at least half of the launches have it, to a mean if any has, and to a minimum
 * if the fastest has. */
static bool is_flag_applicable(const Summary *summary, FlagSet flag) {
    size_t launch_count = 0;
    double min_seconds = INFINITY;
    EACH (result, &summary->point->results)
        if (get_result_flags(*result) & flag) {
            launch_count++;
            min_seconds = fmin(min_seconds, (*result)->min);
        }
    if (summary->statistic == STATISTIC_MIN)
        return min_seconds <= summary->time.value;
    return summary->statistic == STATISTIC_MEAN || 2 * launch_count >= summary->launches;
}

/* Where `link_rate` is stored, FLAG_ABOVE_LINK_RATE is derived from `time` and not from the stored flags. */
static FlagSet select_applicable_flags(const Summary *summary) {
    FlagSet stored = 0, applicable = 0;
    double link_seconds = INFINITY; /* of the fastest link; 0 if any launch's rate is unknown */
    EACH (result, &summary->point->results)
        if (!(*result)->error) {
            stored |= get_result_flags(*result);
            link_seconds =
                fmin(link_seconds, link_rate_get_min_seconds((*result)->launch, (*result)->measurement));
        }
    if (link_seconds > 0)
        stored &= ~(FlagSet)FLAG_ABOVE_LINK_RATE;
    for (FlagSet flag = 1; flag && flag <= stored; flag <<= 1)
        if (stored & flag && is_flag_applicable(summary, flag))
            applicable |= flag;
    return applicable | (summary->launches && summary->time.value < link_seconds ? FLAG_ABOVE_LINK_RATE : 0);
}

/* A point is verified only if all of its launches are. */
static Verification combine_verifications(Verification a, Verification b) {
    if (a == b)
        return a;
    return a == VERIFICATION_CONTRADICTED || b == VERIFICATION_CONTRADICTED ? VERIFICATION_CONTRADICTED
                                                                            : VERIFICATION_UNVERIFIED;
}

static void add_result(Summary *summary, const Result *result) {
    const LaunchRecord *launch = result->launch;
    Verification verification = result->measurement->verification;
    summary->verification =
        summary->launches++ ? combine_verifications(summary->verification, verification) : verification;
    summary->volume = result->volume;
    if (*launch->identity.time_name)
        summary->time_name = launch->identity.time_name;
    if (*launch->filesystem)
        strings_add_unique(&summary->filesystems, launch->filesystem);
}

Summary summary_create(const Point *point, Statistic statistic) {
    Summary summary = {.key = point->key, .point = point, .time_name = "time", .statistic = statistic};
    AUTO_FREE Doubles times = {};
    EACH (each, &point->results) {
        const Result *result = *each;
        summary.kind = result->launch->identity.kind;
        if (result->error) {
            summary.failures++;
            continue;
        }
        add_result(&summary, result);
        PUSH(&times, result_get_time(result, statistic));
    }
    add_values(&summary);
    summary.time = estimate_compute(statistic, times.items, times.count);
    summary.flags = select_applicable_flags(&summary);
    summary.oversubscribed = summary.flags & (FLAG_OVERSUBSCRIBED | FLAG_SHARED_CORES);
    summary.above_link_rate = summary.flags & FLAG_ABOVE_LINK_RATE;
    summary.busy = summary.flags & FLAG_BUSY_HOST;
    summary.bandwidth = summary.volume > 0
                            ? estimate_scale_and_shift(estimate_invert(summary.time), summary.volume, 0)
                            : NO_ESTIMATE;
    summary.speedup = summary.efficiency = summary.karp_flatt = NO_ESTIMATE;
    summary.weak_efficiency = summary.scaled_speedup = NO_ESTIMATE;
    return summary;
}

void summary_free(Summary *summary) {
    strings_free(&summary->filesystems);
    free(summary->values.items);
    free(summary->sorted_values);
}
