#include "harness/importers/importer.h"

#include "harness/importers/log_tables.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <inttypes.h>
#include <xxhash.h>

extern const Importer osu_importer, imb_importer, netpipe_importer, timings_importer;
static const Importer *const IMPORTERS[] = {&osu_importer, &imb_importer, &netpipe_importer,
                                            &timings_importer};

static constexpr size_t MAX_FILE_BYTES = 64 << 20;

/* nullptr if the file is a log, or in no known format. */
static const Importer *find_file_importer(const Import *import, const char *path, const char *text) {
    for (size_t i = 0; i < COUNT_OF(IMPORTERS); i++)
        if (IMPORTERS[i]->title_marker && strstr(text, IMPORTERS[i]->title_marker))
            return nullptr;
    for (size_t i = 0; i < COUNT_OF(IMPORTERS); i++)
        if (IMPORTERS[i]->accepts_file && IMPORTERS[i]->accepts_file(import, path, text))
            return IMPORTERS[i];
    return nullptr;
}

typedef enum { FORMATS_FILES, FORMATS_LOGS, FORMATS_TITLED_LOGS } FormatGroup;

/* The descriptions of the group's formats, as "A, B and C". */
static char *describe_formats(FormatGroup group) {
    AUTO(strings_free) Strings descriptions = {};
    for (size_t i = 0; i < COUNT_OF(IMPORTERS); i++)
        if (group == FORMATS_TITLED_LOGS ? IMPORTERS[i]->title_marker != nullptr
                                         : (group == FORMATS_LOGS) == (IMPORTERS[i]->read_tables != nullptr))
            strings_add(&descriptions, IMPORTERS[i]->description);
    Strings leading = {.items = descriptions.items, .count = descriptions.count - 1};
    AUTO_FREE char *joined = strings_join(&leading, ", ");
    return text_format("%s%s%s", joined, leading.count ? " and " : "", descriptions.items[leading.count]);
}

static Status report_no_results(const Log *log) {
    AUTO_FREE char *logs = describe_formats(log->unsupported.count ? FORMATS_TITLED_LOGS : FORMATS_LOGS),
                   *files = describe_formats(FORMATS_FILES);
    if (log->unsupported.count)
        return FAILURE(STATUS_BAD_INPUT, "%s holds %s, which import does not read; it reads %s", log->path,
                       log->unsupported.items[0], logs);
    return FAILURE(STATUS_BAD_INPUT, "%s holds no results; import reads whole logs of %s, and %s", log->path,
                   logs, files);
}

/* The path of an earlier file with this text, or nullptr. */
static const char *register_contents(Import *import, const char *path, const char *text) {
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    AUTO_FREE char *key = text_format("%" PRIx64 " %" PRIx64, hash.high64, hash.low64);
    size_t index = string_map_intern(&import->contents, key);
    if (index < import->content_paths.count)
        return import->content_paths.items[index];
    strings_add(&import->content_paths, path);
    return nullptr;
}

Status import_read_file(Import *import, const char *path) {
    AUTO_FREE char *text = nullptr;
    TRY(file_read_text(path, import->encoding, "--encoding", MAX_FILE_BYTES, &text));
    const char *original = register_contents(import, path, text);
    if (original) {
        strings_addf(&import->notes, "%s is a copy of %s, and counts once", path, original);
        return STATUS_OK;
    }
    const Importer *file_importer = find_file_importer(import, path, text);
    AUTO(log_free) Log log = log_create(import, path, text);
    for (size_t i = 0; i < COUNT_OF(IMPORTERS); i++)
        if (IMPORTERS[i]->read_tables)
            IMPORTERS[i]->read_tables(&log);
    strings_remove_duplicates(&log.unsupported);
    if (!log.tables.count)
        TRY(file_importer ? file_importer->read_file(import, path) : report_no_results(&log));
    else if (import->is_weak)
        return FAILURE(STATUS_BAD_INPUT, "%s is a log of message sizes; --weak applies to a timings CSV",
                       path);
    else
        TRY(log_separate_tables(&log));
    EACH (title, &log.unsupported)
        strings_addf(&import->notes, "%s: skipped %s", path, *title);
    return STATUS_OK;
}
