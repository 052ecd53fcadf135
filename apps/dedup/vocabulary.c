#include "apps/dedup/vocabulary.h"

#include "apps/dedup/top.h"
#include "apps/lib/collectives/aggregators.h"
#include "apps/lib/hashing/global_counts.h"

#if HAVE_STEMMER

/* With one worker every term is with its owner already, and the result is `tables` itself. */
static const TermTable *merge_at_owners(const WorkerGroup *group, const uint32_t *aggregators,
                                        const TermTable *tables) {
    if (group->workers == 1)
        return tables;
    TermTable *owned = memory_allocate((size_t)group->threads, sizeof *owned);
    counts_merge_into(group, tables, aggregators, owned);
    return owned;
}

/* Returns the id of each word's stem. Words that do not count share the empty stem, whose count stays 0. */
static uint32_t *stem_words(const DedupJob *job, const TermTable *words, TermTable *result) {
    uint32_t *stem_ids = huge_pages_allocate(words->count, sizeof *stem_ids);
    Stemmer stemmer = stemmer_create(&job->stopwords);
    TermTable stems = {};
    terms_reserve(&stems, words->count);
    Bytes packed = {};
    for (size_t done = 0; done < words->count; packed.count = 0) {
        for (size_t i = done; i < done + TERM_BATCH && i < words->count; i++) {
            const Term *word = &words->items[i];
            ByteView stem = stemmer_stem_word(&stemmer, term_get_bytes(word), term_get_size(word));
            key_count_append(&packed, stem.data, stem.size, stem.size ? word->count : 0);
        }
        done += terms_add_packed(&stems, (ByteView){packed.items, packed.count}, stem_ids + done);
    }
    free(packed.items);
    stemmer_free(&stemmer);
    *result = stems;
    return stem_ids;
}

static Bytes pack_top_words(const TermTable *top, const TermTable *words, const TermTable *stems,
                            const uint32_t *stem_ids) {
    uint32_t *columns = memory_allocate(stems->count, sizeof *columns);
    for (size_t column = 0; column < top->count; column++) {
        uint32_t id =
            terms_find(stems, term_get_bytes(&top->items[column]), term_get_size(&top->items[column]));
        if (id != TERM_ABSENT)
            columns[id] = (uint32_t)column + 1;
    }
    Bytes packed = {};
    for (size_t id = 0; id < words->count; id++)
        if (columns[stem_ids[id]])
            key_count_append(&packed, term_get_bytes(&words->items[id]), term_get_size(&words->items[id]),
                             columns[stem_ids[id]]);
    free(columns);
    return packed;
}

/* The parts are small, so an allgather is cheaper than a reply to each sender. */
static Vocabulary gather_vocabulary(const WorkerGroup *group, Bytes *parts, size_t columns) {
    for (int thread = 1; thread < group->threads; thread++) {
        bytes_append(&parts[0], parts[thread].items, parts[thread].count);
        free(parts[thread].items);
    }
    ReceiveBuffer words = exchange_gather_all(group->comm, (ByteView){parts[0].items, parts[0].count});
    free(parts[0].items);
    return (Vocabulary){columns, words, words.starts[exchange_get_size(group->comm)]};
}

Vocabulary vocabulary_select_columns(const DedupJob *job, const TermTable *words) {
    const WorkerGroup *group = &job->text.group;
    size_t threads = (size_t)group->threads;
    meter_phase("shuffle");
    uint32_t *aggregators = aggregators_find(group);
    const TermTable *owned_words = merge_at_owners(group, aggregators, words);
    meter_phase("stem");
    TermTable *stems = memory_allocate(threads, sizeof *stems);
    uint32_t **stem_ids = memory_allocate(threads, sizeof(uint32_t *));
    EACH_THREAD(thread, group) {
        stem_ids[thread] = stem_words(job, &owned_words[thread], &stems[thread]);
    }
    meter_phase("shuffle");
    const TermTable *owned_stems = merge_at_owners(group, aggregators, stems);
    free(aggregators);

    meter_phase("top");
    TermTable top = top_select_terms(group, owned_stems, job->top);
    Bytes *parts = memory_allocate(threads, sizeof *parts);
    EACH_THREAD(thread, group) {
        parts[thread] = pack_top_words(&top, &owned_words[thread], &stems[thread], stem_ids[thread]);
        free(stem_ids[thread]);
    }
    Vocabulary vocabulary = gather_vocabulary(group, parts, top.count);
    if (group->workers > 1) {
        terms_free_array((TermTable *)owned_words, threads);
        terms_free_array((TermTable *)owned_stems, threads);
    }
    terms_free_array(stems, threads);
    terms_free(&top);
    free(stem_ids);
    free(parts);
    return vocabulary;
}

uint32_t *vocabulary_map_to_columns(const Vocabulary *vocabulary, const TermTable *words) {
    uint32_t *columns = memory_allocate(words->count, sizeof *columns);
    terms_look_up_packed(words, (ByteView){vocabulary->words.data, vocabulary->bytes}, columns);
    return columns;
}

#endif
