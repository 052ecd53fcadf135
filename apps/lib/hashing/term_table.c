/* Terms are stored in insertion order, so the frequent ones share cache lines. A slot holds an id plus one
 * in its low bits, and hash bits in the rest. */
#include "apps/lib/hashing/term_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MIN_SLOTS = 1024,
    CACHED_SLOTS = 1 << 20,
    BLOCK_BYTES = 64 << 10,
    MAX_BLOCK = 8 << 20,
    PREFETCH_DISTANCE = 16
};
constexpr size_t MAX_SLOTS = (size_t)1 << 32;

uint64_t term_hash_long(const char *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

static inline uint32_t get_slot_tag(const TermTable *table, uint64_t hash) {
    return (uint32_t)(hash >> 32) & ~table->slot_mask;
}

static void rebuild_slots(TermTable *table, size_t slots) {
    free(table->slots);
    table->slots = huge_pages_allocate(slots, sizeof *table->slots);
    memset(table->slots, 0, slots * sizeof *table->slots);
    uint32_t mask = table->slot_mask = (uint32_t)(slots - 1);
    uint64_t hashes[TERM_BATCH];
    for (size_t first = 0; first < table->count; first += TERM_BATCH) {
        size_t count = table->count - first < TERM_BATCH ? table->count - first : TERM_BATCH;
        for (size_t i = 0; i < count; i++) {
            hashes[i] = term_hash(&table->items[first + i]);
            __builtin_prefetch(&table->slots[hashes[i] & mask], 1);
        }
        for (size_t i = 0; i < count; i++) {
            uint32_t at = hashes[i] & mask;
            while (table->slots[at])
                at = (at + 1) & mask;
            table->slots[at] = get_slot_tag(table, hashes[i]) | (uint32_t)(first + i + 1);
        }
    }
}

/* A sparse table finds more terms in their first slot, but past the caches its size costs more than that. */
static size_t compute_capacity(size_t slots) {
    return slots <= CACHED_SLOTS ? slots / 3 : slots / 2;
}

void terms_reserve(TermTable *table, size_t count) {
    if (table->items && count <= table->capacity)
        return;
    size_t slots = table->slots ? 2 * ((size_t)table->slot_mask + 1) : MIN_SLOTS;
    while (compute_capacity(slots) < count)
        slots *= 2;
    if (slots > MAX_SLOTS)
        memory_fail_allocation(count * sizeof(Term));
    table->capacity = 0;
    table->items =
        huge_pages_grow(table->items, table->count, &table->capacity, compute_capacity(slots), sizeof(Term));
    /* An empty slot yields the candidate id 0, so items[0] must match no term while the table is empty. */
    if (!table->count)
        table->items[0] = (Term){.words = {0, 0, (uint64_t)(TERM_INLINE + 1) << 56}};
    rebuild_slots(table, slots);
}

static const char *store_bytes(TermTable *table, const char *bytes, size_t size) {
    if (size + EXCHANGE_PADDING > table->block_left) {
        size_t default_size = table->blocks.count < 7 ? BLOCK_BYTES << table->blocks.count : MAX_BLOCK;
        table->block_left = size + EXCHANGE_PADDING > default_size ? size + EXCHANGE_PADDING : default_size;
        table->block_free = huge_pages_allocate(table->block_left, 1);
        PUSH(&table->blocks, table->block_free);
    }
    char *stored = table->block_free;
    table->block_free = mempcpy(stored, bytes, size);
    table->block_left -= size;
    table->long_bytes += size;
    return stored;
}

static inline bool has_equal_words(const Term *a, const Term *b) {
    return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]));
}

static inline bool is_equal_term(const Term *a, const Term *b) {
    if (!term_is_long(a))
        return has_equal_words(a, b);
    return a->far.hash == b->far.hash && a->far.marked_size == b->far.marked_size &&
           memcmp(a->far.bytes, b->far.bytes, term_get_size(a)) == 0;
}

/* The term's slot, or the empty one where it belongs. */
static inline uint32_t *find_slot(const TermTable *table, const Term *term, uint64_t hash) {
    uint32_t mask = table->slot_mask, tag = get_slot_tag(table, hash);
    for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t slot = table->slots[at];
        if (!slot || ((slot & ~mask) == tag && is_equal_term(term, &table->items[(slot & mask) - 1])))
            return &table->slots[at];
    }
}

