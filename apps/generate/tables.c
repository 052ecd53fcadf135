/* CSV tables, each written row by row until it has its size. */
#include "apps/generate/preset.h"
#include "apps/generate/prose.h"
#include "apps/generate/sink.h"

#include <stdio.h>
#include <string.h>

enum { WIDE_COLUMNS = 64, FACTORS = 4 };

typedef struct {
    Prose prose;
    Random random;
    int64_t id;
    int64_t loadings[WIDE_COLUMNS][FACTORS];
} Table;

static bool draw_bernoulli_sample(Table *table, uint64_t denominator) {
    return random_generate_below(&table->random, denominator) == 0;
}

/* Approximately normal, with mean 0 and a standard deviation of about 37,800. */
static int64_t draw_normal_value(Table *table) {
    uint64_t bits = random_generate(&table->random);
    return (int64_t)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48)) - 131070;
}

static char *write_skewed_stem(Table *table, char *out) {
    const Lexicon *lexicon = table->prose.lexicon;
    return lexicon_write_stem(lexicon, lexicon_sample_rank(lexicon, random_generate(&table->random)), out);
}

/* A quoted field that holds commas and, now and then, doubled quotes. */
static char *write_sentence(Table *table, uint64_t words, char *out) {
    *out++ = '"';
    for (uint64_t i = 0; i < words; i++) {
        const char *quote = draw_bernoulli_sample(table, 64) ? "\"\"" : "";
        char *word = stpcpy(out, quote);
        out = stpcpy(prose_write_word(&table->prose, word), quote);
        if (i == 0)
            capitalize_letter(word);
        if (i + 1 < words)
            out = stpcpy(out, prose_is_at_clause_end(&table->prose) && draw_bernoulli_sample(table, 4) ? ", "
                                                                                                       : " ");
    }
    *out++ = '"';
    return out;
}

static char *write_long_row(Table *table, char *out) {
    out = stpcpy(write_decimal(out, table->id, 0), ",");
    if (!draw_bernoulli_sample(table, 100))
        out = write_skewed_stem(table, out);
    *out++ = ',';
    if (!draw_bernoulli_sample(table, 20))
        out = write_sentence(table, 1 + random_generate_below(&table->random, 6), out);
    int64_t count =
        1 + (int64_t)random_generate_below(&table->random, 1 + random_generate_below(&table->random, 100));
    out = stpcpy(write_decimal(stpcpy(out, ","), count, 0), ",");
    if (!draw_bernoulli_sample(table, 50))
        out = write_decimal(out, 14000 + 150 * count + draw_normal_value(table) / 10, 2);
    *out++ = ',';
    return draw_bernoulli_sample(table, 25)
               ? out
               : write_decimal(out, draw_normal_value(table) / 4 - 100 * count, 4);
}

/* Each column is its own mixture of a few hidden factors, plus noise. */
static char *write_wide_row(Table *table, char *out) {
    int64_t factors[FACTORS];
    for (size_t f = 0; f < FACTORS; f++)
        factors[f] = draw_normal_value(table);
    for (size_t column = 0; column < WIDE_COLUMNS; column++) {
        int64_t value = 64 * draw_normal_value(table);
        for (size_t f = 0; f < FACTORS; f++)
            value += table->loadings[column][f] * factors[f];
        out = write_decimal(out, value / 256, 3);
        *out++ = ',';
    }
    return out - 1;
}

static char *write_title(Table *table, uint64_t words, char *out) {
    for (uint64_t i = 0; i < words; i++) {
        char *word = i ? stpcpy(out, " ") : out;
        out = write_skewed_stem(table, word);
        char *capitals_end = draw_bernoulli_sample(table, 12) ? out : word + 1;
        for (char *letter = word; letter < capitals_end; letter++)
            capitalize_letter(letter);
    }
    return out;
}

static char *write_text_row(Table *table, char *out) {
    out = stpcpy(write_decimal(out, table->id, 0), ",");
    out = stpcpy(write_title(table, 1 + random_generate_below(&table->random, 4), out), ",");
    out = stpcpy(write_title(table, 2, out), ",");
    return write_sentence(table, 4 + random_generate_below(&table->random, 20), out);
}

static Status write_table(const GenerationRequest *request, const char *header,
                          char *(*write_row)(Table *, char *)) {
    Table table = {.random = {request->seed}};
    table.prose = prose_create(request->lexicon, random_generate(&table.random));
    for (size_t column = 0; column < WIDE_COLUMNS; column++)
        for (size_t f = 0; f < FACTORS; f++)
            table.loadings[column][f] = (int64_t)random_generate_below(&table.random, 201) - 100;
    Sink sink;
    TRY(sink_open(request->directory, request->preset->file, &sink));
    sink.at = stpcpy(stpcpy(sink.at, header), "\n");
    do {
        table.id++;
        sink.at = stpcpy(write_row(&table, sink.at), "\n");
    } while (sink_flush_if_full(&sink) && sink_get_size(&sink) < request->bytes);
    return sink_close(&sink);
}

Status generate_long_table(const GenerationRequest *request) {
    return write_table(request, "id,key,note,count,price,score", write_long_row);
}

Status generate_wide_table(const GenerationRequest *request) {
    char header[WIDE_COLUMNS * sizeof ",c00"], *end = header;
    for (int column = 0; column < WIDE_COLUMNS; column++)
        end += sprintf(end, ",c%02d", column);
    return write_table(request, header + 1, write_wide_row);
}

Status generate_text_table(const GenerationRequest *request) {
    return write_table(request, "id,title,author,body", write_text_row);
}
