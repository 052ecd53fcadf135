/* Words get ids in byte order, and a space sorts below every byte of a word. So n-grams sort as tuples of
 * small integers, equal ones become adjacent without a hash table, and each is converted to text only
 * once. */
#include "apps/lib/text/ngrams.h"

#include "apps/lib/sort/radix_sort.h"
#include "harness/util/scope.h"

enum { FIRST_LOOKAHEAD = 256, PREFETCH_DISTANCE = 24 };

size_t ngrams_max_words = UINT32_MAX;

/* The words of a partition as ids. */
typedef struct {
    TermTable words;
    VECTOR(uint32_t) ids;
    VECTOR(size_t) ends; /* of each range's ids; n-grams lie between two of them */
    size_t n;
    bool has_long_words;      /* many of them */
    unsigned bits, per_piece; /* of an id, and ids in a piece of a sort key */
} Stream;

static void free_stream(Stream *stream) {
    terms_free(&stream->words);
    free(stream->ids.items);
    free(stream->ends.items);
}

static void append_ids(void *context, const uint32_t *ids, size_t count) {
    Stream *stream = context;
    if (stream->ids.count > ngrams_max_words)
        return;
    RESERVE_PAGES(&stream->ids, count);
    memcpy(stream->ids.items + stream->ids.count, ids, count * sizeof *ids);
    stream->ids.count += count;
}

static Status read_range(Scanner *scanner, DocumentRange range, Stream *stream) {
    size_t start = stream->ids.count;
    TRY(scanner_read_terms(scanner, range, &stream->words, append_ids, stream));
    size_t required_count = stream->ids.count > start ? stream->ids.count + stream->n - 1 : start;
    uint64_t size = scanner->corpus->items[range.document].size;
    for (uint64_t lookahead = FIRST_LOOKAHEAD; stream->ids.count < required_count && range.end < size;
         lookahead *= 2) {
        range.start = range.end;
        range.end = range.start + lookahead < size ? range.start + lookahead : size;
        TRY(scanner_read_terms(scanner, range, &stream->words, append_ids, stream));
    }
    if (stream->ids.count > ngrams_max_words)
        return FAILURE(STATUS_BAD_INPUT,
                       "one worker's partition has over 4 billion words; use more ranks or threads");
    stream->ids.count = stream->ids.count < required_count ? stream->ids.count : required_count;
    if (stream->ids.count - start < stream->n)
        stream->ids.count = start;
    else
        PUSH(&stream->ends, stream->ids.count);
    return STATUS_OK;
}

static void sort_words(Stream *stream) {
    uint32_t *new_ids = terms_sort(&stream->words);
    EACH (id, &stream->ids)
        *id = new_ids[*id];
    free(new_ids);
    stream->bits = sort_count_key_bits(stream->words.count);
    stream->has_long_words = stream->words.long_bytes > 4 * stream->words.count;
    stream->per_piece = 63 / stream->bits;
}

/* Where each n-gram starts, ordered by its first word. Word w's starts end at bucket_ends[w]. */
static uint32_t *bucket_ngram_starts(const Stream *stream, uint32_t *bucket_ends, size_t *word_bytes) {
    const uint32_t *ids = stream->ids.items;
    size_t start = 0;
    EACH (end, &stream->ends) {
        for (size_t at = start; at + stream->n <= *end; at++)
            bucket_ends[ids[at]]++;
        start = *end;
    }
    uint32_t total = 0;
    for (size_t word = 0; word < stream->words.count; word++) {
        uint32_t count = bucket_ends[word];
        *word_bytes += count * term_get_size(&stream->words.items[word]);
        bucket_ends[word] = total;
        total += count;
    }
    uint32_t *starts = huge_pages_allocate((size_t)total + PREFETCH_DISTANCE, sizeof *starts);
    memset(starts + total, 0, PREFETCH_DISTANCE * sizeof *starts);
    start = 0;
    EACH (end, &stream->ends) {
        for (size_t at = start; at + stream->n <= *end; at++)
            starts[bucket_ends[ids[at]]++] = (uint32_t)at;
        start = *end;
    }
    return starts;
}

/* The words after the first, as many to a piece as fit. */
static inline uint64_t get_ngram_key_piece(const void *context, uint64_t start, size_t depth) {
    const Stream *stream = context;
    size_t from = 1 + depth * stream->per_piece;
    size_t to = from + stream->per_piece < stream->n ? from + stream->per_piece : stream->n;
    uint64_t piece = 0;
    for (size_t i = from; i < to; i++)
        piece = piece << stream->bits | stream->ids.items[start + i];
    return piece << 1 | (to < stream->n);
}

