#include "harness/analysis/gate/coverage.h"
#include "harness/util/string_map.h"

#include "harness/util/scope.h"

#include <ctype.h>
#include <string.h>

static constexpr size_t MAX_LISTED_HOSTS = 16;

/* MPI may name a host with or without its domain, and inside one host an endpoint is "HOST rank N". */
static bool is_on_host(const char *endpoint, const char *host) {
    while (*host && *endpoint == *host)
        endpoint++, host++;
    bool name_ended = !*endpoint || *endpoint == ' ';
    return name_ended ? !*host || *host == '.' : !*host && *endpoint == '.';
}

bool coverage_includes_host(const Result *result, const char *host) {
    const Strings *endpoints = &result->measurement->endpoints;
    EACH (endpoint, endpoints)
        if (is_on_host(*endpoint, host))
            return true;
    return !endpoints->count;
}

void coverage_add_point(Coverage *coverage, const Point *point) {
    EACH (result, &point->results) {
        if ((*result)->error)
            continue;
        EACH (host, &(*result)->launch->hosts)
            if (*host->name && coverage_includes_host(*result, host->name) &&
                string_map_add(&coverage->seen, host->name))
                strings_add(&coverage->measured, host->name);
        /* The endpoints are part of the key, so the other launches have the same. */
        if ((*result)->measurement->endpoints.count)
            break;
    }
}

/* Runs without the header field `hosts` have only the --hosts of their request. */
static Strings list_requested_hosts(const Run *run) {
    Strings hosts = {};
    if (run->header.hosts.count) {
        strings_extend(&hosts, &run->header.hosts);
        return hosts;
    }
    EACH (word, &run->header.request)
        if (text_starts_with(*word, "--hosts=")) {
            strings_free(&hosts);
            hosts = strings_split(*word + strlen("--hosts="), ",");
        }
    EACH (host, &hosts)
        (*host)[strcspn(*host, ":")] = '\0';
    strings_remove_duplicates(&hosts);

    return hosts;
}

/* Adds `host` in lower case and without its domain, and returns whether it was absent. */
static bool add_short_name(StringMap *seen, const char *host) {
    AUTO_FREE char *name = text_copy(host);
    if (!isdigit((unsigned char)*name))
        name[strcspn(name, ".")] = '\0';
    for (char *character = name; *character; character++)
        *character = (char)tolower((unsigned char)*character);
    return string_map_add(seen, name);
}

static int compare_names(const void *left, const void *right) {
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The counts decide, because a host may report another name than the one by which it was requested. */
void coverage_finish(Coverage *coverage, const Run *run) {
    if (!coverage->measured.count)
        return;
    qsort(coverage->measured.items, coverage->measured.count, sizeof(char *), compare_names);
    AUTO(strings_free) Strings requested = list_requested_hosts(run);
    if (requested.count > coverage->measured.count) {
        coverage->unmeasured_count = requested.count - coverage->measured.count;
        AUTO(string_map_free) StringMap seen = {};
        EACH (host, &coverage->measured)
            add_short_name(&seen, *host);
        EACH (host, &requested)
            if (add_short_name(&seen, *host))
                strings_add(&coverage->unmeasured, *host);
        if (coverage->unmeasured.count != coverage->unmeasured_count)
            strings_free(&coverage->unmeasured);
    }
}

void coverage_free(Coverage *coverage) {
    strings_free(&coverage->measured);
    strings_free(&coverage->unmeasured);
    string_map_free(&coverage->seen);
    *coverage = (Coverage){};
}

static char *format_hosts(const char *prefix, const Strings *hosts, const char *suffix) {
    size_t listed_count = hosts->count < MAX_LISTED_HOSTS ? hosts->count : MAX_LISTED_HOSTS;
    AUTO_FREE char *names = strings_join(&(Strings){.items = hosts->items, .count = listed_count}, ", ");
    return listed_count < hosts->count
               ? text_format("%s%s and %zu more%s", prefix, names, hosts->count - listed_count, suffix)
               : text_format("%s%s%s", prefix, names, suffix);
}

char *coverage_describe_measured(const Coverage *coverage) {
    return coverage->measured.count ? format_hosts("Hosts measured: ", &coverage->measured, ".") : nullptr;
}

char *coverage_describe_unmeasured(const Coverage *coverage) {
    if (!coverage->unmeasured_count)
        return nullptr;
    AUTO_FREE char *prefix = text_format(
        "No judged point covers %zu of the run's %zu hosts%s", coverage->unmeasured_count,
        coverage->unmeasured_count + coverage->measured.count, coverage->unmeasured.count ? ": " : "");
    return format_hosts(prefix, &coverage->unmeasured,
                        ". `links` measures every pair of hosts, and a collective measures them together.");
}
