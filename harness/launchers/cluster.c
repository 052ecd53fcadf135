#include "harness/launchers/cluster.h"

#include "harness/launchers/launcher.h"
#include "harness/launchers/scheduler.h"
#include "harness/system/host.h"
#include "harness/system/topology.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

static constexpr int MAX_HOSTS = 16384;
static constexpr int MAX_NAME_LENGTH = 255;
static constexpr int MAX_HOSTFILE_BYTES = 16 << 20;
static constexpr double MAX_DISCOVERY_SECONDS = 120;

/* A name is passed to ssh, so it must not start with '-' or contain shell metacharacters. */
static bool is_host_name(const char *name) {
    for (const char *cursor = name; *cursor; cursor++)
        if (!isalnum((unsigned char)*cursor) && (cursor == name || !strchr("._-@", *cursor)))
            return false;
    return *name && strlen(name) <= MAX_NAME_LENGTH;
}

/* "name" or "name:slots". A name given again adds slots, as in the node files of batch systems. */
Status cluster_add_host(Cluster *cluster, char *word, const char *slots_text) {
    char *colon = strchr(word, ':');
    if (colon) {
        *colon = '\0';
        slots_text = colon + 1;
    }
    int64_t slots = 0;
    if (slots_text)
        TRY(parse_integer("a host's slots", slots_text, 1, MAX_SLOTS, &slots));
    if (!is_host_name(word))
        return FAILURE(STATUS_BAD_INPUT, "'%.300s' is not a host name; use letters, digits, '.', '_' and '-'",
                       word);
    char lowercase_name[MAX_NAME_LENGTH + 1] = "";
    for (size_t i = 0; word[i]; i++)
        lowercase_name[i] = (char)tolower((unsigned char)word[i]);
    ptrdiff_t index = string_map_find(&cluster->host_indexes, lowercase_name);
    if (index >= 0) {
        ClusterHost *host = &cluster->hosts.items[index];
        int sum = (host->slots ? host->slots : 1) + (slots ? (int)slots : 1);
        host->slots = sum < MAX_SLOTS ? sum : MAX_SLOTS;
        return STATUS_OK;
    }
    if (cluster->hosts.count == MAX_HOSTS)
        return FAILURE(STATUS_BAD_INPUT, "there are more hosts than the limit of %d", MAX_HOSTS);
    string_map_intern(&cluster->host_indexes, lowercase_name);
    PUSH(&cluster->hosts, (ClusterHost){text_copy(word), (int)slots, 0});
    return STATUS_OK;
}

static Status parse_hostfile_line(Cluster *cluster, char *line) {
    line[strcspn(line, "#")] = '\0';
    AUTO(strings_free) Strings words = strings_split(line, " \t=,;");
    const char *slots = nullptr;
    for (size_t i = 1; i < words.count; i += 2) {
        const char *key = words.items[i];
        if (strcasecmp(key, "slots") == 0 && words.items[i + 1])
            slots = words.items[i + 1];
        else if (strcasecmp(key, "max_slots") != 0 && strcasecmp(key, "max-slots") != 0)
            return FAILURE(STATUS_BAD_INPUT,
                           "'%.300s' is unexpected; write one host a line, as NAME or NAME slots=N", key);
    }
    return words.count ? cluster_add_host(cluster, words.items[0], slots) : STATUS_OK;
}

static Status read_hostfile(const char *path, Cluster *cluster) {
    char *rest;
    TRY(file_read_text(path, nullptr, nullptr, MAX_HOSTFILE_BYTES, &rest));
    AUTO_FREE char *text = rest;
    for (int number = 1; rest; number++)
        if (parse_hostfile_line(cluster, strsep(&rest, "\n")))
            return FAILURE(STATUS_BAD_INPUT, "%s, line %d: %s", path, number, error_get_message());
    return STATUS_OK;
}

static Status read_named_hosts(const char *list, const char *file, Cluster *cluster) {
    if (list && file)
        return FAILURE(STATUS_BAD_INPUT, "give --hosts or --hostfile, not both");
    if (file)
        TRY(read_hostfile(file, cluster));
    AUTO(strings_free) Strings words = strings_split(list, ",");
    EACH (word, &words)
        if (cluster_add_host(cluster, *word, nullptr))
            return FAILURE(STATUS_BAD_INPUT, "--hosts: %s", error_get_message());
    if (!cluster->hosts.count)
        return FAILURE(STATUS_BAD_INPUT, "%s names no host", file ? file : "--hosts");
    return STATUS_OK;
}

Status cluster_read(const Arguments *arguments, Cluster *cluster) {
    *cluster = (Cluster){.is_dry_run = arguments_get_value(arguments, "dry-run"),
                         .discovery_timeout = MAX_DISCOVERY_SECONDS};
    const char *timeout = arguments_get_value(arguments, "timeout"),
               *list = arguments_get_value(arguments, "hosts"),
               *file = arguments_get_value(arguments, "hostfile");
    if (timeout)
        TRY(parse_number("--timeout", timeout, 0.001, 1e7, &cluster->discovery_timeout));
    cluster->discovery_timeout = fmin(cluster->discovery_timeout, MAX_DISCOVERY_SECONDS);
    TRY(launcher_select(arguments_get_value(arguments, "launcher"), &cluster->launcher));
    cluster->has_named_hosts = list || file;
    if (cluster->has_named_hosts)
        return read_named_hosts(list, file, cluster);
    const Scheduler *scheduler = scheduler_detect();
    return scheduler ? scheduler->add_hosts(cluster) : STATUS_OK;
}

bool cluster_is_local(const Cluster *cluster) {
    if (cluster->hosts.count != 1)
        return !cluster->hosts.count;
    const char *name = cluster->hosts.items[0].name;
    return text_equals(name, "localhost") || text_equals(name, host_get_name()) ||
           scheduler_is_local_host(name);
}

void cluster_free(Cluster *cluster) {
    EACH (host, &cluster->hosts)
        free(host->name);
    free(cluster->hosts.items);
    host_infos_free(&cluster->discovered_hosts);
    string_map_free(&cluster->host_indexes);
    *cluster = (Cluster){};
}

int cluster_get_capacity(const Cluster *cluster, size_t max_hosts, bool by_cores) {
    int capacity = 0;
    for (size_t i = 0; i < cluster->hosts.count && i < max_hosts; i++) {
        const ClusterHost *host = &cluster->hosts.items[i];
        int cores = by_cores ? host->cores : 1;
        if (by_cores && cluster_is_local(cluster)) {
            int local_cores = topology_count_allowed_cores();
            cores = cores && cores < local_cores ? cores : local_cores;
        }
        capacity += host->slots ? host->slots : cores ? cores : 1;
    }
    return capacity ? capacity : topology_count_allowed_cores();
}

static bool has_free_slot(const ClusterHost *host, int ranks) {
    int capacity = host->slots ? host->slots : host->cores;
    return !capacity || ranks < capacity;
}

RankPlacement cluster_place_ranks(const Cluster *cluster, int ranks, size_t max_hosts) {
    RankPlacement placement = {};
    while (placement.count < cluster->hosts.count && placement.count < max_hosts &&
           placement.count < (size_t)ranks)
        PUSH(&placement, 0);
    for (bool is_full = false; ranks && placement.count;) {
        int before = ranks;
        for (size_t i = 0; i < placement.count && ranks; i++)
            if (is_full || has_free_slot(&cluster->hosts.items[i], placement.items[i])) {
                placement.items[i]++;
                ranks--;
            }
        is_full |= ranks == before;
    }
    return placement;
}
