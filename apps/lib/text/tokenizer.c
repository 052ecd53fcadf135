#include "apps/lib/text/tokenizer.h"

#include "apps/lib/text/folding.h"
#include "harness/util/huge_pages.h"

#include <string.h>

static bool is_identity_fold(Fold fold, int32_t code) {
    int32_t folded;
    return character_decode((const char *)&fold, sizeof fold, &folded) && folded == code;
}

/* Caches the folds of the aligned block of 64 characters that contains `code`. */
static void cache_fold_block(Tokenizer *tokenizer, int32_t code) {
    int32_t first = code & ~63;
    uint64_t plain = 0;
    for (int32_t next = first; next < first + 64; next++) {
        tokenizer->folds[next] = next == CAPITAL_SIGMA ? 0 : fold_character(tokenizer->rule, next);
        plain |= (uint64_t)is_identity_fold(tokenizer->folds[next], next) << (next - first);
    }
    if (first < 0x800)
        memcpy(tokenizer->plain_pairs + first / 8, &plain, sizeof plain);
    else if (plain == UINT64_MAX)
        tokenizer->plain_triples[first / 64 / 8] |= 1 << first / 64 % 8;
}

size_t fold_uncached_character(Tokenizer *tokenizer, const Folding *folding, size_t at, Fold *fold) {
    int32_t code;
    size_t size = character_decode(folding->text + at, folding->size - at, &code);
    if (!size)
        return 0;
    if (code == CAPITAL_SIGMA) {
        *fold = fold_sigma(folding->text, at, folding->size);
        return size;
    }
    if (code < BASIC_PLANE && !tokenizer->folds[code])
        cache_fold_block(tokenizer, code);
    *fold = fold_character(tokenizer->rule, code);
    return size;
}

/* Folds one character or more: up to `end`, and on while they are not ASCII. False at a bad byte. */
static bool fold_characters(Tokenizer *tokenizer, Folding *folding, size_t end) {
    const uint8_t *text = (const uint8_t *)folding->text;
    size_t at = folding->at, step = 1;
    char *out = folding->out;
    for (; step && at < folding->size && (at < end || text[at] >= 0x80); at += step) {
        if (text[at] < 0x80) {
            uint8_t folded = tokenizer->ascii[text[at]];
            *out = (char)folded;
            out += folded != FOLD_NOTHING;
            step = 1;
        } else {
            Fold fold = 0;
            step = fold_non_ascii_character(tokenizer, folding, at, &fold);
            memcpy(out, &fold, sizeof fold);
            out += fold_get_size(fold);
        }
    }
    folding->at = at;
    folding->out = out;
    return step;
}

/* Returns the offset up to which the portable code continues. Backs off exponentially while the vector
 * code makes little progress, as AVX2's does in text that is mostly not ASCII. */
static size_t fold_with_vectors(Tokenizer *tokenizer, Folding *folding, size_t *backoff) {
    enum { MIN_VECTOR_PROGRESS = 8 };
    size_t start = folding->at;
    tokenizer->fold_vectors(tokenizer, folding);
    *backoff = folding->at - start >= MIN_VECTOR_PROGRESS ? 1 : 2 * *backoff;
    return folding->at + *backoff;
}

static uint32_t *find_edges_portably(const char *folded, size_t size, uint32_t *edges) {
    const uint64_t low = 0x7f7f7f7f7f7f7f7f, gather_high_bits = 0x0002040810204081;
    uint64_t carry = 0;
    for (size_t at = 0; at < size; at += 64) {
        uint64_t inside = 0;
        for (size_t i = 0; i < 64; i += 8) {
            uint64_t word;
            memcpy(&word, folded + at + i, sizeof word);
            inside |= ((((word & low) + low) | word) & ~low) * gather_high_bits >> 56 << i;
        }
        edges = write_token_edges(edges, find_edge_bits(inside, &carry), at);
    }
    return edges;
}

static size_t drop_single_characters(const char *folded, Token *tokens, size_t count) {
    static const uint8_t size_by_lead[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Token token = tokens[kept] = tokens[i];
        kept += token.end - token.start > size_by_lead[(uint8_t)folded[token.start] >> 4];
    }
    return kept;
}

size_t tokenizer_split_text(Tokenizer *tokenizer, const char *text, size_t size, Tokens *tokens) {
    /* No character grows by more than half. */
    RESERVE_PAGES(&tokenizer->folded, size + size / 2 + FOLD_PADDING);
    char *folded = tokenizer->folded.items;
    *tokens = (Tokens){.text = folded};
    Folding folding = {text, 0, size, folded};
    for (size_t backoff = 1; folding.at < size;) {
        size_t end = tokenizer->fold_vectors ? fold_with_vectors(tokenizer, &folding, &backoff) : size;
        if (!fold_characters(tokenizer, &folding, end))
            return folding.at;
    }
    memset(folding.out, FOLD_GAP, FOLD_PADDING);
    size_t folded_size = (size_t)(folding.out - folded);
    RESERVE_PAGES(&tokenizer->edges, folded_size + FOLD_PADDING);
    uint32_t *edges = tokenizer->edges.items;
    tokens->items = (const Token *)edges;
    tokens->count = (size_t)(tokenizer->find_edges(folded, folded_size + 1, edges) - edges) / 2;
    if (tokenizer->rule == TOKENS_SKLEARN)
        tokens->count = drop_single_characters(folded, (Token *)edges, tokens->count);
    return size;
}

/* Skips whole blocks in which no cut can start. */
static size_t skip_blocks_without_split_point(const Tokenizer *tokenizer, const uint8_t *text, size_t at,
                                              size_t size) {
    enum { BLOCK = 16 };
    for (; at + BLOCK <= size; at += BLOCK) {
        bool any = false;
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK; i++)
            any |= tokenizer->may_start_cut[text[at + i]];
        if (any)
            break;
    }
    return at;
}

size_t tokenizer_find_split_point(const Tokenizer *tokenizer, const char *text, size_t size) {
    enum { SKIP_INTERVAL = 64 };
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t at = 0; at < size; at++) {
        if (at % SKIP_INTERVAL == SKIP_INTERVAL - 1) {
            at = skip_blocks_without_split_point(tokenizer, bytes, at, size);
            if (at == size)
                break;
        }
        int32_t code;
        if (tokenizer->may_start_cut[bytes[at]] &&
            (bytes[at] < 0x80 || (character_decode(text + at, size - at, &code) &&
                                  character_is_split_point(tokenizer->rule, code))))
            return at;
    }
    return size;
}

Tokenizer *tokenizer_create(TokenRule rule, SimdLevel level) {
    Tokenizer *tokenizer = memory_allocate(1, sizeof *tokenizer);
    tokenizer->rule = rule;
    tokenizer->folds = memory_allocate(BASIC_PLANE, sizeof *tokenizer->folds);
    for (int32_t code = 0; code < 0x80; code++) {
        tokenizer->ascii[code] = (uint8_t)fold_character(rule, code);
        tokenizer->may_start_cut[code] = character_is_split_point(rule, code);
    }
    memset(tokenizer->may_start_cut + 0xc0, true, 0x40);
    tokenizer->find_edges = find_edges_portably;
    tokenizer_select_simd(tokenizer, level);
    return tokenizer;
}

void tokenizer_free(Tokenizer *tokenizer) {
    if (!tokenizer)
        return;
    free(tokenizer->folds);
    free(tokenizer->folded.items);
    free(tokenizer->edges.items);
    free(tokenizer);
}