static inline void append_ngram(const Stream *stream, const uint32_t *ids, uint64_t count, KeyCountRun *run) {
    const Term *words = stream->words.items;
    size_t n = stream->n, size = n - 1;
    for (size_t i = 0; i < n; i++)
        size += term_get_size(&words[ids[i]]);
    char *out = key_count_run_add(run, size, count);
    for (size_t i = 0; i < n; i++) {
        out = term_copy(out, &words[ids[i]]);
        *out++ = ' ';
    }
}

/* The first word is already cached; the others may not be, in a large vocabulary. */
__attribute__((always_inline)) static inline void prefetch_words(const Stream *stream, size_t start) {
    const uint32_t *ids = stream->ids.items + start;
    __builtin_prefetch(&stream->words.items[ids[stream->n > 1]]);
    __builtin_prefetch(&stream->words.items[ids[stream->n - 1]]);
}

/* The bytes of long words are stored outside their Term. */
static inline void prefetch_word_bytes(const Stream *stream, size_t start) {
    for (size_t i = 0; i < stream->n; i++)
        term_prefetch_bytes(&stream->words.items[stream->ids.items[start + i]]);
}

/* Sorts and packs the n-grams that have one first word. */
static void count_bucket(const Stream *stream, const uint32_t *starts, size_t count, SortItem *items,
                         KeyCountRun *run) {
    const uint32_t *ids = stream->ids.items;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(ids + starts[i + PREFETCH_DISTANCE] + 1);
        prefetch_words(stream, starts[i + PREFETCH_DISTANCE / 2]);
        if (stream->has_long_words)
            prefetch_word_bytes(stream, starts[i + PREFETCH_DISTANCE / 4]);
        items[i] = (SortItem){get_ngram_key_piece(stream, starts[i], 0), starts[i]};
    }
    bool key_is_whole = stream->n - 1 <= stream->per_piece;
    if (key_is_whole)
        sort_items(items, items + count, count);
    else
        sort_long_keys(items, items + count, count, get_ngram_key_piece, stream);
    for (size_t first = 0, next; first < count; first = next) {
        if (first + PREFETCH_DISTANCE < count) { /* a large bucket has left the cache again */
            __builtin_prefetch(ids + items[first + PREFETCH_DISTANCE].value);
            prefetch_words(stream, items[first + PREFETCH_DISTANCE / 2].value);
        }
        const uint32_t *ngram = ids + items[first].value;
        for (next = first + 1; next < count && items[next].key == items[first].key; next++)
            if (!key_is_whole && memcmp(ngram, ids + items[next].value, stream->n * sizeof *ids) != 0)
                break;
        append_ngram(stream, ngram, next - first, run);
    }
}

static void count_stream(Stream *stream, KeyCountRun *run) {
    sort_words(stream);
    size_t words = stream->words.count, word_bytes = 0;
    uint32_t *bucket_ends = memory_allocate(words, sizeof *bucket_ends);
    uint32_t *starts = bucket_ngram_starts(stream, bucket_ends, &word_bytes);
    RESERVE_PAGES(&run->packed, (word_bytes + 2 * stream->ids.count) * (stream->n < 4 ? stream->n : 4));
    SortItems items = {};
    for (size_t word = 0, first = 0; word < words; first = bucket_ends[word++]) {
        size_t count = bucket_ends[word] - first;
        RESERVE_PAGES(&items, 2 * count);
        count_bucket(stream, starts + first, count, items.items, run);
    }
    free(items.items);
    free(starts);
    free(bucket_ends);
}

Status ngrams_count(Scanner *scanner, const DocumentRanges *ranges, size_t n, KeyCountRun *run) {
    *run = (KeyCountRun){};
    AUTO(free_stream) Stream stream = {.n = n};
    uint64_t bytes = 0;
    EACH (range, ranges)
        bytes += range->end - range->start;
    RESERVE_PAGES(&stream.ids, bytes / 4);
    EACH (range, ranges)
        TRY(read_range(scanner, *range, &stream));
    KeyCountRun counted = {}; /* local, since the threads' runs would share a cache line */
    count_stream(&stream, &counted);
    *run = counted;
    return STATUS_OK;
}
