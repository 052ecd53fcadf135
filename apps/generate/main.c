/* The program behind `mpimeter generate`, and behind the inputs that `run` makes on demand. */
#include "apps/generate/preset.h"
#include "harness/protocol/manifest.h"
#include "harness/util/arguments.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/temporary_directories.h"
#include "harness/util/units.h"

#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CORPUS(bytes_, noun_, documents_, copies_)                                                           \
    .write = generate_corpus, .bytes = (bytes_), .noun = (noun_), .documents = (documents_),                 \
    .copies = (copies_)
#define WORDS(count) CORPUS((count) * 56ull / 10, "words", 1, 0), .words = (count), .file = "words.txt"
#define TABLE(writer) .write = (writer), .bytes = 20000000, .file = "table.csv"

static const Preset PRESETS[] = {
    {"zipf", "the default corpus: 48 documents", CORPUS(32000000, "document", 48, 0)},
    {"nlp-small", "6 books", CORPUS(145000, "book", 6, 0)},
    {"nlp-large", "216 books", CORPUS(18000000, "book", 216, 0)},
    {"words-47865", "one file of 47,865 words", WORDS(47865)},
    {"words-236525", "one file of 236,525 words", WORDS(236525)},
    {"words-2835000", "one file of 2,835,000 words", WORDS(2835000)},
    {"books", "519 books, of which 130 are near-duplicates", CORPUS(541000000, "book", 519, 130),
     .has_common_name = true},
    {"articles", "18,698 articles, of which 374 are near-duplicates",
     CORPUS(106000000, "article", 18698, 374), .has_common_name = true},
    {"table-long", "CSV: a skewed key, a quoted note and numbers, some missing", TABLE(generate_long_table)},
    {"table-wide", "CSV: 64 correlated numeric columns", TABLE(generate_wide_table)},
    {"table-text", "CSV: three columns of mixed-case text", TABLE(generate_text_table)},
};

static Status describe_presets(void) {
    AUTO_FREE PresetManifests presets = {};
    for (const Preset *preset = PRESETS; preset < PRESETS + COUNT_OF(PRESETS); preset++)
        PUSH(&presets, (PresetManifest){preset->name, preset->summary, preset->bytes,
                                        preset->file ? preset->file : "", preset->has_common_name});
    return manifest_file_print(&(ManifestFile){.presets = presets});
}

static Status parse_request(const Arguments *arguments, GenerationRequest *request) {
    if (arguments->operands.count != 1 || arguments->command.count)
        return FAILURE(STATUS_BAD_INPUT, "name one preset; `mpimeter generate` lists them");
    const char *name = arguments->operands.items[0];
    const Preset *preset = PRESETS;
    while (!text_equals(preset->name, name))
        if (++preset == PRESETS + COUNT_OF(PRESETS))
            return FAILURE(STATUS_BAD_INPUT, "'%s' is not a preset; `mpimeter generate` lists them", name);
    *request = (GenerationRequest){.preset = preset, .bytes = preset->bytes, .words = preset->words};
    request->directory = arguments_get_value(arguments, "out");
    if (!request->directory || !*request->directory)
        return FAILURE(STATUS_BAD_INPUT, "name the directory to create with --out DIR");
    const char *size = arguments_get_value(arguments, "size"),
               *seed_text = arguments_get_value(arguments, "seed");
    if (size) {
        TRY(parse_size("--size", size, &request->bytes));
        if (!request->bytes)
            return FAILURE(STATUS_BAD_INPUT, "--size must be above 0, such as --size 64M");
        request->words = 0;
    }
    int64_t seed = 1;
    if (seed_text)
        TRY(parse_integer("--seed", seed_text, 0, UINT32_MAX, &seed));
    /* With the name mixed in, no two presets share a document. */
    Random mixer = {(uint64_t)seed};
    for (const char *letter = name; *letter; letter++)
        mixer.state = random_generate(&mixer) + (unsigned char)*letter;
    request->seed = random_generate(&mixer);
    return STATUS_OK;
}

static Status check_free_space(const GenerationRequest *request) {
    struct statvfs disk;
    /* Some file systems report no blocks at all. */
    if (statvfs(request->directory, &disk) == 0 && disk.f_blocks &&
        disk.f_bavail * disk.f_frsize < request->bytes)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is needed and %s is free; choose another --out or a smaller --size",
                       format_bytes(request->bytes).text, format_bytes(disk.f_bavail * disk.f_frsize).text);
    return STATUS_OK;
}

/* After a failure the directory is empty again. */
static Status fill_directory(GenerationRequest request, const char *directory) {
    request.directory = directory;
    TRY(check_free_space(&request));
    Lexicon *lexicon = lexicon_create();
    request.lexicon = lexicon;
    Status status = request.preset->write(&request);
    free(lexicon);
    AUTO(strings_free) Strings names = status ? directory_list(directory) : (Strings){};
    EACH (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s", directory, *name);
        if (request.preset->file ? text_equals(*name, request.preset->file)
                                 : text_starts_with(*name, request.preset->noun))
            unlink(path);
    }
    return status;
}

/* An existing directory may be a mount point or the working directory, so it is never replaced. */
static Status fill_existing_directory(const GenerationRequest *request) {
    AUTO(strings_free) Strings names = directory_list(request->directory);
    bool is_usable =
        !names.count && directory_exists(request->directory) && access(request->directory, R_OK) == 0;
    if (!is_usable)
        return FAILURE(STATUS_BAD_INPUT, "it is not an empty directory; give --out a new name");
    return fill_directory(*request, request->directory);
}

static Status fill_new_directory(const GenerationRequest *request) {
    AUTO_FREE char *target = text_copy(request->directory);
    for (char *last = target + strlen(target) - 1; last > target && *last == '/'; last--)
        *last = '\0';
    AUTO_FREE char *temporary = text_format("%s.%d.part", target, getpid());
    TRY(directory_create(temporary));
    temporary_directory_register(temporary);
    Status status = fill_directory(*request, temporary);
    if (!status && rename(temporary, target) != 0)
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot rename %s", temporary);
    temporary_directory_remove(temporary);
    return status;
}

static Status generate_preset(const Arguments *arguments) {
    if (arguments->words.count == 1 && text_equals(arguments->words.items[0], "describe"))
        return describe_presets();
    GenerationRequest request;
    TRY(parse_request(arguments, &request));
    Status status =
        file_exists(request.directory) ? fill_existing_directory(&request) : fill_new_directory(&request);
    return status ? FAILURE(status, "cannot generate into %s: %s", request.directory, error_get_message())
                  : STATUS_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static const Option options[] = {{"out", "DIR", ""}, {"size", "BYTES", ""}, {"seed", "N", ""}, {}};
    process_catch_interrupts();
    signal(SIGXFSZ, SIG_IGN); /* exceeding RLIMIT_FSIZE then fails the write, so the cleanup runs */
    Arguments arguments;
    Status status = arguments_parse(argv + 1, (const Option *const[]){options, nullptr}, false, &arguments);
    if (!status)
        status = generate_preset(&arguments);
    arguments_free(&arguments);
    if (status)
        log_message("%s", error_get_message());
    return (int)status;
}
