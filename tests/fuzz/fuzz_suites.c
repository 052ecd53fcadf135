/* The same text as a limits file, as a host file and as a suite. Plans are dry runs: no host is contacted. */
#include "harness/planning/planner.h"
#include "harness/storage/limits.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <string.h>

static bool selects_benchmark(const Limit *limit, const char *benchmark) {
    EACH (selector, &limit->selectors)
        if (selector->field == SELECTOR_BENCHMARK && text_equals(selector->value, benchmark))
            return true;
    return false;
}

static void fuzz_limits(const char *path) {
    Limits limits = {};
    Status status = limits_read_file(path, nullptr, &limits);
    require_success_or_input_error(status);
    PointKey key = {"pingpong", "c", "", "", "shm", "measured", "", 1, 2, 1, 8};
    for (size_t i = 0; i < limits.count && !status; i++) {
        const Limit *limit = &limits.items[i];
        REQUIRE(limit->bound > 0 && limit->first_bytes <= limit->last_bytes);
        REQUIRE(!limit_matches_key(limit, &key) || selects_benchmark(limit, "pingpong"));
    }
    limits_free(&limits);
}

static void fuzz_hostfile(const char *path) {
    Arguments arguments = {};
    arguments_set(&arguments, "hostfile", path);
    Cluster cluster;
    require_success_or_input_error(cluster_read(&arguments, &cluster));
    EACH (host, &cluster.hosts)
        REQUIRE(isalnum((unsigned char)*host->name) && !strpbrk(host->name, " \t\n'\"`$;&|<>(){}*?\\"));
    RankPlacement placement = cluster_place_ranks(&cluster, 7, SIZE_MAX);
    int placed_count = 0;
    EACH (ranks, &placement)
        placed_count += *ranks;
    REQUIRE(placed_count == (cluster.hosts.count ? 7 : 0));
    free(placement.items);
    cluster_free(&cluster);
    arguments_free(&arguments);
}

/* A suite opens the files that it names, so it is kept from naming any outside the working directory. */
static bool has_only_relative_paths(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (data[i] == '/' && !(i && isalnum(data[i - 1])))
            return false;
    return true;
}

static void fuzz_suite(const char *path, bool on_hosts) {
    static const Option dry_run[] = {{"dry-run", nullptr, ""}, {0}};
    Arguments arguments = {};
    strings_add(&arguments.operands, path);
    arguments_set(&arguments, "dry-run", "");
    if (on_hosts)
        arguments_set(&arguments, "hosts", "a.invalid:2,b.invalid:2");
    Plan plan;
    if (plan_create(&arguments, (const Option *const[]){dry_run, nullptr}, &plan) == STATUS_OK) {
        EACH (job, &plan.jobs)
            REQUIRE(job->ranks >= 1 && job->threads >= 1 && job->launches >= 1);
        PlanEntries entries = plan_list_entries(&plan);
        REQUIRE(entries.count == plan.jobs.count);
        plan_entries_free(&entries);
    }
    plan_free(&plan);
    arguments_free(&arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *path = scratch_write_file("text", data, size);
    fuzz_limits(path);
    fuzz_hostfile(path);
    if (has_only_relative_paths(data, size))
        fuzz_suite(path, size % 4);
    free(path);
    return 0;
}
