#include "apps/lib/sort/sample_sort.h"

#include "apps/lib/sort/splitters.h"

enum { TOTAL_SAMPLES = 512, LINES_AFTER_MARK = 4 };

static KeyCount peek_key_count(const char *at) {
    return key_count_read(&at);
}

static const char *get_mark_address(const KeyCountRun *run, size_t mark) {
    return run->packed.items + run->marks.items[mark].offset;
}

/* Samples keys at equal intervals of the run's work, each weighted by its interval. Workers use different
 * phases, so that similar runs do not yield the same samples. */
static void collect_samples(const KeyCountRun *run, Sampling sampling, int worker, int workers,
                            Bytes *samples) {
    size_t sample_count =
        TOTAL_SAMPLES / workers > sampling.min_samples ? TOTAL_SAMPLES / workers : sampling.min_samples;
    uint64_t golden_fraction = (uint16_t)((unsigned)worker * 0x9e37);
    for (size_t i = 0, mark = 0; i < sample_count && run->work; i++) {
        uint64_t work = partition_get_start(run->work, i << 16 | golden_fraction, sample_count << 16);
        while (mark + 1 < run->marks.count && run->marks.items[mark + 1].work <= work)
            mark++;
        KeyCount sample = peek_key_count(get_mark_address(run, mark));
        key_count_append(samples, sample.key,
                         sample.size < sampling.max_key_bytes ? sample.size : sampling.max_key_bytes,
                         run->work / sample_count + 1);
    }
}

static uint64_t get_sample_key_piece(const void *packed, uint64_t offset, size_t depth) {
    KeyCount sample = peek_key_count((const char *)packed + offset);
    return sort_get_key_piece(sample.key, sample.size, depth);
}

/* The shortest prefix of `sample` that sorts after `before`; its full size if they are equal. */
static size_t get_distinguishing_size(const KeyCount *before, const KeyCount *sample) {
    size_t same = 0;
    while (same < before->size && same < sample->size && before->key[same] == sample->key[same])
        same++;
    return same + (same < sample->size);
}

static uint64_t get_sample_work(const void *packed, uint64_t offset) {
    return peek_key_count((const char *)packed + offset).count;
}

/* The first key of each worker but the first. With few samples the last workers get none. */
static Bytes select_splitters(const char *samples, size_t size, int workers) {
    SortItems order = {};
    for (const char *at = samples; at < samples + size; key_count_read(&at))
        PUSH(&order, {get_sample_key_piece(at, 0, 0), (uint64_t)(at - samples)});
    size_t *first_indices = splitters_select(
        (SplitterSamples){order.items, order.count, get_sample_key_piece, get_sample_work, samples},
        (size_t)workers);
    Bytes splitters = {};
    for (int worker = 1; worker < workers && first_indices[worker] < order.count; worker++) {
        size_t index = first_indices[worker];
        KeyCount sample = peek_key_count(samples + order.items[index].value);
        KeyCount before = index ? peek_key_count(samples + order.items[index - 1].value) : (KeyCount){};
        key_count_append(&splitters, sample.key, get_distinguishing_size(&before, &sample), 0);
    }
    free(first_indices);
    free(order.items);
    return splitters;
}

static Bytes agree_on_splitters(const WorkerGroup *group, const KeyCountRun *runs, Sampling sampling) {
    Bytes samples = {}, splitters = {};
    if (group->workers == 1)
        return splitters;
    for (int thread = 0; thread < group->threads; thread++)
        collect_samples(&runs[thread], sampling, group->first + thread, group->workers, &samples);
    ReceiveBuffer all = exchange_gather(group->comm, 0, (ByteView){samples.items, samples.count});
    if (group->first == 0)
        splitters = select_splitters(all.data, all.starts[exchange_get_size(group->comm)], group->workers);
    exchange_broadcast(group->comm, 0, &splitters.items, &splitters.count);
    receive_buffer_free(&all);
    free(samples.items);
    return splitters;
}

/* The search for one splitter's offset in a run. */
typedef struct {
    KeyCount splitter;
    size_t mark;
} Search;

/* Finds the last mark below each splitter, or else the first. The searches go in step, so that their cache
 * misses overlap. */
static void find_marks(const KeyCountRun *run, Search *searches, size_t count) {
    for (size_t left = run->marks.count, half; (half = left / 2); left -= half) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(get_mark_address(run, searches[i].mark + half));
        for (size_t i = 0; i < count; i++) {
            KeyCount marked = peek_key_count(get_mark_address(run, searches[i].mark + half));
            searches[i].mark += key_count_compare(&marked, &searches[i].splitter) < 0 ? half : 0;
        }
    }
    for (size_t i = 0; i < count; i++)
        for (size_t line = 0; line < LINES_AFTER_MARK; line++)
            __builtin_prefetch(get_mark_address(run, searches[i].mark) + line * CACHE_LINE);
}

/* Where the first key that is not below the splitter starts. */
static size_t find_partition_offset(const KeyCountRun *run, const Search *search) {
    const char *cut = get_mark_address(run, search->mark);
    for (const char *at = cut; cut < run->packed.items + run->packed.count; cut = at) {
        KeyCount next = key_count_read(&at);
        if (key_count_compare(&next, &search->splitter) >= 0)
            break;
    }
    return (size_t)(cut - run->packed.items);
}

static SendBuffer partition_run(KeyCountRun *run, const Bytes *splitters, const WorkerGroup *group) {
    RESERVE_PAGES(&run->packed, EXCHANGE_PADDING);
    size_t workers = (size_t)group->workers, count = 0;
    Search *searches = memory_allocate(workers, sizeof *searches);
    for (const char *at = splitters->items;
         at && run->marks.count && at < splitters->items + splitters->count;)
        searches[count++].splitter = key_count_read(&at);
    find_marks(run, searches, count);
    SendBuffer send_buffer = {run->packed.items, memory_allocate(workers + 1, sizeof(size_t))};
    for (size_t i = 0; i < workers; i++)
        send_buffer.starts[i + 1] = i < count ? find_partition_offset(run, &searches[i]) : run->packed.count;
    free(searches);
    free(run->marks.items);
    *run = (KeyCountRun){};
    return send_buffer;
}

ShuffleResult sample_sort_shuffle_custom(const WorkerGroup *group, KeyCountRun *runs, Sampling sampling,
                                         Shuffle shuffle) {
    Bytes splitters = agree_on_splitters(group, runs, sampling);
    SendBuffer *send_buffers = memory_allocate((size_t)group->threads, sizeof *send_buffers);
    EACH_THREAD(thread, group) {
        send_buffers[thread] = partition_run(&runs[thread], &splitters, group);
    }
    ShuffleResult shuffled = shuffle(group, send_buffers);
    free(send_buffers);
    free(splitters.items);
    return shuffled;
}

ShuffleResult sample_sort_shuffle(const WorkerGroup *group, KeyCountRun *runs) {
    return sample_sort_shuffle_custom(group, runs, DEFAULT_SAMPLING, worker_group_shuffle);
}
