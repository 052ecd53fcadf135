/* The hosts that a run may use. */
#pragma once

#include "harness/model/host_info.h"
#include "harness/util/arguments.h"
#include "harness/util/string_map.h"

constexpr int MAX_SLOTS = 65536;

typedef struct {
    char *name;
    int slots; /* the maximum number of ranks; 0 if unspecified */
    int cores; /* 0 until known */
} ClusterHost;

typedef struct Cluster {
    VECTOR(ClusterHost) hosts; /* empty for this machine alone */
    StringMap host_indexes;    /* by name in lower case */
    bool has_named_hosts;      /* from --hosts or --hostfile, and not from an allocation */
    const struct Launcher *launcher;
    bool is_dry_run;
    double discovery_timeout;   /* seconds */
    HostInfos discovered_hosts; /* empty until cluster_discover_hosts has run */
} Cluster;

/* Reads cluster_options, or else the scheduler's allocation. Free *cluster after a failure too. */
[[nodiscard]] Status cluster_read(const Arguments *arguments, Cluster *cluster);
/* `word` is "name" or "name:slots", and is modified. `slots_text` may be nullptr. */
[[nodiscard]] Status cluster_add_host(Cluster *cluster, char *word, const char *slots_text);
void cluster_free(Cluster *cluster);
/* Whether this machine is the only host. */
bool cluster_is_local(const Cluster *cluster);
/* The slots of the first `max_hosts` hosts. A host without slots counts as its cores if `by_cores`, and
 * otherwise as one. */
int cluster_get_capacity(const Cluster *cluster, size_t max_hosts, bool by_cores);

/* The number of ranks on each of the cluster's first hosts. Ranks are numbered host by host. */
typedef struct RankPlacement {
    int *items;
    size_t count, capacity;
} RankPlacement;

/* Spreads ranks evenly over at most `max_hosts` hosts, within their slots or cores while any are free. */
RankPlacement cluster_place_ranks(const Cluster *cluster, int ranks, size_t max_hosts);
