#include "apps/dataframe/core/sort_keys.h"

#include "apps/lib/sort/splitters.h"

void sort_by_key(SortItem *items, size_t count) {
    SortItem stack_scratch[512], *heap_scratch = count > COUNT_OF(stack_scratch)
                                                     ? huge_pages_allocate(count, sizeof *heap_scratch)
                                                     : nullptr;
    sort_items(items, heap_scratch ? heap_scratch : stack_scratch, count);
    free(heap_scratch);
}

SortItems sort_items_from_buffer(ReceiveBuffer received, int ranks) {
    size_t count = received.starts[ranks] / sizeof(SortItem);
    free(received.starts);
    return (SortItems){(SortItem *)received.data, count, count};
}

/* The stride is equal on all ranks, so all samples have equal weight. */
static size_t compute_sampling_stride(MPI_Comm comm, uint64_t total) {
    size_t ranks = (size_t)exchange_get_size(comm),
           sample_count = total / ranks < 4096 ? 8 * ranks : 32 * ranks + 256;
    return total / sample_count + 1;
}

/* The splitter of each rank but the first. Frees `samples`; the caller frees the result. */
static SortItem *choose_splitters(MPI_Comm comm, SortItems samples) {
    size_t ranks = (size_t)exchange_get_size(comm), count = samples.count;
    SortItem *splitters = memory_allocate(ranks, sizeof *splitters);
    ReceiveBuffer all = exchange_gather_all(comm, (ByteView){samples.items, count * sizeof(SortItem)});
    SplitterSamples gathered = {.items = (SortItem *)all.data, .count = all.starts[ranks] / sizeof(SortItem)};
    size_t *first_indices = splitters_select(gathered, ranks);
    for (size_t r = 1; r < ranks; r++)
        splitters[r] = gathered.items[first_indices[r]];
    free(first_indices);
    receive_buffer_free(&all);
    free(samples.items);
    return splitters;
}

static inline size_t find_destination_rank(SortItem item, const SortItem *splitters, size_t ranks,
                                           TiePolicy ties) {
    size_t first = 0;
    for (size_t left = ranks; left > 1; left -= left / 2) {
        SortItem splitter = splitters[first + left / 2];
        size_t reached =
            (item.key > splitter.key) |
            ((item.key == splitter.key) & ((ties == TIES_ON_ONE_RANK) | (item.value >= splitter.value)));
        first += -reached & left / 2;
    }
    return first;
}

static void shuffle_items(MPI_Comm comm, SortItems *items, uint64_t total, TiePolicy ties) {
    size_t ranks = (size_t)exchange_get_size(comm), *next = memory_allocate(ranks, sizeof *next);
    SortItems samples = {};
    for (size_t i = 0, stride = compute_sampling_stride(comm, total); i < items->count; i += stride)
        PUSH(&samples, items->items[i]);
    SortItem *splitters = choose_splitters(comm, samples),
             *partitioned = huge_pages_allocate(items->count, sizeof *partitioned);
    EACH (item, items)
        next[find_destination_rank(*item, splitters, ranks, ties)]++;
    ByteView *send_buffers = memory_allocate(ranks, sizeof *send_buffers);
    for (size_t r = 0, start = 0; r < ranks; start += send_buffers[r++].size / sizeof *partitioned) {
        send_buffers[r] = (ByteView){partitioned + start, next[r] * sizeof *partitioned};
        next[r] = start;
    }
    EACH (item, items)
        partitioned[next[find_destination_rank(*item, splitters, ranks, ties)]++] = *item;
    free(items->items);
    *items = sort_items_from_buffer(exchange_shuffle(comm, send_buffers), (int)ranks);
    free(partitioned);
    free(send_buffers);
    free(splitters);
    free(next);
}

void sort_items_across_ranks(MPI_Comm comm, SortItems *items, TiePolicy ties) {
    uint64_t total = items->count;
    exchange_reduce(comm, &total, 1, MPI_UINT64_T, MPI_SUM);
    if (total && exchange_get_size(comm) > 1)
        shuffle_items(comm, items, total, ties);
    sort_by_key(items->items, items->count);
}

size_t *partition_sorted_keys(MPI_Comm comm, const uint64_t *keys, uint64_t flip, IndexRange local_range,
                              size_t total) {
    size_t ranks = (size_t)exchange_get_size(comm), count = local_range.end - local_range.start,
           *cuts = memory_allocate(ranks + 1, sizeof *cuts);
    SortItems samples = {};
    for (size_t i = 0, stride = compute_sampling_stride(comm, total); i < count; i += stride)
        PUSH(&samples, (SortItem){keys[i] ^ flip, local_range.start + i});
    SortItem *splitters = choose_splitters(comm, samples);
    for (size_t r = 1; r <= ranks; r++) {
        cuts[r] = cuts[r - 1];
        for (size_t high = count; cuts[r] < high;) {
            size_t middle = (cuts[r] + high) / 2;
            if (find_destination_rank((SortItem){keys[middle] ^ flip, local_range.start + middle}, splitters,
                                      ranks, TIES_SPLIT_BY_VALUE) < r)
                cuts[r] = middle + 1;
            else
                high = middle;
        }
    }
    free(splitters);
    return cuts;
}

/* Exact for numeric columns; for strings, their first eight bytes. */
static uint64_t get_sort_key(const Column *column, size_t position) {
    mmf_value value = column_get_value(column, position);
    if (column->type == MMF_INT64)
        return int64_to_key(value.integer);
    if (column->type == MMF_FLOAT64 || value.type == MMF_MISSING)
        return float64_to_key(value_to_float64(value));
    return value.type == MMF_STRING ? sort_encode_prefix(value.text, value.size) : 0;
}

static int compare_items(const void *left, const void *right, void *column) {
    uint64_t a = ((const SortItem *)left)->value, b = ((const SortItem *)right)->value;
    int order = value_compare(column_get_value(column, a), column_get_value(column, b));
    return order ? order : (a > b) - (a < b);
}

Positions column_sort_positions(const Column *column) {
    size_t count = column->length;
    Slab *scratch = slab_create_scratch(2 * count * sizeof(SortItem) / sizeof(uint64_t));
    SortItem *items = (SortItem *)scratch->cells;
    for (size_t i = 0; i < count; i++)
        items[i] = (SortItem){get_sort_key(column, i), i};
    sort_items(items, items + count, count);
    for (size_t start = 0, end = 0; !type_is_numeric(column->type) && start < count; start = end) {
        while (end < count && items[end].key == items[start].key)
            end++;
        if (end - start > 1)
            qsort_r(items + start, end - start, sizeof *items, compare_items, (void *)column);
    }
    Positions order = {};
    RESERVE_PAGES(&order, count);
    for (; order.count < count; order.count++)
        order.items[order.count] = (int64_t)items[order.count].value;
    slab_release(scratch);
    return order;
}
