#include "apps/dataframe/ops/count_numbers.h"

#include "apps/dataframe/core/sort_keys.h"

enum { MAX_CACHE_BITS = 15 };

/* Pairs of a number's key and a count. A cache adds up the common numbers, and the others may repeat. */
static inline __attribute__((always_inline)) SortItems count_typed_keys(mmf_type type, CountInput input) {
    const Column *column =
        &(Column){.type = type, .length = input.column->length, .cells = input.column->cells};
    unsigned bits = sort_count_key_bits(column->length / 2);
    bits = bits < MAX_CACHE_BITS ? bits : MAX_CACHE_BITS;
    SortItem *cache = memory_allocate((size_t)1 << bits, sizeof *cache); /* holds each count plus one */
    SortItem *items = huge_pages_allocate(column->length + 1, sizeof *items), *out = items;
    for (size_t row = 0, rows = column->length; row < rows; row++) {
        uint64_t key = column_get_numeric_key(column, row);
        if (key == UINT64_MAX && column->type == MMF_FLOAT64 && !input.keep_missing)
            continue;
        SortItem *slot = &cache[(key ^ key >> 32) * 0x9e3779b97f4a7c15 >> (64 - bits)], old = *slot;
        uint64_t is_occupied = old.value != 0, same = is_occupied & (old.key == key);
        *out = (SortItem){old.key, old.value - 1};
        out += is_occupied - same;
        *slot = (SortItem){key, ((old.value - 1) & -same) + 1 + get_row_weight(input, row)};
    }
    for (const SortItem *slot = cache; slot < cache + ((size_t)1 << bits); slot++) {
        *out = (SortItem){slot->key, slot->value - 1};
        out += slot->value != 0;
    }
    free(cache);
    return (SortItems){items, (size_t)(out - items), column->length + 1};
}

/* Specializes the loop for each unweighted type. */
static SortItems count_numeric_keys(CountInput input) {
    CountInput unweighted = {input.column, nullptr, input.keep_missing};
    return input.weights                     ? count_typed_keys(input.column->type, input)
           : input.column->type == MMF_INT64 ? count_typed_keys(MMF_INT64, unweighted)
                                             : count_typed_keys(MMF_FLOAT64, unweighted);
}

void count_numbers(MPI_Comm comm, CountInput input, bool is_short, bool ascending,
                   ValueCounts *result_counts) {
    SortItems items = count_numeric_keys(input);
    int ranks = exchange_get_size(comm);
    if (is_short && ranks > 1) {
        ReceiveBuffer all = exchange_gather(comm, 0, (ByteView){items.items, items.count * sizeof(SortItem)});
        free(items.items);
        items = sort_items_from_buffer(all, ranks);
        comm = MPI_COMM_SELF;
    }
    sort_items_across_ranks(comm, &items, TIES_ON_ONE_RANK);
    uint64_t flip = ascending ? 0 : UINT64_MAX;
    size_t distinct = 0;
    for (size_t i = 0; i < items.count;) {
        uint64_t key = items.items[i].key, count = 0;
        while (i < items.count && items.items[i].key == key)
            count += items.items[i++].value;
        items.items[distinct++] = (SortItem){count ^ flip, key};
    }
    items.count = distinct;
    sort_items_across_ranks(comm, &items, TIES_SPLIT_BY_VALUE);
    Column *values = result_counts->values, *counts = result_counts->counts;
    columns_reserve((Column *[]){values, counts}, 2, items.count);
    for (size_t i = 0; i < items.count; i++) {
        counts->integers[i] = (int64_t)(items.items[i].key ^ flip);
        if (values->type == MMF_INT64)
            values->integers[i] = key_to_int64(items.items[i].value);
        else
            values->float64s[i] = key_to_float64(items.items[i].value);
    }
    values->length = counts->length = items.count;
    free(items.items);
}