static uint32_t find_or_insert_term(TermTable *table, const Term *term, uint64_t hash) {
    uint32_t *slot = find_slot(table, term, hash), found = *slot;
    if (found) {
        /* The term moves to the front, where its next use finds it at once. */
        uint32_t *home = &table->slots[hash & table->slot_mask];
        *slot = *home;
        *home = found;
        return (found & table->slot_mask) - 1;
    }
    Term *stored = &table->items[table->count++];
    *stored = *term;
    stored->count = 0;
    if (term_is_long(term))
        stored->far.bytes = store_bytes(table, term->far.bytes, term_get_size(term));
    *slot = get_slot_tag(table, hash) | (uint32_t)table->count;
    return (uint32_t)table->count - 1;
}

/* Computes each term's hash, and the id in its home slot. Each pass prefetches what the next one reads. */
static inline void guess_ids(const TermTable *table, const Term *terms, size_t count, uint64_t *hashes,
                             uint32_t *ids) {
    const uint32_t *slots = table->slots, mask = table->slot_mask;
    const Term *items = table->items;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = term_hash(&terms[i]);
        __builtin_prefetch(&slots[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t guess = slots[hashes[i] & mask] & mask;
        ids[i] = guess - (guess != 0);
        __builtin_prefetch(&items[ids[i]], 1);
    }
}

/* Only the last pass branches on the data, and only for the terms that were not in their first slot. */
static void add_one_batch(TermTable *table, const Term *terms, size_t count, uint32_t *ids) {
    terms_reserve(table, table->count + count);
    Term *items = table->items;
    uint64_t hashes[TERM_BATCH];
    guess_ids(table, terms, count, hashes, ids);
    uint32_t missed[TERM_BATCH], misses = 0;
    for (size_t i = 0; i < count; i++) {
        bool hit = has_equal_words(&terms[i], &items[ids[i]]);
        items[ids[i]].count += terms[i].count & -(uint64_t)hit;
        missed[misses] = (uint32_t)i;
        misses += !hit;
    }
    for (uint32_t *i = missed; i < missed + misses; i++) {
        ids[*i] = find_or_insert_term(table, &terms[*i], hashes[*i]);
        items[ids[*i]].count += terms[*i].count;
    }
}

void terms_add_batch(TermTable *table, const Term *terms, size_t count, uint32_t *ids) {
    uint32_t discarded_ids[TERM_BATCH];
    for (size_t done = 0; done < count; done += TERM_BATCH)
        add_one_batch(table, terms + done, count - done < TERM_BATCH ? count - done : TERM_BATCH,
                      ids ? ids + done : discarded_ids);
}

/* Consumes up to TERM_BATCH key counts from the start of `packed`. */
static size_t unpack_batch(ByteView *packed, Term *batch) {
    const char *at = packed->data, *end = at + packed->size;
    size_t count = 0;
    for (; count < TERM_BATCH && at < end; count++) {
        KeyCount key_count = key_count_read(&at);
        term_init_view(&batch[count], key_count.key, key_count.size, key_count.count);
    }
    *packed = (ByteView){at, (size_t)(end - at)};
    return count;
}

size_t terms_add_packed(TermTable *table, ByteView packed, uint32_t *ids) {
    Term batch[TERM_BATCH];
    size_t done = 0;
    for (size_t count; packed.size; done += count) {
        count = unpack_batch(&packed, batch);
        terms_add_batch(table, batch, count, ids ? ids + done : nullptr);
    }
    return done;
}

void terms_look_up_packed(const TermTable *table, ByteView packed, uint32_t *values) {
    Term batch[TERM_BATCH];
    uint64_t hashes[TERM_BATCH];
    uint32_t guesses[TERM_BATCH];
    while (packed.size && table->slots) {
        size_t count = unpack_batch(&packed, batch);
        guess_ids(table, batch, count, hashes, guesses);
        for (size_t i = 0; i < count; i++) {
            uint32_t slot = *find_slot(table, &batch[i], hashes[i]);
            if (slot)
                values[(slot & table->slot_mask) - 1] = (uint32_t)batch[i].count;
        }
    }
}

static Term create_padded_view(const char *bytes, size_t size) {
    char padded[TERM_INLINE + 1] = {};
    if (size <= TERM_INLINE)
        bytes = size ? memcpy(padded, bytes, size) : padded;
    Term term;
    term_init_view(&term, bytes, size, 0);
    return term;
}

uint32_t terms_add(TermTable *table, const char *bytes, size_t size, uint64_t count) {
    Term term = create_padded_view(bytes, size);
    terms_reserve(table, table->count + 1);
    uint32_t id = find_or_insert_term(table, &term, term_hash(&term));
    table->items[id].count += count;
    return id;
}

uint32_t terms_find(const TermTable *table, const char *bytes, size_t size) {
    Term term = create_padded_view(bytes, size);
    return table->slots ? (*find_slot(table, &term, term_hash(&term)) & table->slot_mask) - 1 : TERM_ABSENT;
}

static uint64_t get_term_key_piece(const void *items, uint64_t id, size_t depth) {
    const Term *term = (const Term *)items + id;
    return sort_get_key_piece(term_get_bytes(term), term_get_size(term), depth);
}

uint32_t *terms_list_sorted_ids(const TermTable *table) {
    size_t count = table->count;
    SortItem *order = sort_indices(count, get_term_key_piece, table->items);
    uint32_t *ids = huge_pages_allocate(count + PREFETCH_DISTANCE, sizeof *ids);
    for (size_t i = 0; i < count + PREFETCH_DISTANCE; i++)
        ids[i] = i < count ? (uint32_t)order[i].value : 0;
    free(order);
    return ids;
}

void terms_sort_ids(const TermTable *table, const uint32_t *ids, size_t count, SortItem *order) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&table->items[ids[i + PREFETCH_DISTANCE < count ? i + PREFETCH_DISTANCE : i]]);
        order[i] = (SortItem){get_term_key_piece(table->items, ids[i], 0), ids[i]};
    }
    sort_long_keys(order, order + count, count, get_term_key_piece, table->items);
}

