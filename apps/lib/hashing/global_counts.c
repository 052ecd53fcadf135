#include "apps/lib/hashing/global_counts.h"

#include "harness/meter.h"
#include "harness/util/scope.h"

static size_t get_varint_size(uint64_t value) {
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static uint32_t find_destination(const Term *term, int workers, const uint32_t *aggregators) {
    return aggregators ? aggregators[term_get_owner(term, workers)] : term_get_owner(term, workers);
}

/* Packs each term for its owner, in the order of the ids. */
static SendBuffer pack_by_owner(const TermTable *table, int workers, const uint32_t *aggregators) {
    size_t *starts = memory_allocate((size_t)workers + 2, sizeof *starts), *next = starts + 1;
    EACH (term, table)
        next[find_destination(term, workers, aggregators) + 1] +=
            get_varint_size(term_get_size(term)) + get_varint_size(term->count) + term_get_size(term);
    for (int worker = 0; worker < workers; worker++)
        next[worker + 1] += next[worker];
    const size_t *ends = next + 1;
    size_t *limits =
        memcpy(memory_allocate((size_t)workers, sizeof *limits), ends, (size_t)workers * sizeof *limits);
    char *data = huge_pages_allocate(ends[workers - 1] + EXCHANGE_PADDING, 1);
    EACH (term, table) {
        uint32_t owner = find_destination(term, workers, aggregators);
        char *key = key_count_write_header(data + next[owner], term_get_size(term), term->count);
        bool has_slack = key + sizeof term->bytes <= data + limits[owner];
        char *end =
            has_slack ? term_copy(key, term) : mempcpy(key, term_get_bytes(term), term_get_size(term));
        next[owner] = (size_t)(end - data);
    }
    free(limits);
    return (SendBuffer){data, starts};
}

static ShuffleResult send_to_owners(const WorkerGroup *group, const TermTable *tables,
                                    const uint32_t *aggregators) {
    SendBuffer *send_buffers = memory_allocate((size_t)group->threads, sizeof *send_buffers);
    EACH_THREAD(thread, group) {
        send_buffers[thread] = pack_by_owner(&tables[thread], group->workers, aggregators);
    }
    ShuffleResult shuffled = worker_group_shuffle(group, send_buffers);
    free(send_buffers);
    return shuffled;
}

/* A table is expected to shrink by a factor of `shrinkage`. */
static void merge_at_owners(const WorkerGroup *group, const TermTable *tables, const uint32_t *aggregators,
                            size_t shrinkage, TermTable *owned) {
    ShuffleResult shuffled = send_to_owners(group, tables, aggregators);
    EACH_THREAD(thread, group) {
        size_t expected = tables[thread].count / shrinkage;
        terms_free(&owned[thread]);
        TermTable table = {};
        terms_reserve(&table, expected);
        for (int worker = 0; worker < group->workers; worker++)
            terms_add_packed(&table, shuffle_result_get_buffers(&shuffled, thread)[worker], nullptr);
        owned[thread] = table;
    }
    shuffle_result_free(&shuffled);
}

void counts_merge_into(const WorkerGroup *group, const TermTable *tables, const uint32_t *aggregators,
                       TermTable *owned) {
    enum { SHRINKAGE_PER_HOP = 4 };
    merge_at_owners(group, tables, aggregators, aggregators ? SHRINKAGE_PER_HOP : 1, owned);
    if (aggregators)
        merge_at_owners(group, owned, nullptr, SHRINKAGE_PER_HOP, owned);
}

/* Sums the workers' counts, and replies to each worker with the totals of its terms, in the order
 * received. */
static SendBuffer build_total_replies(const ByteView *buffers, int workers, size_t expected) {
    SendBuffer replies = {.starts = memory_allocate((size_t)workers + 1, sizeof(size_t))};
    size_t bytes = 0, count = 0;
    for (int worker = 0; worker < workers; worker++)
        bytes += buffers[worker].size;
    uint32_t *ids = huge_pages_allocate(bytes / 2, sizeof *ids); /* a key count has two bytes or more */
    TermTable owned = {};
    terms_reserve(&owned, expected);
    for (int worker = 0; worker < workers; worker++) {
        count += terms_add_packed(&owned, buffers[worker], ids + count);
        replies.starts[worker + 1] = count * sizeof(uint64_t);
    }
    terms_seal(&owned);
    uint64_t *totals = huge_pages_allocate(count * sizeof *totals + EXCHANGE_PADDING, 1);
    for (size_t i = 0; i < count; i++)
        totals[i] = owned.items[ids[i]].count;
    replies.data = (char *)totals;
    terms_free(&owned);
    free(ids);
    return replies;
}

void counts_sum_globally(const WorkerGroup *group, TermTable *tables) {
    if (group->workers == 1)
        return;
    ShuffleResult shuffled = send_to_owners(group, tables, nullptr);
    SendBuffer *replies = memory_allocate((size_t)group->threads, sizeof *replies);
    EACH_THREAD(thread, group) {
        replies[thread] = build_total_replies(shuffle_result_get_buffers(&shuffled, thread), group->workers,
                                              tables[thread].count);
    }
    shuffle_result_free(&shuffled);
    shuffled = worker_group_shuffle(group, replies);
    EACH_THREAD(thread, group) {
        size_t *read_counts = memory_allocate((size_t)group->workers, sizeof *read_counts);
        EACH (term, &tables[thread]) {
            uint32_t owner = term_get_owner(term, group->workers);
            term->count = ((const uint64_t *)shuffle_result_get_buffers(&shuffled, thread)[owner]
                               .data)[read_counts[owner]++];
        }
        free(read_counts);
    }
    shuffle_result_free(&shuffled);
    free(replies);
}

/* The sort also sums equal terms, so a hash merge before it helps only if terms repeat often. */
static bool has_repeated_terms(const WorkerGroup *group, const TermTable *tables) {
    enum { USES, TERMS, KINDS };
    double sums[KINDS] = {};
    for (int thread = 0; thread < group->threads; thread++) {
        EACH (term, &tables[thread])
            sums[USES] += (double)term->count;
        sums[TERMS] += (double)tables[thread].count;
    }
    exchange_reduce(group->comm, sums, KINDS, MPI_DOUBLE, MPI_SUM);
    return sums[USES] > 1.5 * sums[TERMS];
}

Status counts_write_ranking(const WorkerGroup *group, TermTable *tables, const char *path) {
    meter_phase("shuffle");
    if (group->workers > 1 && has_repeated_terms(group, tables))
        merge_at_owners(group, tables, nullptr, 1, tables);
    meter_phase("sort");
    AUTO_FREE KeyCountRun *runs = memory_allocate((size_t)group->threads, sizeof *runs);
    EACH_THREAD(thread, group) {
        terms_seal(&tables[thread]);
        runs[thread] = terms_pack_run(&tables[thread]);
        terms_free(&tables[thread]);
    }
    return ranking_write_file(group, runs, path);
}
