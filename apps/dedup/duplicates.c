#include "apps/dedup/duplicates.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#if HAVE_STEMMER

typedef unsigned __int128 Hash;

static Hash hash_stem(ByteView stem) {
    XXH128_hash_t hash = XXH3_128bits(stem.data, stem.size);
    return stem.size ? (Hash)hash.high64 << 64 | hash.low64 : 0;
}

static void add_hash(Fingerprint *fingerprint, Hash hash) {
    hash += (Hash)fingerprint->high << 64 | fingerprint->low;
    fingerprint->low = (uint64_t)hash;
    fingerprint->high = (uint64_t)(hash >> 64);
}

Fingerprints duplicates_hash_bags(const DedupJob *job, const TermTable *words, const Bags *bags,
                                  const uint64_t *selected) {
    Fingerprints fingerprints = {};
    Stemmer stemmer = stemmer_create(&job->stopwords);
    VECTOR(Hash) hashes = {};
    uint32_t *hash_numbers =
        memory_allocate(words->count, sizeof *hash_numbers); /* index + 1, or 0 until hashed */
    EACH (range, &bags->ranges) {
        if (!(selected[range->document / 64] >> range->document % 64 & 1))
            continue;
        Fingerprint fingerprint = {.document = range->document};
        for (size_t index = range->start; index < range->end; index++) {
            BagEntry entry = bags->entries.items[index];
            if (!hash_numbers[entry.word]) {
                const Term *word = &words->items[entry.word];
                PUSH(&hashes,
                     hash_stem(stemmer_stem_word(&stemmer, term_get_bytes(word), term_get_size(word))));
                hash_numbers[entry.word] = (uint32_t)hashes.count;
            }
            add_hash(&fingerprint, hashes.items[hash_numbers[entry.word] - 1] * entry.count);
        }
        PUSH(&fingerprints, fingerprint);
    }
    free(hash_numbers);
    free(hashes.items);
    stemmer_free(&stemmer);
    return fingerprints;
}

typedef struct {
    MPI_Comm comm;
    int rank, rank_count;
    const size_t *first_documents;
    Bytes *send_buffers; /* one for each rank */
} Router;

static Bytes *get_owner_buffer(const Router *router, size_t document) {
    return &router->send_buffers[rows_find_owner(router->first_documents, router->rank_count, document)];
}

/* Collective. Empties the send buffers, and returns what all ranks sent, contiguously. */
static Bytes shuffle_buffers(const Router *router) {
    ByteView *buffers = memory_allocate((size_t)router->rank_count, sizeof *buffers);
    for (int rank = 0; rank < router->rank_count; rank++)
        buffers[rank] = (ByteView){router->send_buffers[rank].items, router->send_buffers[rank].count};
    ReceiveBuffer received = exchange_shuffle(router->comm, buffers);
    size_t size = received.starts[router->rank_count];
    for (int rank = 0; rank < router->rank_count; rank++) {
        free(router->send_buffers[rank].items);
        router->send_buffers[rank] = (Bytes){};
    }
    free(received.starts);
    free(buffers);
    return (Bytes){received.data, size, size};
}

