/* What `generate` can make. docs/generate.md describes each preset. */
#pragma once

#include "apps/generate/lexicon.h"
#include "harness/util/error.h"

typedef struct Preset Preset;

typedef struct {
    const Preset *preset;
    const Lexicon *lexicon;
    const char *directory; /* exists, and is empty */
    uint64_t bytes;        /* the size to reach */
    uint64_t words;        /* unless 0, exactly this many words instead */
    uint64_t seed;
} GenerationRequest;

struct Preset {
    const char *name, *summary;
    Status (*write)(const GenerationRequest *request);
    uint64_t bytes, words;
    const char *file; /* the one file that is the input; nullptr if the directory is */

    /* Of a corpus. */
    const char *noun;           /* starts each document's name */
    uint64_t documents, copies; /* the copies are among the documents */
    bool has_common_name;       /* as in PresetManifest */
};

[[nodiscard]] Status generate_corpus(const GenerationRequest *request);
[[nodiscard]] Status generate_long_table(const GenerationRequest *request);
[[nodiscard]] Status generate_wide_table(const GenerationRequest *request);
[[nodiscard]] Status generate_text_table(const GenerationRequest *request);
