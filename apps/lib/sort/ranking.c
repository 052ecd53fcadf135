/* A sort by key leaves each worker its rows in order within each count. Most rows count 1 and end the file,
 * so they stay where they are. The others go through a second sort, as blocks of finished text. */
#include "apps/lib/sort/ranking.h"

#include "apps/lib/collectives/aggregators.h"
#include "apps/lib/io/fields.h"
#include "apps/lib/io/output.h"
#include "apps/lib/sort/prefix_compression.h"
#include "apps/lib/sort/radix_sort.h"
#include "harness/meter.h"

enum { BATCH = 256, BLOCK_BYTES = 16 << 10, SHORT_KEY = 32 };

/* Starts the key of a block, big-endian so that blocks sort into the file's order. */
typedef struct {
    uint64_t inverted_count;
    uint32_t worker, serial;
} BlockLabel;

/* What follows a key in its row. */
typedef struct {
    char text[FIELD_NUMBER_BYTES];
    size_t size;
} RowEnd;

static RowEnd format_row_end(uint64_t count) {
    RowEnd end = {.text = "\t"};
    char *last = field_write_integer(end.text + 1, count);
    *last = '\n';
    end.size = (size_t)(last + 1 - end.text);
    return end;
}

static inline void add_row(Bytes *rows, const KeyCount *key_count, const RowEnd *end) {
    RESERVE_PAGES(rows, key_count->size + SHORT_KEY + sizeof end->text);
    char *out = bytes_copy_padded(rows->items + rows->count, key_count->key, key_count->size, SHORT_KEY);
    memcpy(out, end->text, sizeof end->text);
    rows->count = (size_t)(out - rows->items) + end->size;
}

typedef struct {
    Bytes packed;
    SortItems order; /* inverted counts, and offsets in `packed` */
} Repeated;

static void add_repeated_key(Repeated *repeated, const KeyCount *key_count) {
    Bytes *packed = &repeated->packed;
    RESERVE_PAGES(&repeated->order, 1);
    RESERVE_PAGES(packed, key_count->size + KEY_COUNT_OVERHEAD + EXCHANGE_PADDING);
    repeated->order.items[repeated->order.count++] = (SortItem){~key_count->count, packed->count};
    char *key = key_count_write_header(packed->items + packed->count, key_count->size, 0);
    packed->count =
        (size_t)(bytes_copy_padded(key, key_count->key, key_count->size, SHORT_KEY) - packed->items);
}

static Repeated merge_rows(const ShuffleResult *shuffled, int thread, Bytes *singles) {
    Merge merge = merge_begin(shuffled, thread);
    Repeated repeated = {};
    RowEnd once = format_row_end(1);
    RESERVE_PAGES(singles, merge.bytes + merge.bytes / 4);
    RESERVE_PAGES(&repeated.packed, merge.bytes / 2);
    KeyCount batch[BATCH];
    for (size_t count; (count = merge_read_next(&merge, batch, BATCH));)
        for (const KeyCount *key_count = batch; key_count < batch + count; key_count++)
            if (key_count->count == 1)
                add_row(singles, key_count, &once);
            else if (key_count->count)
                add_repeated_key(&repeated, key_count);
    merge_end(&merge);
    return repeated;
}

static KeyCountRun build_blocks(Repeated *repeated, int worker) {
    SortItem *order = repeated->order.items;
    size_t count = repeated->order.count;
    sort_item_vector(&repeated->order);
    KeyCountRun blocks = {};
    Bytes rows = {};
    RESERVE_PAGES(&blocks.packed, repeated->packed.count + 4 * count);
    for (size_t i = 0, serial = 0; i < count; serial++) {
        uint64_t inverted = order[i].key;
        RowEnd end = format_row_end(~inverted);
        for (rows.count = 0; i < count && order[i].key == inverted && rows.count < BLOCK_BYTES; i++) {
            const char *at = repeated->packed.items + order[i].value;
            KeyCount key_count = key_count_read(&at);
            add_row(&rows, &key_count, &end);
        }
        BlockLabel label = {__builtin_bswap64(inverted), __builtin_bswap32((uint32_t)worker),
                            __builtin_bswap32((uint32_t)serial)};
        char *key = key_count_run_add(&blocks, sizeof label + rows.count, 1);
        memcpy(mempcpy(key, &label, sizeof label), rows.items, rows.count);
    }
    free(rows.items);
    free(repeated->packed.items);
    free(repeated->order.items);
    return blocks;
}

static void join_blocks(const ShuffleResult *shuffled, int thread, Bytes *rows) {
    Merge merge = merge_begin(shuffled, thread);
    RESERVE_PAGES(rows, merge.bytes);
    for (KeyCount block; merge_read_next(&merge, &block, 1);)
        bytes_append(rows, block.key + sizeof(BlockLabel), block.size - sizeof(BlockLabel));
    merge_end(&merge);
}

Status ranking_write_file(const WorkerGroup *group, KeyCountRun *runs, const char *path) {
    meter_phase("sort");
    size_t threads = (size_t)group->threads;
    Piece *rows = memory_allocate(2 * threads, sizeof *rows), *singles = rows + threads;
    Repeated *repeated = memory_allocate(threads, sizeof *repeated);
    Shuffle shuffle = aggregators_are_useful(group) ? prefix_compression_shuffle : worker_group_shuffle;
    ShuffleResult shuffled = sample_sort_shuffle_custom(group, runs, DEFAULT_SAMPLING, shuffle);
    EACH_THREAD(thread, group) {
        Bytes local = {}; /* neighbours in an array would share a cache line */
        repeated[thread] = merge_rows(&shuffled, thread, &local);
        singles[thread] = (Piece){.section = 1, .text = local};
    }
    shuffle_result_free(&shuffled);
    EACH_THREAD(thread, group) {
        runs[thread] = build_blocks(&repeated[thread], group->first + thread);
    }
    free(repeated);
    shuffled = sample_sort_shuffle_custom(
        group, runs, (Sampling){.min_samples = 4, .max_key_bytes = sizeof(BlockLabel)}, worker_group_shuffle);
    EACH_THREAD(thread, group) {
        join_blocks(&shuffled, thread, &rows[thread].text);
    }
    shuffle_result_free(&shuffled);
    meter_phase("write");
    return output_write_pieces(group->comm, path, rows, 2 * threads);
}
