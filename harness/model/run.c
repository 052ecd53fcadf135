#include "harness/model/run.h"

#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int point_key_compare(const PointKey *a, const PointKey *b) {
    int order = strcmp(a->benchmark, b->benchmark);
    order = order ? order : strcmp(a->input, b->input);
    order = order ? order : strcmp(a->parameters, b->parameters);
    order = order ? order : strcmp(a->variant, b->variant);
    order = order ? order : COMPARE(a->version, b->version);
    order = order ? order : strcmp(a->source, b->source);
    order = order ? order : strcmp(a->fabric, b->fabric);
    order = order ? order : strcmp(a->label, b->label);
    order = order ? order : COMPARE(a->ranks, b->ranks);
    order = order ? order : COMPARE(a->threads, b->threads);
    return order ? order : COMPARE(a->bytes, b->bytes);
}

/* For any struct whose first field is a PointKey. */
static int compare_leading_keys(const void *a, const void *b) {
    return point_key_compare(a, b);
}

size_t key_index_intern(KeyIndex *index, PointKey key) {
    struct {
        PointKey key;
        size_t index;
    } entry = {key, index->count}, **found = tsearch(&entry, &index->tree, compare_leading_keys);
    if (!found)
        memory_fail_allocation(sizeof entry);
    if (*found == &entry) {
        *found = memcpy(memory_allocate(1, sizeof entry), &entry, sizeof entry);
        index->count++;
    }
    return (*found)->index;
}

void key_index_free(KeyIndex *index) {
    tdestroy(STEAL(*index).tree, free);
}

static Result create_result(const Run *run, const LaunchRecord *launch, const Measurement *measurement,
                            size_t run_index) {
    const JobIdentity *job = &launch->identity;
    bool has_failed = *measurement->error;
    return (Result){.key = {.benchmark = job->benchmark,
                            .variant = job->variant,
                            .input = *measurement->input ? measurement->input : job->input,
                            .parameters = job->parameters,
                            .fabric = job->fabric,
                            .source = source_names[job->source],
                            .label = *launch->label ? launch->label : run->header.label,
                            .version = job->version,
                            .ranks = job->ranks,
                            .threads = job->threads,
                            .bytes = measurement->bytes},
                    .launch = launch,
                    .measurement = measurement,
                    .run = run_index,
                    .error = has_failed ? measurement->error : nullptr,
                    .median = has_failed ? NAN : measurement->median,
                    .mean = has_failed ? NAN : measurement->mean,
                    .min = has_failed ? NAN : measurement->min,
                    .volume = measurement->volume};
}

void run_create_results(Run *run, size_t index) {
    EACH (launch, &run->launches)
        EACH (measurement, &launch->measurements)
            PUSH(&run->results, create_result(run, launch, measurement, index));
}

void run_free(Run *run) {
    free(run->path);
    run_header_free(&run->header);
    launch_records_free(&run->launches);
    strings_free(&run->notes);
    free(run->results.items);
}

void runs_free(Runs *runs) {
    EACH (run, runs)
        run_free(run);
    free(runs->items);
    *runs = (Runs){};
}

bool run_is_copy(const Run *a, const Run *b) {
    bool equal = a->header.fingerprint == b->header.fingerprint && a->launches.count == b->launches.count;
    for (size_t i = 0; equal && i < a->launches.count; i++)
        equal = a->launches.items[i].fingerprint == b->launches.items[i].fingerprint;
    return equal;
}

size_t *runs_link_identical_headers(const Runs *runs) {
    size_t *next = memory_allocate(runs->count + 1, sizeof *next);
    AUTO_FREE size_t *last = memory_allocate(runs->count + 1, sizeof *last);
    AUTO(string_map_free) StringMap headers = {};
    for (size_t i = runs->count; i-- > 0;) {
        AUTO_FREE char *key = text_format("%" PRIx64, runs->items[i].header.fingerprint);
        size_t *later = &last[string_map_intern(&headers, key)];
        next[i] = *later;
        *later = i;
    }
    return next;
}

Points points_group(const Run *runs, size_t count) {
    Points points = {};
    AUTO(key_index_free) KeyIndex keys = {};
    for (const Run *run = runs; run < runs + count; run++)
        EACH (result, &run->results) {
            size_t index = key_index_intern(&keys, result->key);
            if (index >= points.count)
                PUSH(&points, (Point){.key = result->key});
            PUSH(&points.items[index].results, result);
        }
    if (points.count)
        qsort(points.items, points.count, sizeof *points.items, compare_leading_keys);
    return points;
}

void points_free(Points *points) {
    EACH (point, points)
        free(point->results.items);
    free(points->items);
    *points = (Points){};
}
