#include "apps/lib/sort/merge.h"

typedef struct MergeCursor {
    KeyCount key_count;
    const char *end, *unreleased;
} MergeCursor;

/* A key's first 15 bytes and then its size, or LONG_KEY. Only long keys need a full comparison. */
typedef struct MergeEntry {
    uint64_t high, low, cursor;
} MergeEntry;

enum { LONG_KEY = 16, PREFETCH_BYTES = 128, RELEASE_INTERVAL_BYTES = 4 << 20 };
/* Sorts after every key. */
static const MergeEntry END_OF_INPUT = {UINT64_MAX, UINT64_MAX, 0};

static inline MergeEntry load_entry(MergeCursor *cursors, size_t index, const char *at) {
    MergeCursor *cursor = &cursors[index];
    if (at == cursor->end)
        return END_OF_INPUT;
    __builtin_prefetch(at + PREFETCH_BYTES);
    KeyCount key_count = cursor->key_count = key_count_read(&at);
    static const unsigned char ones_then_zeros[2 * LONG_KEY] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                                255, 255, 255, 255, 255, 255, 255, 255};
    size_t size = key_count.size < LONG_KEY ? key_count.size : LONG_KEY;
    uint64_t words[2], masks[2];
    memcpy(words, key_count.key, sizeof words);
    memcpy(masks, ones_then_zeros + LONG_KEY - size, sizeof masks);
    return (MergeEntry){__builtin_bswap64(words[0] & masks[0]),
                        (__builtin_bswap64(words[1] & masks[1]) & ~(uint64_t)0xff) | size, index};
}

/* Zero if both are long keys with the same start. */
static inline uint64_t is_ordered_by_prefix(MergeEntry a, MergeEntry b) {
    return (a.high ^ b.high) | (a.low ^ b.low) | ((a.low & 0xff) ^ LONG_KEY);
}

static inline bool is_prefix_less(MergeEntry a, MergeEntry b) {
    return ((unsigned __int128)a.high << 64 | a.low) < ((unsigned __int128)b.high << 64 | b.low);
}

static inline bool is_entry_less(const MergeCursor *cursors, MergeEntry a, MergeEntry b) {
    if (__builtin_expect(!is_ordered_by_prefix(a, b), 0))
        return key_count_compare(&cursors[a.cursor].key_count, &cursors[b.cursor].key_count) < 0;
    return is_prefix_less(a, b);
}

/* Node n has the children 2n and 2n + 1, and buffer p is the leaf count + p. */
static MergeEntry build_loser_tree(Merge *merge, size_t node) {
    if (node >= merge->count)
        return load_entry(merge->cursors, node - merge->count,
                          merge->cursors[node - merge->count].key_count.key);
    MergeEntry left = build_loser_tree(merge, 2 * node), right = build_loser_tree(merge, 2 * node + 1);
    bool right_wins = is_entry_less(merge->cursors, right, left);
    merge->losers[node] = right_wins ? left : right;
    return right_wins ? right : left;
}

Merge merge_begin(const ShuffleResult *shuffled, int thread) {
    Merge merge = {.cursors = memory_allocate((size_t)shuffled->workers, sizeof *merge.cursors),
                   .losers = memory_allocate((size_t)shuffled->workers, sizeof *merge.losers)};
    for (int worker = 0; worker < shuffled->workers; worker++) {
        ByteView buffer = shuffle_result_get_buffers(shuffled, thread)[worker];
        if (buffer.size)
            merge.cursors[merge.count++] =
                (MergeCursor){{.key = buffer.data}, (const char *)buffer.data + buffer.size, buffer.data};
        merge.bytes += buffer.size;
    }
    merge.losers[0] = merge.count ? build_loser_tree(&merge, 1) : END_OF_INPUT;
    return merge;
}

/* Swaps two entries with distinguishing prefixes if `challenger` is less. Branchless, since the outcome is
 * unpredictable. */
static inline void swap_if_less(MergeEntry *winner, MergeEntry *challenger) {
    MergeEntry a = *winner, b = *challenger;
    uint64_t mask = -(uint64_t)is_prefix_less(b, a);
    MergeEntry change = {(a.high ^ b.high) & mask, (a.low ^ b.low) & mask, (a.cursor ^ b.cursor) & mask};
    *winner = (MergeEntry){a.high ^ change.high, a.low ^ change.low, a.cursor ^ change.cursor};
    *challenger = (MergeEntry){b.high ^ change.high, b.low ^ change.low, b.cursor ^ change.cursor};
}

/* Advances cursor `index` to its next key, and returns the new winner. */
static inline MergeEntry advance_winner(MergeCursor *cursors, MergeEntry *losers, size_t count,
                                        size_t index) {
    MergeEntry winner =
        load_entry(cursors, index, cursors[index].key_count.key + cursors[index].key_count.size);
    for (size_t node = (count + index) / 2; node; node /= 2) {
        MergeEntry challenger = losers[node];
        if (__builtin_expect(is_ordered_by_prefix(challenger, winner) != 0, 1)) {
            swap_if_less(&winner, &challenger);
            losers[node] = challenger;
        } else if (is_entry_less(cursors, challenger, winner)) {
            losers[node] = winner;
            winner = challenger;
        }
    }
    return winner;
}

static void release_merged_pages(Merge *merge) {
    for (MergeCursor *cursor = merge->cursors; cursor < merge->cursors + merge->count; cursor++)
        cursor->unreleased = huge_pages_release(cursor->unreleased, cursor->key_count.key);
    merge->unreleased = 0;
}

size_t merge_read_next(Merge *merge, KeyCount *key_counts, size_t capacity) {
    if (merge->unreleased >= RELEASE_INTERVAL_BYTES)
        release_merged_pages(merge);
    MergeCursor *cursors = merge->cursors;
    MergeEntry *losers = merge->losers, winner = losers[0], last = winner;
    size_t found = 0, count = merge->count;
    for (; winner.low != END_OF_INPUT.low; winner = advance_winner(cursors, losers, count, winner.cursor)) {
        const KeyCount *next = &cursors[winner.cursor].key_count;
        if (found && winner.high == last.high && winner.low == last.low &&
            (is_ordered_by_prefix(winner, last) || key_count_compare(next, &key_counts[found - 1]) == 0))
            key_counts[found - 1].count += next->count;
        else if (found < capacity)
            key_counts[found++] = *next;
        else
            break;
        last = winner;
    }
    losers[0] = winner;
    merge->unreleased += found ? found * key_counts[0].size : 0; /* an estimate is enough */
    return found;
}

void merge_end(Merge *merge) {
    free(merge->cursors);
    free(merge->losers);
    *merge = (Merge){};
}