static int compare_numbers(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int compare_hashes(const Fingerprint *left, const Fingerprint *right) {
    return left->low != right->low ? compare_numbers(left->low, right->low)
                                   : compare_numbers(left->high, right->high);
}

static int compare_fingerprints(const void *left_item, const void *right_item) {
    const Fingerprint *left = left_item, *right = right_item;
    int order = compare_hashes(left, right);
    return order ? order : compare_numbers(left->document, right->document);
}

/* Collective. shuffle_buffers for fingerprints; the result is sorted by hash, then by document. */
static Fingerprints shuffle_fingerprints(const Router *router) {
    Bytes received = shuffle_buffers(router);
    size_t count = received.count / sizeof(Fingerprint);
    qsort(received.items, count, sizeof(Fingerprint), compare_fingerprints);
    return (Fingerprints){(Fingerprint *)received.items, count, count};
}

/* Sums each document's `parts` at its owner, and queues each non-empty sum for the rank that its hash picks.
 */
static void route_by_hash(const Router *router, const Fingerprints *parts) {
    EACH (part, parts)
        bytes_append(get_owner_buffer(router, part->document), part, sizeof *part);
    Bytes received = shuffle_buffers(router);
    size_t first = router->first_documents[router->rank],
           count = router->first_documents[router->rank + 1] - first;
    Fingerprint *sums = memory_allocate(count, sizeof *sums);
    for (size_t offset = 0; offset < received.count; offset += sizeof(Fingerprint)) {
        const Fingerprint *part = (const Fingerprint *)(received.items + offset);
        sums[part->document - first].document = part->document;
        add_hash(&sums[part->document - first], (Hash)part->high << 64 | part->low);
    }
    for (const Fingerprint *sum = sums; sum < sums + count; sum++)
        if (sum->low || sum->high)
            bytes_append(&router->send_buffers[partition_get_start((uint64_t)router->rank_count,
                                                                   sum->high >> 32, UINT64_C(1) << 32)],
                         sum, sizeof *sum);
    free(sums);
    free(received.items);
}

static size_t find_group_end(const Fingerprints *sorted, size_t start) {
    size_t end = start + 1;
    while (end < sorted->count && !compare_hashes(&sorted->items[start], &sorted->items[end]))
        end++;
    return end;
}

/* Queues for each owner its documents of a group and all later ones. Pairs are quadratic in a group's size,
 * so only the owners expand them. */
static void route_groups(const Router *router, const Fingerprints *sorted) {
    for (size_t start = 0, end; start < sorted->count; start = end) {
        end = find_group_end(sorted, start);
        const Bytes *previous = nullptr;
        for (size_t index = start; index + 1 < end; index++) {
            Bytes *buffer = get_owner_buffer(router, sorted->items[index].document);
            if (buffer != previous)
                bytes_append(buffer, &sorted->items[index], (end - index) * sizeof(Fingerprint));
            previous = buffer;
        }
    }
}

static void expand_groups(const Router *router, const Fingerprints *sorted, SortItems *pairs) {
    const Fingerprint *items = sorted->items;
    for (size_t start = 0, end; start < sorted->count; start = end) {
        end = find_group_end(sorted, start);
        for (size_t first = start;
             first < end && items[first].document < router->first_documents[router->rank + 1]; first++)
            for (size_t second = first + 1; second < end; second++)
                PUSH(pairs, pair_encode_item(items[first].document, items[second].document, 1));
    }
}

/* Collective. Only the pairs whose first document another rank owns are sent. */
static void move_pairs_to_owners(const Router *router, SortItems *pairs) {
    size_t kept_count = 0;
    EACH (item, pairs) {
        Bytes *buffer = get_owner_buffer(router, pair_decode_item(*item).first);
        if (buffer == &router->send_buffers[router->rank])
            pairs->items[kept_count++] = *item;
        else
            bytes_append(buffer, item, sizeof *item);
    }
    pairs->count = kept_count;
    Bytes received = shuffle_buffers(router);
    for (size_t offset = 0; offset < received.count; offset += sizeof(SortItem))
        PUSH(pairs, *(const SortItem *)(received.items + offset));
    free(received.items);
}

/* The sort is stable, so of two items for one pair the one that was added later stays. */
static void sort_unique_pairs(SortItems *pairs) {
    sort_item_vector(pairs);
    size_t kept_count = 0;
    for (size_t index = 0; index < pairs->count; index++)
        if (index + 1 == pairs->count || pairs->items[index].key != pairs->items[index + 1].key)
            pairs->items[kept_count++] = pairs->items[index];
    pairs->count = kept_count;
}

void duplicates_merge_pairs(MPI_Comm comm, const size_t *first_documents, const Fingerprints *fingerprints,
                            SortItems *pairs) {
    Router router = {comm, exchange_get_rank(comm), exchange_get_size(comm), first_documents,
                     memory_allocate((size_t)exchange_get_size(comm), sizeof(Bytes))};
    move_pairs_to_owners(&router, pairs);
    route_by_hash(&router, fingerprints);
    Fingerprints by_hash = shuffle_fingerprints(&router);
    route_groups(&router, &by_hash);
    free(by_hash.items);
    Fingerprints groups = shuffle_fingerprints(&router);
    expand_groups(&router, &groups, pairs);
    free(groups.items);
    free(router.send_buffers);
    sort_unique_pairs(pairs);
}

#endif
