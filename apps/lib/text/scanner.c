#include "apps/lib/text/scanner.h"

#include "apps/lib/text/encoding.h"
#include "harness/meter.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A slice with its folded text and tokens fits a core's own cache. SLACK nearly always holds the next gap. */
enum { BLOCK_BYTES = 256 << 10, SLICE_BYTES = 16 << 10, SLACK = 256, MAX_CHARACTER = 4 };
enum { MAX_PRELOAD = 3 << 20 };

Scanner scanner_create(const Corpus *corpus, TokenRule rule, bool metered) {
    return (Scanner){.corpus = corpus,
                     .tokenizer = tokenizer_create(rule, simd_get_level()),
                     .block_bytes = BLOCK_BYTES,
                     .max_unbroken_bytes = TOKENIZER_MAX_BYTES,
                     .metered = metered};
}

void scanner_free(Scanner *scanner) {
    tokenizer_free(scanner->tokenizer);
    free(scanner->raw.items);
    free(scanner->decoded.items);
    free(scanner->preloaded.items);
    free(scanner->preloads.items);
    free(scanner->ids.items);
    *scanner = (Scanner){};
}

/* One range's document. */
typedef struct {
    Scanner *scanner;
    const char *prefix, *name;
    int file;
    uint64_t size;
    DocumentRange cached; /* what is in memory already: a preload, or all of the text after iconv */
    const char *cached_text;
    uint64_t origin; /* the offset in the document of `text`, the part last loaded */
    const char *text;
} Source;

static Source open_source(Scanner *scanner, size_t index) {
    const Document *document = &scanner->corpus->items[index];
    return (Source){scanner, scanner->corpus->prefix, document->name, .file = -1, .size = document->size};
}

static void close_source(const Source *source) {
    if (source->file >= 0)
        close(source->file);
}