void terms_seal(TermTable *table) {
    free(table->slots);
    table->slots = nullptr;
}

uint32_t *terms_sort(TermTable *table) {
    terms_seal(table);
    uint32_t *order = terms_list_sorted_ids(table),
             *new_ids = huge_pages_allocate(table->count, sizeof *new_ids);
    Term *sorted = huge_pages_allocate(table->count, sizeof *sorted);
    for (size_t i = 0; i < table->count; i++) {
        __builtin_prefetch(&table->items[order[i + PREFETCH_DISTANCE]]);
        sorted[i] = table->items[order[i]];
        new_ids[order[i]] = (uint32_t)i;
    }
    free(order);
    free(table->items);
    table->items = sorted;
    table->capacity = table->count;
    return new_ids;
}

void terms_extend_run(const TermTable *table, ByteView prefix, KeyCountRun *run) {
    uint32_t *order = terms_list_sorted_ids(table);
    RESERVE_PAGES(&run->packed, table->count * (prefix.size + sizeof(Term)) + table->long_bytes);
    for (size_t i = 0; i < table->count; i++) {
        __builtin_prefetch(&table->items[order[i + PREFETCH_DISTANCE]]);
        term_prefetch_bytes(&table->items[order[i + PREFETCH_DISTANCE / 2]]);
        const Term *term = &table->items[order[i]];
        char *key = key_count_run_add(run, prefix.size + term_get_size(term), term->count);
        term_copy(prefix.size ? mempcpy(key, prefix.data, prefix.size) : key, term);
    }
    free(order);
}

KeyCountRun terms_pack_run(const TermTable *table) {
    KeyCountRun run = {};
    terms_extend_run(table, (ByteView){}, &run);
    return run;
}

void terms_free(TermTable *table) {
    EACH (block, &table->blocks)
        free(*block);
    free(table->blocks.items);
    free(table->items);
    free(table->slots);
    *table = (TermTable){};
}

void terms_free_array(TermTable *tables, size_t count) {
    for (size_t i = 0; i < count; i++)
        terms_free(&tables[i]);
    free(tables);
}
