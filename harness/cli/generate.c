#include "harness/cli/command.h"
#include "harness/planning/catalog.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

static Status print_presets(void) {
    const PresetManifests *presets = catalog_get_presets();
    if (!presets->count)
        return FAILURE(STATUS_BAD_INPUT, "the presets are missing; build or install mpimeter again");
    EACH (preset, presets)
        printf("%-14s %6s MB  %s\n", preset->name, format_number((double)preset->bytes / 1e6).text,
               preset->summary);
    return STATUS_OK;
}

/* With arguments, replaces this process by the generator. */
static Status execute_generate(const Arguments *arguments) {
    if (!arguments->words.count)
        return print_presets();
    AUTO_FREE char *program = path_resolve_installed("libexec/mpimeter/generate");
    AUTO(strings_free) Strings command = {};
    strings_add(&command, program);
    strings_extend(&command, &arguments->words);
    execv(program, command.items);
    return FAILURE_ERRNO(STATUS_FAILED, "cannot start %s", program);
}

static const Option options[] = {
    {"out", "DIR", "the directory to create; one that exists must be empty"},
    {"size", "BYTES", "another size than the preset's own, such as 2G"},
    {"seed", "N", "another seed than 1, for other text of the same kind"},
    {},
};

const Command generate_command = {
    .name = "generate",
    .operands = "[PRESET --out DIR]",
    .summary = "Make a corpus or a table, the same on every machine; alone, list the presets",
    .options = (const Option *const[]){options, nullptr},
    .examples = "mpimeter generate\n"
                "mpimeter generate nlp-large --out books\n"
                "mpimeter generate zipf --size 2G --seed 7 --out corpus",
    .run = execute_generate,
};
