#include "apps/generate/lexicon.h"

#include "harness/util/text.h"

#include <string.h>

enum {
    CHOICES = 1024,   /* a weighted choice is a look-up in this many slots */
    QUANTILES = 2048, /* of the ranks under Zipf's law */
    HEAD_OFFSET = 24, /* Mandelbrot's offset: the function words stand above the content words */
    STORED_STEMS = 1 << 14,
    INFLECTIONS = 16,
};

struct Lexicon {
    Word stems[STORED_STEMS];
    Word function_words[ROLE_COUNT][64];
    uint8_t function_choices[ROLE_COUNT][CHOICES];
    uint8_t role_choices[ROLE_COUNT][CHOICES];
    Word endings[4][INFLECTIONS];
    uint64_t quantiles[QUANTILES + 1]; /* with 16 fraction bits */
};

/* Most frequent first. */
static const char *const FUNCTION_WORDS[ROLE_COUNT] = {
    [ROLE_DETERMINER] = "the a his her this their my an its all some no your our any these those other such",
    [ROLE_PREPOSITION] = "of to in with for on at by from into about over after upon through before under "
                         "between against without",
    [ROLE_PRONOUN] = "I it he you she they we him there them me who what one us",
    [ROLE_AUXILIARY] = "was is had be have were are would will said been could has do can did may should "
                       "must don't didn’t does",
    [ROLE_CONJUNCTION] = "and that as but or which if when than because while where how nor though until",
    [ROLE_ADVERB] = "not so out up more then very now only also never again here still just even too",
};

/* Percent; a row for each role, and in it the role of the next word. */
static const unsigned NEXT_ROLE[ROLE_COUNT][ROLE_COUNT] = {
    [ROLE_CONTENT] = {33, 8, 25, 7, 8, 15, 4},    [ROLE_DETERMINER] = {100},
    [ROLE_PREPOSITION] = {38, 54, 0, 8},          [ROLE_PRONOUN] = {34, 2, 5, 0, 54, 2, 3},
    [ROLE_AUXILIARY] = {48, 17, 10, 3, 0, 2, 20}, [ROLE_CONJUNCTION] = {36, 25, 5, 24, 6, 0, 4},
    [ROLE_ADVERB] = {58, 12, 18, 3, 4, 5},
};

/* Rank modulo 4 gives the kind: noun, verb, noun, adjective. */
static const char *const COMMON_STEMS =
    "time look day great hand turn way light year call thing kind eye seem house quick word ask friend high "
    "place want night clear head work room dark world open door short face live part bright name move side "
    "strong mother walk father cold king answer point deep voice follow heart warm road help book soft "
    "water appear river plain state remain question calm town change letter rich window start hour fair "
    "school play number sweet morning watch market bold garden learn street sharp horse talk table slow "
    "nation report picture quiet ship return island fresh";

static const char *const ENDINGS[4][INFLECTIONS] = {
    {"s", "s", "s", "s", "'s"},
    {"ed", "ed", "ed", "ed", "ed", "ing", "ing", "ing", "s", "er"},
    {"s", "s", "s", "’s"},
    {"ly", "ly", "ly", "er", "est", "ness"},
};

static void append_text(Word *word, const char *text) {
    for (; *text; text++)
        word->text[word->length++] = *text;
}

static void fill_choices(uint8_t choices[CHOICES], const unsigned *weights, size_t count) {
    size_t total = 0, so_far = 0, slot = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    for (size_t i = 0; i < count; i++)
        for (so_far += weights[i]; slot * total < so_far * CHOICES; slot++)
            choices[slot] = (uint8_t)i;
}

#define PICK(random, list) (list)[random_generate_below(random, COUNT_OF(list))]

static Word generate_foreign_word(Random *random) {
    static const char *const scripts[][12] = {
        {"κα", "λο", "γε", "μη", "τρι", "δο", "νυ", "φι", "ρα", "πό", "θε", "ξω"},
        {"ра", "бо", "ст", "ни", "ко", "ме", "жи", "да", "лю", "по", "ве", "чь"},
        {"山", "川", "日", "本", "語", "文", "学", "の", "は", "カ", "中", "国"},
    };
    const char *const *syllables = PICK(random, scripts);
    Word word = {};
    for (uint64_t left = 2 + random_generate_below(random, 3); left; left--)
        append_text(&word, syllables[random_generate_below(random, COUNT_OF(*scripts))]);
    return word;
}

