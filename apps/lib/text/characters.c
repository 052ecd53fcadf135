#include "apps/lib/text/characters.h"

#include "harness/util/memory.h"

#include <string.h>
#include <utf8proc.h>

enum { SMALL_FINAL_SIGMA = 0x3c2, SMALL_SIGMA = 0x3c3, CAPITAL_I_WITH_DOT = 0x130, COMBINING_DOT = 0x307 };

#define CATEGORY(name) (1u << UTF8PROC_CATEGORY_##name)
enum {
    CASED_LETTERS = CATEGORY(LU) | CATEGORY(LL) | CATEGORY(LT),
    LETTERS = CASED_LETTERS | CATEGORY(LM) | CATEGORY(LO),
    NUMBERS = CATEGORY(ND) | CATEGORY(NL) | CATEGORY(NO),
    SPACES = CATEGORY(ZS) | CATEGORY(ZL) | CATEGORY(ZP) | CATEGORY(CC),
    PUNCTUATION = CATEGORY(PC) | CATEGORY(PD) | CATEGORY(PS) | CATEGORY(PE) | CATEGORY(PI) | CATEGORY(PF) |
                  CATEGORY(PO),
    SYMBOLS = CATEGORY(SM) | CATEGORY(SC) | CATEGORY(SK) | CATEGORY(SO),
    IGNORED_BY_CASE = CATEGORY(MN) | CATEGORY(ME) | CATEGORY(CF) | CATEGORY(LM) | CATEGORY(SK),
};

/* Masks of Unicode categories. Characters in neither mask are kept, as is `also_kept`. */
static const struct {
    unsigned splits, removes;
    int32_t also_kept;
} rules[] = {
    [TOKENS_WORDS] = {SPACES, PUNCTUATION | SYMBOLS | CATEGORY(CF), -1},
    [TOKENS_SKLEARN] = {~(unsigned)(LETTERS | NUMBERS), 0, '_'},
};

static bool has_category(int32_t code, unsigned categories) {
    return categories >> utf8proc_category(code) & 1;
}

size_t character_decode(const char *text, size_t left, int32_t *code) {
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, left < 4 ? (int)left : 4, code);
    return size > 0 ? (size_t)size : 0;
}

/* Applies the rule to a character that is already in lower case. */
static size_t write_folded_character(TokenRule rule, int32_t code, uint8_t *out) {
    if (code != rules[rule].also_kept && has_category(code, rules[rule].splits)) {
        *out = FOLD_GAP;
        return 1;
    }
    return has_category(code, rules[rule].removes) ? 0 : (size_t)utf8proc_encode_char(code, out);
}

Fold fold_character(TokenRule rule, int32_t code) {
    uint8_t bytes[2 * sizeof(Fold)];
    memset(bytes, FOLD_NOTHING, sizeof bytes);
    size_t size = write_folded_character(rule, utf8proc_tolower(code), bytes);
    if (code == CAPITAL_I_WITH_DOT) /* the one character whose lower case is two */
        write_folded_character(rule, COMBINING_DOT, bytes + size);
    Fold fold;
    memcpy(&fold, bytes, sizeof fold);
    return fold;
}

/* Unicode's Case_Ignorable: some categories, and the marks that may stand inside a word. */
static bool is_ignored_by_case(int32_t code) {
    static const int32_t inside_words[] = {'\'',   '.',    ':',    0xb7,   0x387,  0x55f,
                                           0x5f4,  0x2018, 0x2019, 0x2024, 0x2027, 0xfe13,
                                           0xfe52, 0xfe55, 0xff07, 0xff0e, 0xff1a};
    for (size_t i = 0; i < COUNT_OF(inside_words) && inside_words[i] <= code; i++)
        if (inside_words[i] == code)
            return true;
    return has_category(code, IGNORED_BY_CASE);
}

/* Unicode's Cased, among the characters that case does not ignore. */
static bool is_cased(int32_t code) {
    static const int32_t others[][2] = {{0xaa, 0xaa},      {0xba, 0xba},       {0x2160, 0x217f},
                                        {0x24b6, 0x24e9},  {0x1f130, 0x1f149}, {0x1f150, 0x1f169},
                                        {0x1f170, 0x1f189}};
    for (size_t i = 0; i < COUNT_OF(others) && others[i][0] <= code; i++)
        if (code <= others[i][1])
            return true;
    return has_category(code, CASED_LETTERS);
}

static bool has_preceding_cased_character(const char *text, size_t at) {
    for (int32_t code; at;) {
        size_t end = at;
        do
            at--;
        while (at && (text[at] & 0xc0) == 0x80);
        if (!character_decode(text + at, end - at, &code))
            break;
        if (!is_ignored_by_case(code))
            return is_cased(code);
    }
    return false;
}

static bool has_following_cased_character(const char *text, size_t at, size_t size) {
    int32_t code;
    for (size_t step; at < size && (step = character_decode(text + at, size - at, &code)); at += step)
        if (!is_ignored_by_case(code))
            return is_cased(code);
    return false;
}

Fold fold_sigma(const char *text, size_t at, size_t size) {
    bool final =
        has_preceding_cased_character(text, at) && !has_following_cased_character(text, at + 2, size);
    return fold_character(TOKENS_WORDS, final ? SMALL_FINAL_SIGMA : SMALL_SIGMA);
}

bool character_is_split_point(TokenRule rule, int32_t code) {
    return code != rules[rule].also_kept && has_category(code, rules[rule].splits) &&
           !is_ignored_by_case(code) && !is_cased(code);
}