/* Reads on until `raw`, which starts at the origin, reaches `end`. */
static Status read_source_bytes(Source *source, Bytes *raw, uint64_t end) {
    Scanner *scanner = source->scanner;
    size_t required_size = end - source->origin;
    Activity before = scanner->metered ? meter_activity(ACTIVITY_IO) : ACTIVITY_COMPUTE;
    if (source->file < 0)
        source->file = openat(scanner->corpus->directory, source->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t actual = source->file < 0 ? -1 : 1;
    while (actual > 0 && raw->count < required_size) {
        RESERVE_PAGES(raw, required_size - raw->count);
        actual = TEMP_FAILURE_RETRY(pread(source->file, raw->items + raw->count, required_size - raw->count,
                                          (off_t)(source->origin + raw->count)));
        raw->count += actual > 0 ? (size_t)actual : 0;
    }
    Status status = STATUS_OK;
    if (actual < 0)
        status = FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s%s", source->prefix, source->name);
    else if (actual == 0)
        status = FAILURE(STATUS_BAD_INPUT, "%s%s shrank while it was read; run again once it is complete",
                         source->prefix, source->name);
    if (scanner->metered)
        meter_activity(before);
    return status;
}

static Status decode_document(Source *source, size_t document) {
    Scanner *scanner = source->scanner;
    scanner->raw.count = scanner->decoded.count = 0;
    TRY(read_source_bytes(source, &scanner->raw, source->size));
    AUTO_FREE char *path = corpus_format_path(scanner->corpus, document);
    Status status = text_decode(path, scanner->corpus->encoding, scanner->raw.items, scanner->raw.count,
                                &scanner->decoded);

    source->size = scanner->decoded.count;
    source->cached = (DocumentRange){document, 0, source->size};
    source->cached_text = scanner->decoded.items;
    return status;
}

/* Extends `range` by SLACK bytes, in which the search for its last cut starts. */
static DocumentRange extend_range(const Corpus *corpus, DocumentRange range) {
    uint64_t size = corpus->items[range.document].size;
    return (DocumentRange){range.document, range.start, range.end + SLACK < size ? range.end + SLACK : size};
}

static bool preload_range(Scanner *scanner, DocumentRange range) {
    Bytes *all = &scanner->preloaded, destination = {all->items + all->count, 0, range.end - range.start};
    Source source = open_source(scanner, range.document);
    source.origin = range.start;
    Status status = read_source_bytes(&source, &destination, range.end);
    close_source(&source);
    if (!status)
        PUSH(&scanner->preloads, {range, all->count});
    all->count += destination.count;
    return !status;
}

void scanner_preload(Scanner *scanner, const DocumentRanges *ranges) {
    uint64_t bytes = 0;
    EACH (range, ranges)
        bytes += extend_range(scanner->corpus, *range).end - range->start;
    if (bytes > MAX_PRELOAD || scanner->corpus->encoding)
        return;
    RESERVE(&scanner->preloaded, bytes); /* huge pages of its own would be fresh every time */
    Activity before = scanner->metered ? meter_activity(ACTIVITY_IO) : ACTIVITY_COMPUTE;
    for (size_t i = 0;
         i < ranges->count && preload_range(scanner, extend_range(scanner->corpus, ranges->items[i]));)
        i++;
    if (scanner->metered)
        meter_activity(before);
}

static int compare_preload_document(const void *document, const void *preload) {
    size_t left = *(const size_t *)document, right = ((const Preload *)preload)->range.document;
    return (left > right) - (left < right);
}

static void find_preload(Source *source, size_t document) {
    const Scanner *scanner = source->scanner;
    const Preload *found = !scanner->preloads.count
                               ? nullptr
                               : bsearch(&document, scanner->preloads.items, scanner->preloads.count,
                                         sizeof *found, compare_preload_document);
    if (found) {
        source->cached = found->range;
        source->cached_text = scanner->preloaded.items + found->offset;
    }
}

static Status load_source_text(Source *source, uint64_t end) {
    if (source->cached_text && source->cached.start <= source->origin && end <= source->cached.end) {
        source->text = source->cached_text + (source->origin - source->cached.start);
        return STATUS_OK;
    }
    Status status = read_source_bytes(source, &source->scanner->raw, end);
    source->text = source->scanner->raw.items;
    return status;
}

static const char *get_source_text(const Source *source, uint64_t offset) {
    return source->text + (offset - source->origin);
}

/* Loads the text from `start`, and finds the first cut at or after `from`. The end of the document is a
 * cut. Sets *cut beyond `limit` if there is none before it. */
static Status load_to_split_point(Source *source, uint64_t start, uint64_t from, uint64_t limit,
                                  uint64_t *cut) {
    source->origin = start;
    source->scanner->raw.count = 0;
    for (uint64_t lookahead = SLACK;; lookahead *= 2) {
        uint64_t end = from + lookahead < source->size ? from + lookahead : source->size;
        TRY(load_source_text(source, end));
        *cut = from + tokenizer_find_split_point(source->scanner->tokenizer, get_source_text(source, from),
                                                 end - from);
        if (*cut < end || end == source->size || end > limit + MAX_CHARACTER)
            return STATUS_OK;
        from = end - MAX_CHARACTER;
        lookahead = lookahead < limit - start ? lookahead : limit - start + SLACK;
    }
}

typedef struct {
    void (*consume)(void *, const Tokens *);
    void *context;
} TokenSink;

/* Passes the tokens between the cuts `at` and `end` to `sink`, one slice at a time. No cut lies between
 * `target` and `end`. */
static Status tokenize_block(const Source *source, uint64_t at, uint64_t target, uint64_t end,
                             const TokenSink *sink) {
    Tokenizer *tokenizer = source->scanner->tokenizer;
    for (uint64_t cut; at < end; at = cut) {
        cut = at + SLICE_BYTES < target ? at + SLICE_BYTES : target;
        cut += tokenizer_find_split_point(tokenizer, get_source_text(source, cut), target - cut);
        cut = cut < target ? cut : end;
        Tokens tokens;
        uint64_t valid = at + tokenizer_split_text(tokenizer, get_source_text(source, at), cut - at, &tokens);
        if (valid < cut)
            return FAILURE(STATUS_BAD_INPUT,
                           "%s%s is not UTF-8 at byte offset %llu; name its encoding with --encoding",
                           source->prefix, source->name, (unsigned long long)valid);
        if (tokens.count)
            sink->consume(sink->context, &tokens);
    }
    return STATUS_OK;
}

static_assert((int)SLACK >= (int)ENCODING_SAMPLE_BYTES, "the first block must include the encoding sample");

/* Needs the document's first block to be loaded. */
static Status reject_wide_encoding(const Source *source) {
    const char *name = encoding_detect_wide(get_source_text(source, 0), source->size);
    if (name)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s%s looks like %s, not UTF-8; name its encoding with --encoding %s", source->prefix,
                       source->name, name, name);
    return STATUS_OK;
}

