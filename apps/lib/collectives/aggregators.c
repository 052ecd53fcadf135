#include "apps/lib/collectives/aggregators.h"

#include "apps/lib/sort/radix_sort.h"

enum { MIN_RANKS_PER_HOST = 4 };

/* A hash collision between host names affects only speed. */
static uint64_t *gather_host_ids(MPI_Comm comm) {
    return exchange_gather_uint64(comm, exchange_get_host_id());
}

/* Uses the rank count of the first host as representative. */
static bool has_shared_links(const uint64_t *hosts, size_t ranks) {
    size_t first_host_rank_count = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        first_host_rank_count += hosts[rank] == hosts[0];
    return first_host_rank_count >= MIN_RANKS_PER_HOST && first_host_rank_count < ranks;
}

bool aggregators_are_useful(const WorkerGroup *group) {
    uint64_t *hosts = gather_host_ids(group->comm);
    bool shares_link = has_shared_links(hosts, (size_t)exchange_get_size(group->comm));
    free(hosts);
    return shares_link;
}

/* A host's n-th rank aggregates for the n-th rank of every host. */
static uint32_t *assign_aggregators(const WorkerGroup *group, const uint64_t *hosts) {
    size_t ranks = (size_t)exchange_get_size(group->comm), threads = (size_t)group->threads;
    size_t own_rank = (size_t)exchange_get_rank(group->comm), first_local = 0, local_rank_count = 1;
    SortItem *order = memory_allocate(2 * ranks, sizeof *order);
    for (size_t rank = 0; rank < ranks; rank++) {
        order[rank] = (SortItem){hosts[rank], rank};
        first_local += hosts[rank] < hosts[own_rank];
        local_rank_count += hosts[rank] == hosts[own_rank] && rank != own_rank;
    }
    sort_items(order, order + ranks, ranks);
    uint32_t *aggregators = memory_allocate((size_t)group->workers, sizeof *aggregators);
    for (size_t i = 0, index_on_host = 0; i < ranks; i++) {
        index_on_host = i && order[i].key == order[i - 1].key ? index_on_host + 1 : 0;
        size_t aggregator = order[first_local + index_on_host % local_rank_count].value;
        for (size_t thread = 0; thread < threads; thread++)
            aggregators[order[i].value * threads + thread] = (uint32_t)(aggregator * threads + thread);
    }
    free(order);
    return aggregators;
}

uint32_t *aggregators_find(const WorkerGroup *group) {
    uint64_t *hosts = gather_host_ids(group->comm);
    uint32_t *aggregators = has_shared_links(hosts, (size_t)exchange_get_size(group->comm))
                                ? assign_aggregators(group, hosts)
                                : nullptr;
    free(hosts);
    return aggregators;
}