/* Rarer words are longer, and more often names or loans. The longest is 26 bytes. */
static Word generate_word(uint64_t rank) {
    static const char *const onsets[] = {"b",  "c",  "d",  "f",  "g",  "h",  "l",  "m",  "n", "p", "r",
                                         "s",  "t",  "v",  "w",  "s",  "t",  "r",  "m",  "l", "c", "k",
                                         "br", "ch", "cl", "gr", "pr", "sh", "st", "tr", "j", "qu"};
    static const char *const vowels[] = {"a", "e", "i", "o", "u", "a", "e", "i", "o", "e", "ea", "ou"};
    static const char *const accents[] = {"é", "è", "ü", "ö", "å", "í", "ø", "ã"};
    static const char *const codas[] = {"n",  "t",  "r",  "l",  "d",  "m",  "p",  "nd", "nt", "st",
                                        "ck", "ll", "rt", "ce", "te", "ve", "re", "ne", "x",  "g"};
    static const char *const suffixes[] = {"ation", "ment", "ize", "al", "ist", "ate", "ive", "ent"};
    Random random = {rank * 0x2545f4914f6cdd1d};
    bool rare = rank > 2000;
    if (rare && random_generate_below(&random, 250) == 0)
        return generate_foreign_word(&random);
    bool accented = random_generate_below(&random, rare ? 40 : 250) == 0;
    uint64_t syllables = 1 + (rank > 30000) + (random_generate_below(&random, rank + 1) > 400);
    Word word = {};
    for (uint64_t i = 0; i < syllables; i++) {
        if (i > 0 || random_generate_below(&random, 6))
            append_text(&word, PICK(&random, onsets));
        append_text(&word, accented && i == 0 ? PICK(&random, accents) : PICK(&random, vowels));
    }
    append_text(&word, PICK(&random, codas));
    if (random_generate_below(&random, 6) == 0) {
        word.length -= word.length && word.text[word.length - 1] == 'e';
        append_text(&word, PICK(&random, suffixes));
    }
    if (rank % 2 == 0 && random_generate_below(&random, rare ? 3 : 8) == 0 && word.text[0] >= 'a' &&
        word.text[0] <= 'z')
        word.text[0] -= 'a' - 'A';
    return word;
}

/* Returns how many there were. */
static size_t parse_words(const char *list, Word *words) {
    Strings texts = strings_split(list, " ");
    size_t count = texts.count;
    for (size_t i = 0; i < count; i++)
        append_text(&words[i], texts.items[i]);
    strings_free(&texts);
    return count;
}

Lexicon *lexicon_create(void) {
    Lexicon *lexicon = memory_allocate(1, sizeof *lexicon);
    for (size_t rank = parse_words(COMMON_STEMS, lexicon->stems); rank < STORED_STEMS; rank++)
        lexicon->stems[rank] = generate_word(rank);
    for (Role role = 0; role < ROLE_COUNT; role++) {
        fill_choices(lexicon->role_choices[role], NEXT_ROLE[role], ROLE_COUNT);
        unsigned weights[COUNT_OF(*lexicon->function_words)];
        size_t count = parse_words(FUNCTION_WORDS[role], lexicon->function_words[role]);
        /* "the" and "and" stand far above the rest of their roles. */
        unsigned offset = role == ROLE_DETERMINER ? 1 : role == ROLE_CONJUNCTION ? 2 : 6;
        for (unsigned i = 0; i < count; i++)
            weights[i] = 100000 / (4 * i + offset);
        fill_choices(lexicon->function_choices[role], weights, count);
    }
    for (size_t kind = 0; kind < COUNT_OF(ENDINGS); kind++)
        for (size_t i = 0; i < INFLECTIONS && ENDINGS[kind][i]; i++)
            append_text(&lexicon->endings[kind][i], ENDINGS[kind][i]);
    /* Under Zipf's law, equal shares of the text range ranks that grow by a constant factor. */
    lexicon->quantiles[0] = (uint64_t)HEAD_OFFSET << 16;
    for (size_t i = 0; i < QUANTILES; i++)
        lexicon->quantiles[i + 1] = lexicon->quantiles[i] + lexicon->quantiles[i] / 350;
    return lexicon;
}

uint64_t lexicon_sample_rank(const Lexicon *lexicon, uint64_t bits) {
    /* With this many slots for the tail, the frequencies meet where its 1/rank² takes over. */
    enum { TAIL = 350 };
    uint64_t slot = (bits >> 32) * (QUANTILES + TAIL) >> 32, within = bits & 0xffffffff, scaled;
    const uint64_t *quantiles = lexicon->quantiles;
    if (slot < QUANTILES)
        scaled = quantiles[slot] + ((quantiles[slot + 1] - quantiles[slot]) * within >> 32);
    else
        scaled = (quantiles[QUANTILES] << 32) / (within + 1);
    return (scaled >> 16) - HEAD_OFFSET;
}

Role lexicon_sample_next_role(const Lexicon *lexicon, Role role, uint64_t bits) {
    return lexicon->role_choices[role][bits % CHOICES];
}

const Word *lexicon_sample_function_word(const Lexicon *lexicon, Role role, uint64_t bits) {
    return &lexicon->function_words[role][lexicon->function_choices[role][bits % CHOICES]];
}

char *lexicon_write_stem(const Lexicon *lexicon, uint64_t rank, char *out) {
    Word stem = rank < STORED_STEMS ? lexicon->stems[rank] : generate_word(rank);
    memcpy(out, &stem, sizeof stem);
    return out + stem.length;
}

char *lexicon_write_inflected(const Lexicon *lexicon, uint64_t rank, uint64_t bits, char *out) {
    out = lexicon_write_stem(lexicon, rank, out);
    const Word *ending = &lexicon->endings[rank % 4][bits % INFLECTIONS];
    out -= (out[-1] == 'e') & ((ending->text[0] == 'e') | (ending->text[0] == 'i'));
    memcpy(out, ending, sizeof *ending);
    return out + ending->length;
}