static Status scan_source(Source *source, DocumentRange range, const TokenSink *sink) {
    uint64_t at = range.start, cut;
    if (source->scanner->corpus->encoding) {
        TRY(decode_document(source, range.document));
        range.end = source->size;
    } else if (at) {
        uint64_t limit = at + source->scanner->max_unbroken_bytes;
        TRY(load_to_split_point(source, at, at, range.end < limit ? range.end : limit, &at));
    }
    for (; at < range.end; at = cut) {
        uint64_t step = source->scanner->block_bytes, target = range.end - at < step ? range.end : at + step;
        TRY(load_to_split_point(source, at, target, at + source->scanner->max_unbroken_bytes, &cut));
        if (cut - at > source->scanner->max_unbroken_bytes)
            return FAILURE(STATUS_BAD_INPUT,
                           "%s%s has over %s without a space after byte offset %llu; is it text?",
                           source->prefix, source->name,
                           format_bytes(source->scanner->max_unbroken_bytes).text, (unsigned long long)at);
        TRY(tokenize_block(source, at, target, cut, sink));
        if (at == 0 && !source->scanner->corpus->encoding)
            TRY(reject_wide_encoding(source));
    }
    return STATUS_OK;
}

Status scanner_read_tokens(Scanner *scanner, DocumentRange range, void (*consume)(void *, const Tokens *),
                           void *context) {
    if (range.start >= range.end)
        return STATUS_OK;
    read_ahead_prefetch_documents(&scanner->ahead, scanner->corpus, range.document);
    AUTO(close_source) Source source = open_source(scanner, range.document);
    find_preload(&source, range.document);
    return scan_source(&source, range, &(TokenSink){consume, context});
}

void tokens_count_terms(const Tokens *tokens, TermTable *table, uint32_t *ids) {
    Term batch[TERM_BATCH];
    const char *text = tokens->text;
    for (size_t done = 0; done < tokens->count; done += TERM_BATCH) {
        size_t count = tokens->count - done < TERM_BATCH ? tokens->count - done : TERM_BATCH;
        const Token *items = tokens->items + done;
        for (size_t i = 0; i < count; i++)
            term_init_view(&batch[i], text + items[i].start, items[i].end - items[i].start, 1);
        terms_add_batch(table, batch, count, ids ? ids + done : nullptr);
    }
}

typedef struct {
    Scanner *scanner;
    TermTable *table;
    void (*consume)(void *, const uint32_t *, size_t);
    void *context;
} TermSink;

static void consume_tokens(void *context, const Tokens *tokens) {
    const TermSink *sink = context;
    RESERVE_PAGES(&sink->scanner->ids, tokens->count);
    tokens_count_terms(tokens, sink->table, sink->scanner->ids.items);
    if (sink->consume)
        sink->consume(sink->context, sink->scanner->ids.items, tokens->count);
}

Status scanner_read_terms(Scanner *scanner, DocumentRange range, TermTable *table,
                          void (*consume)(void *, const uint32_t *, size_t), void *context) {
    return scanner_read_tokens(scanner, range, consume_tokens, &(TermSink){scanner, table, consume, context});
}

Status scanner_count_terms(Scanner *scanner, const DocumentRanges *ranges, TermTable *table) {
    EACH (range, ranges)
        TRY(scanner_read_terms(scanner, *range, table, nullptr, nullptr));
    return STATUS_OK;
}

typedef struct {
    Bag *bag;
    const TermTable *table;
} BagSink;

static void consume_ids(void *context, const uint32_t *ids, size_t count) {
    const BagSink *sink = context;
    Bag *bag = sink->bag;
    size_t unseen = sink->table->count > bag->counts.count ? sink->table->count - bag->counts.count : 0;
    RESERVE_PAGES(&bag->counts, unseen);
    memset(bag->counts.items + bag->counts.count, 0, unseen * sizeof *bag->counts.items);
    bag->counts.count += unseen;
    RESERVE_PAGES(&bag->ids, count);
    uint64_t *counts = bag->counts.items;
    uint32_t *next = bag->ids.items + bag->ids.count;
    for (size_t i = 0; i < count; i++) {
        *next = ids[i];
        next += counts[ids[i]]++ == 0;
    }
    bag->ids.count = (size_t)(next - bag->ids.items);
}

Status scanner_read_bag(Scanner *scanner, DocumentRange range, TermTable *table, Bag *bag) {
    EACH (id, &bag->ids)
        bag->counts.items[*id] = 0;
    bag->ids.count = 0;
    return scanner_read_terms(scanner, range, table, consume_ids, &(BagSink){bag, table});
}

void bag_free(Bag *bag) {
    free(bag->ids.items);
    free(bag->counts.items);
    *bag = (Bag){};
}
