/* A buffer starts with its uncompressed size. Each key count then has one byte: the shared prefix length
 * in the high nibble, and the suffix length in the low nibble. If the suffix is too long or the count is not
 * 1, the low nibble is 0 and the suffix follows as a packed key count. */
#include "apps/lib/sort/prefix_compression.h"

#include "apps/lib/sort/key_count.h"

enum { MAX_NIBBLE = 15, SHORT_KEY = 32 };

static inline size_t get_common_prefix_size(const KeyCount *before, const KeyCount *key_count) {
    uint64_t a[2], b[2];
    memcpy(a, before->key, sizeof a);
    memcpy(b, key_count->key, sizeof b);
    uint64_t low = a[0] ^ b[0], high = (a[1] ^ b[1]) | (uint64_t)1 << 63;
    size_t same = (size_t)(__builtin_ctzll(low ? low : high) / 8) + (low ? 0 : 8);
    size_t shorter = before->size < key_count->size ? before->size : key_count->size;
    return same < shorter ? same : shorter;
}

static char *compress_keys(const char *at, const char *end, char *out) {
    out = varint_write(out, (uint64_t)(end - at));
    for (KeyCount before = {.key = at}, key_count; at < end; before = key_count) {
        key_count = key_count_read(&at);
        size_t shared = get_common_prefix_size(&before, &key_count), rest = key_count.size - shared;
        bool is_compact = key_count.count == 1 && rest - 1 < MAX_NIBBLE;
        *out++ = (char)(shared << 4 | (is_compact ? rest : 0));
        out = bytes_copy_padded(is_compact ? out : key_count_write_header(out, rest, key_count.count),
                                key_count.key + shared, rest, SHORT_KEY);
    }
    return out;
}

static void compress_send_buffer(SendBuffer *send_buffer, int workers) {
    size_t *starts = send_buffer->starts, size = starts[workers];
    /* A key count has two bytes or more, and grows by one at most. */
    char *data =
        huge_pages_allocate(size + size / 2 + (size_t)workers * KEY_COUNT_OVERHEAD + EXCHANGE_PADDING, 1);
    char *out = data;
    for (size_t worker = 0, from = 0; worker < (size_t)workers; worker++) {
        size_t to = starts[worker + 1];
        if (from < to)
            out = compress_keys(send_buffer->data + from, send_buffer->data + to, out);
        starts[worker + 1] = (size_t)(out - data);
        from = to;
    }
    free(send_buffer->data);
    send_buffer->data = data;
}

static char *decompress_keys(const char *at, const char *end, char *out) {
    varint_read(&at);
    for (const char *before = at; at < end;) {
        size_t nibbles = (unsigned char)*at++, shared = nibbles >> 4;
        KeyCount rest = {at, nibbles & MAX_NIBBLE, 1};
        if (rest.size)
            at += rest.size;
        else
            rest = key_count_read(&at);
        char start[MAX_NIBBLE + 1], *key = key_count_write_header(out, shared + rest.size, rest.count);
        memcpy(start, before, sizeof start);
        before = memcpy(key, start, sizeof start);
        out = bytes_copy_padded(key + shared, rest.key, rest.size, SHORT_KEY);
    }
    return out;
}

/* Returns the allocation that `buffers` then point into. */
static char *decompress_buffers(ByteView *buffers, int workers) {
    size_t size = 0;
    for (const ByteView *buffer = buffers; buffer < buffers + workers; buffer++)
        size += buffer->size ? varint_read(&(const char *){buffer->data}) : 0;
    char *data = huge_pages_allocate(size + EXCHANGE_PADDING, 1), *out = data;
    for (ByteView *buffer = buffers; buffer < buffers + workers; buffer++) {
        char *start = out;
        if (buffer->size)
            out = decompress_keys(buffer->data, (const char *)buffer->data + buffer->size, out);
        *buffer = (ByteView){start, (size_t)(out - start)};
    }
    return data;
}

ShuffleResult prefix_compression_shuffle(const WorkerGroup *group, SendBuffer *send_buffers) {
    EACH_THREAD(thread, group) {
        compress_send_buffer(&send_buffers[thread], group->workers);
    }
    ShuffleResult shuffled = worker_group_shuffle(group, send_buffers);
    char **buffers = memory_allocate((size_t)group->threads + 1, sizeof *buffers);
    EACH_THREAD(thread, group) {
        buffers[thread] = decompress_buffers(
            shuffled.buffers_by_sender + (size_t)thread * (size_t)shuffled.workers, shuffled.workers);
    }
    shuffle_result_free(&(ShuffleResult){.threads = shuffled.threads, .buffers = shuffled.buffers});
    shuffled.buffers = buffers;
    return shuffled;
}
