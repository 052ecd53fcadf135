#include "apps/dedup/top.h"

#include "apps/lib/sort/radix_sort.h"

/* Counts fall into buckets as floating-point numbers would with this many bits of fraction. */
enum { FRACTION_BITS = 3, BUCKETS = 64 << FRACTION_BITS };

static size_t get_bucket(uint64_t count) {
    int shift = 63 - __builtin_clzll(count | 1 << FRACTION_BITS) - FRACTION_BITS;
    return ((size_t)shift << FRACTION_BITS) + (count >> shift);
}

/* The highest bucket such that it and those above hold at least `requested_count` terms. */
static size_t find_lowest_bucket(const WorkerGroup *group, const TermTable *tables, size_t requested_count) {
    uint64_t sizes[BUCKETS] = {};
#pragma omp parallel for num_threads(group->threads) reduction(+ : sizes)
    for (int thread = 0; thread < group->threads; thread++)
        EACH (term, &tables[thread])
            sizes[get_bucket(term->count)]++;
    exchange_reduce(group->comm, sizes, BUCKETS, MPI_UINT64_T, MPI_SUM);
    size_t bucket = BUCKETS - 1;
    for (uint64_t above = sizes[bucket]; bucket && above < requested_count; above += sizes[bucket])
        bucket--;
    return bucket;
}

static TermTable select_most_frequent(const TermTable *table, size_t requested_count) {
    uint32_t *ids = terms_list_sorted_ids(table);
    SortItem *order = huge_pages_allocate(2 * table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++)
        order[i] = (SortItem){~table->items[ids[i]].count, ids[i]};
    sort_items(order, order + table->count, table->count);
    TermTable first = {};
    terms_reserve(&first, requested_count < table->count ? requested_count : table->count);
    for (size_t i = 0; i < requested_count && i < table->count; i++)
        terms_add_batch(&first, &table->items[order[i].value], 1, nullptr);
    free(order);
    free(ids);
    return first;
}

TermTable top_select_terms(const WorkerGroup *group, const TermTable *tables, size_t requested_count) {
    size_t lowest = find_lowest_bucket(group, tables, requested_count);
    TermTable candidates = {};
    for (int thread = 0; thread < group->threads; thread++)
        EACH (term, &tables[thread])
            if (term->count && get_bucket(term->count) >= lowest)
                terms_add_batch(&candidates, term, 1, nullptr);
    /* The lowest bucket may hold any number of ties. */
    TermTable local_top = select_most_frequent(&candidates, requested_count);
    terms_free(&candidates);
    KeyCountRun run = terms_pack_run(&local_top);
    terms_free(&local_top);

    ReceiveBuffer all = exchange_gather_all(group->comm, (ByteView){run.packed.items, run.packed.count});
    key_count_run_free(&run);
    terms_add_packed(&candidates, (ByteView){all.data, all.starts[exchange_get_size(group->comm)]}, nullptr);
    receive_buffer_free(&all);
    TermTable top = select_most_frequent(&candidates, requested_count);
    terms_free(&candidates);
    return top;
}
