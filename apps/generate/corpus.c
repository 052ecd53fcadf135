/* Directories of documents: their names and lengths, their sentences, and the planted near-duplicates. */
#include "apps/generate/preset.h"
#include "apps/generate/prose.h"
#include "apps/generate/sink.h"
#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 66,
    EDIT_INTERVAL = 400,      /* a copy replaces one word in this many */
    MIN_AVERAGE_BYTES = 2048, /* a corpus too small for documents of this size has fewer */
};

typedef struct {
    uint64_t seed;
    uint64_t length; /* in words if request->words is set, else in bytes */
    bool copied;
} Document;

typedef struct {
    Random random;
    bool starts_sentence;
    const char *closing_quote; /* "" outside a quotation */
} Punctuation;

static char *open_sentence(Punctuation *marks, char *out) {
    uint64_t choice = random_generate_below(&marks->random, 16);
    marks->closing_quote = choice == 0 ? "”" : choice < 3 ? "\"" : "";
    return stpcpy(out, choice == 0 ? "“" : marks->closing_quote);
}

static char *close_sentence(Punctuation *marks, char *out) {
    *out++ = "..............?!"[random_generate_below(&marks->random, 16)];
    marks->starts_sentence = true;
    return stpcpy(out, marks->closing_quote);
}

static char *write_optional_punctuation(Punctuation *marks, char *out) {
    uint64_t choice = random_generate_below(&marks->random, 128);
    if (choice >= 44)
        return out;
    if (choice < 20)
        return close_sentence(marks, out);
    return stpcpy(out, choice == 20 ? "—" : choice == 21 ? ":" : choice < 24 ? ";" : ",");
}

static void write_text(const GenerationRequest *request, const Document *document, bool edited, Sink *sink) {
    Prose prose = prose_create(request->lexicon, document->seed);
    Punctuation marks = {.random = {~document->seed}, .starts_sentence = true};
    uint64_t line_start = 0;
    for (uint64_t words = 1; sink_flush_if_full(sink); words++) {
        char *word = marks.starts_sentence ? open_sentence(&marks, sink->at) : sink->at;
        sink->at = prose_write_word(&prose, word);
        if (edited && words % EDIT_INTERVAL == EDIT_INTERVAL / 8)
            sink->at = lexicon_write_stem(request->lexicon, (document->seed + words) % 4999, word);
        if (marks.starts_sentence)
            capitalize_letter(word);
        marks.starts_sentence = false;
        if ((request->words ? words : sink_get_size(sink) + 4) >= document->length) {
            sink->at = stpcpy(close_sentence(&marks, sink->at), "\n");
            return;
        }
        if (prose_is_at_clause_end(&prose))
            sink->at = write_optional_punctuation(&marks, sink->at);
        bool new_paragraph = marks.starts_sentence && random_generate_below(&marks.random, 5) == 0;
        if (new_paragraph || sink_get_size(sink) - line_start > LINE_WIDTH) {
            sink->at = stpcpy(sink->at, new_paragraph ? "\n\n" : "\n");
            line_start = sink_get_size(sink);
        } else {
            *sink->at++ = ' ';
        }
    }
}

static Status write_document(const GenerationRequest *request, const Document *document, uint64_t number,
                             bool is_copy) {
    char name[64];
    int digits = request->preset->documents < 10000 ? 4 : 5;
    snprintf(name, sizeof name, "%s-%0*ju%s.txt", request->preset->noun, digits, (uintmax_t)number,
             is_copy ? "-copy" : "");
    Sink sink;
    TRY(sink_open(request->directory, request->preset->file ? request->preset->file : name, &sink));
    write_text(request, document, is_copy, &sink);
    return sink_close(&sink);
}

/* Lengths are skewed: the longest is about ten times the shortest. */
static void plan_documents(const GenerationRequest *request, Document *originals, uint64_t count,
                           uint64_t copies) {
    Random random = {request->seed};
    uint64_t total = 0, whole = request->words ? request->words : request->bytes;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t spread = random_generate_below(&random, 1000);
        originals[i].length = 100 + spread * random_generate_below(&random, 1000) / 1000;
        originals[i].seed = random_generate(&random);
        originals[i].copied = random_generate_below(&random, count - i) < copies;
        copies -= originals[i].copied;
        total += originals[i].length << originals[i].copied;
    }
    for (uint64_t i = 0; i < count; i++)
        originals[i].length = (uint64_t)((unsigned __int128)whole * originals[i].length / total);
}

Status generate_corpus(const GenerationRequest *request) {
    const Preset *preset = request->preset;
    uint64_t documents = request->bytes / MIN_AVERAGE_BYTES;
    documents = documents < 1 ? 1 : documents > preset->documents ? preset->documents : documents;
    uint64_t copies =
        documents < 2 ? 0 : (preset->copies * documents + preset->documents - 1) / preset->documents;
    uint64_t count = documents - copies;
    AUTO_FREE Document *originals = memory_allocate(count, sizeof *originals);
    plan_documents(request, originals, count, copies);
    for (uint64_t i = 0; i < count; i++) {
        TRY(write_document(request, &originals[i], i + 1, false));
        if (originals[i].copied)
            TRY(write_document(request, &originals[i], i + 1, true));
    }
    return STATUS_OK;
}
