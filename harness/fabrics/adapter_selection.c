#include "harness/fabrics/adapter_selection.h"

#include "harness/util/scope.h"

#include <arpa/inet.h>
#include <assert.h>
#include <math.h>

static constexpr size_t MAX_LISTED_PER_KIND = 12;

static void add_description(Strings *descriptions, const AdapterInfo *adapter) {
    AUTO(strings_free) Strings properties = {};
    char address[INET_ADDRSTRLEN];
    strings_add(&properties, adapter_kind_names[adapter->kind]);
    if (adapter->is_software)
        strings_add(&properties, "software");
    if (!adapter->is_up)
        strings_add(&properties, adapter->state);
    else if (adapter->address)
        strings_add(&properties, inet_ntop(AF_INET, &(struct in_addr){htonl((uint32_t)adapter->address)},
                                           address, sizeof address));
    else if (!adapter_is_port(adapter->kind) || adapter->is_unconfigured)
        strings_add(&properties, "no IPv4 address");
    if (adapter->rate > 0)
        strings_addf(&properties, "%g Gbit/s", adapter->rate * 8e-9);
    AUTO_FREE char *text = strings_join(&properties, ", ");
    strings_addf(descriptions, "%s (%s)", adapter->name, text);
}

char *host_format_adapters(const HostInfo *host) {
    AUTO(strings_free) Strings descriptions = {};
    size_t counts[ADAPTER_KINDS] = {}, omitted_count = 0;
    EACH (adapter, &host->adapters) {
        if (text_starts_with(adapter->name, "veth"))
            continue;
        if (counts[adapter->kind]++ < MAX_LISTED_PER_KIND)
            add_description(&descriptions, adapter);
        else
            omitted_count++;
    }
    if (omitted_count)
        strings_addf(&descriptions, "and %zu more", omitted_count);
    return descriptions.count ? strings_join(&descriptions, ", ") : text_copy("no adapter");
}

/* Bridges and tunnels of containers and virtual machines, which do not reach other hosts. */
static bool is_host_local(const char *name) {
    static const char *const PREFIXES[] = {"docker", "br-", "virbr",  "veth",    "cni",   "flannel", "cali",
                                           "lxc",    "lxd", "podman", "vboxnet", "vmnet", "tun",     "kube"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(name, PREFIXES[i]))
            return true;
    return false;
}

static bool is_usable(const AdapterInfo *adapter, const AdapterQuery *query) {
    bool has_kind = adapter->kind == query->kind ||
                    (query->name && query->kind == ADAPTER_TCP && adapter->kind == ADAPTER_LOOPBACK);
    bool is_candidate = query->name ? text_equals(adapter->name, query->name)
                                    : !is_host_local(adapter->name) && !adapter->is_unconfigured;
    return has_kind && is_candidate && adapter->is_up && (adapter_is_port(query->kind) || adapter->address);
}

enum { SAME_NAME = 1, SAME_SUBNET = 2, SAME_IMPLEMENTATION = 4 };

/* Ranks how likely another host's adapter is to reach `first`; 0 excludes it. The same address on two hosts
 * indicates a host-local network. Ports have no address that could exclude them. */
static int score_match(const AdapterInfo *first, const AdapterInfo *other) {
    int64_t differing_bits = first->address ^ other->address;
    if (first->address && !differing_bits)
        return 0;
    bool has_same_implementation = adapter_is_port(first->kind) && first->is_software == other->is_software;
    return (has_same_implementation ? SAME_IMPLEMENTATION : 0) |
           (differing_bits & first->netmask ? 0 : SAME_SUBNET) |
           (text_equals(first->name, other->name) ? SAME_NAME : 0);
}

/* The host's usable adapter that best matches `first`, or its first usable one if `first` is nullptr. */
static const AdapterInfo *find_best_match(const HostInfo *host, const AdapterInfo *first,
                                          const AdapterQuery *query) {
    const AdapterInfo *best = nullptr;
    int best_score = 0;
    EACH (adapter, &host->adapters) {
        int score = !is_usable(adapter, query) ? 0 : first ? score_match(first, adapter) : 1;
        if (score > best_score) {
            best = adapter;
            best_score = score;
        }
    }
    return best;
}

/* Each host's match for `first`, an adapter of the first host. Ends before the first host that has none. */
static AdapterSelection match_adapters(const HostInfos *hosts, const AdapterInfo *first,
                                       const AdapterQuery *query) {
    AdapterSelection selection = {};
    for (const AdapterInfo *match = first; match;) {
        PUSH(&selection, match);
        match = selection.count < hosts->count ? find_best_match(&hosts->items[selection.count], first, query)
                                               : nullptr;
    }
    return selection;
}

bool adapter_selection_has_software(const AdapterSelection *selection) {
    EACH (adapter, selection)
        if ((*adapter)->is_software)
            return true;
    return false;
}

/* 0 if no rate is known, or if any adapter is software. */
static double get_min_rate(const AdapterSelection *selection) {
    double min_rate = INFINITY;
    EACH (adapter, selection)
        if ((*adapter)->rate > 0)
            min_rate = fmin(min_rate, (*adapter)->rate);
    return isinf(min_rate) || adapter_selection_has_software(selection) ? 0 : min_rate;
}

static Status report_missing_adapter(const HostInfo *host, const AdapterQuery *query) {
    AUTO_FREE char *adapters = host_format_adapters(host);
    return FAILURE(
        STATUS_BAD_INPUT,
        "%s has no working %s%s%s; it has %s. Bring it up, name one of those as KIND:NAME, or use auto",
        host->name, query->noun, query->name ? " " : "", query->name ? query->name : "", adapters);
}

static Status report_disconnected_hosts(const HostInfo *first, const HostInfo *other,
                                        const AdapterQuery *query) {
    AUTO_FREE char *first_adapters = host_format_adapters(first);
    AUTO_FREE char *other_adapters = host_format_adapters(other);
    return FAILURE(
        STATUS_BAD_INPUT,
        "%s does not join the hosts: %s has %s, and %s has %s. Name an interface that does, or use auto",
        query->name ? query->name : "a common network", first->name, first_adapters, other->name,
        other_adapters);
}

Status adapter_select_for_hosts(const HostInfos *hosts, const AdapterQuery *query,
                                AdapterSelection *selection) {
    assert(hosts->items && hosts->count);
    *selection = (AdapterSelection){};
    EACH (host, hosts)
        if (!find_best_match(host, nullptr, query))
            return report_missing_adapter(host, query);
    const HostInfo *first = &hosts->items[0], *unmatched = first;
    EACH (adapter, &first->adapters) {
        if (!is_usable(adapter, query))
            continue;
        AUTO_FREE AdapterSelection candidate = match_adapters(hosts, adapter, query);
        if (candidate.count < hosts->count) {
            unmatched = &hosts->items[candidate.count];
        } else if (!selection->count || get_min_rate(&candidate) > get_min_rate(selection)) {
            free(selection->items);
            *selection = STEAL(candidate);
        }
    }
    return selection->count ? STATUS_OK : report_disconnected_hosts(first, unmatched, query);
}
