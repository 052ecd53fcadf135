#include "apps/lib/sort/radix_sort.h"

#include "harness/util/scope.h"

enum {
    MAX_INSERTION_COUNT = 20,
    MAX_DIGIT_BITS = 11,
    MIN_BUCKETED_COUNT = 1 << 17,
    BUCKET_BITS = 16,
    FETCH_BATCH = 128
};

static void sort_by_insertion(SortItem *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortItem item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* Leaves every item within MAX_INSERTION_COUNT of its sorted index. Each pass uses the highest bits that
 * differ, so keys need not fill 64 bits, and a run of equal keys costs one scan. */
static void distribute_by_digit(SortItem *items, SortItem *scratch, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    if (!differing)
        return;
    unsigned top = 64 - (unsigned)__builtin_clzll(differing), bits = sort_count_key_bits(count);
    bits = bits < MAX_DIGIT_BITS ? bits : MAX_DIGIT_BITS;
    bits = bits < top ? bits : top;
    unsigned shift = top - bits;
    size_t digits = (size_t)1 << bits, mask = digits - 1, ends[digits];
    memset(ends, 0, sizeof ends);
    for (size_t i = 0; i < count; i++) {
        scratch[i] = items[i];
        ends[items[i].key >> shift & mask]++;
    }
    size_t max_size = 0;
    for (size_t digit = 0, start = 0; digit < digits; digit++) {
        size_t size = ends[digit];
        max_size = size > max_size ? size : max_size;
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        items[ends[scratch[i].key >> shift & mask]++] = scratch[i];
    for (size_t digit = 0, start = 0; shift && max_size > MAX_INSERTION_COUNT && digit < digits;
         start = ends[digit++])
        if (ends[digit] - start > MAX_INSERTION_COUNT)
            distribute_by_digit(items + start, scratch, ends[digit] - start);
}

void sort_items(SortItem *items, SortItem *scratch, size_t count) {
    if (count > MAX_INSERTION_COUNT)
        distribute_by_digit(items, scratch, count);
    sort_by_insertion(items, count);
}

void sort_item_vector(SortItems *items) {
    AUTO_FREE SortItem *scratch = huge_pages_allocate(items->count, sizeof *scratch);
    sort_items(items->items, scratch, items->count);
}

typedef struct {
    size_t start, end, depth;
} Tie;

typedef VECTOR(Tie) Ties;

static void sort_tie(SortItem *items, SortItem *scratch, Tie tie, Ties *deeper) {
    sort_items(items + tie.start, scratch, tie.end - tie.start);
    for (size_t start = tie.start, end; start < tie.end; start = end) {
        for (end = start + 1; end < tie.end && items[end].key == items[start].key;)
            end++;
        if (end - start > 1 && items[start].key & 1)
            PUSH(deeper, {start, end, tie.depth + 1});
    }
}

/* Ties use an explicit stack, because keys may share megabytes. Most ties are small, so their next pieces
 * are fetched in batches, which overlaps the cache misses. */
void sort_long_keys(SortItem *items, SortItem *scratch, size_t count, KeyPieceGetter get_piece,
                    const void *context) {
    Ties ties = {};
    sort_tie(items, scratch, (Tie){0, count, 0}, &ties);
    while (ties.count) {
        Tie batch[FETCH_BATCH / 2], *end = batch;
        size_t indices[FETCH_BATCH], depths[FETCH_BATCH], pending = 0;
        for (; ties.count; end++) {
            Tie tie = ties.items[ties.count - 1];
            if (pending + tie.end - tie.start > FETCH_BATCH)
                break;
            *end = ties.items[--ties.count];
            for (size_t i = tie.start; i < tie.end; i++, pending++)
                indices[pending] = i, depths[pending] = tie.depth;
        }
        for (size_t i = 0; i < pending; i++)
            items[indices[i]].key = get_piece(context, items[indices[i]].value, depths[i]);
        if (!pending) {
            Tie tie = *end++ = ties.items[--ties.count];
            for (size_t i = tie.start; i < tie.end; i++)
                items[i].key = get_piece(context, items[i].value, tie.depth);
        }
        for (const Tie *tie = batch; tie < end; tie++)
            sort_tie(items, scratch, *tie, &ties);
    }
    free(ties.items);
}

/* Many keys go straight to buckets by their top bits, so that only the largest bucket needs scratch. */
SortItem *sort_indices(size_t count, KeyPieceGetter get_piece, const void *context) {
    unsigned bits = count < MIN_BUCKETED_COUNT ? 0 : BUCKET_BITS;
    size_t buckets = (size_t)1 << bits, *ends = memory_allocate(buckets + 1, sizeof *ends);
    for (size_t i = 0; bits && i < count; i++)
        ends[(get_piece(context, i, 0) >> (64 - bits)) + 1]++;
    for (size_t bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    SortItem *items = huge_pages_allocate(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = get_piece(context, i, 0);
        items[ends[key >> 1 >> (63 - bits)]++] = (SortItem){key, i};
    }
    SortItems scratch = {};
    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        RESERVE_PAGES(&scratch, ends[bucket] - start);
        sort_long_keys(items + start, scratch.items, ends[bucket] - start, get_piece, context);
    }
    free(scratch.items);
    free(ends);
    return items;
}
