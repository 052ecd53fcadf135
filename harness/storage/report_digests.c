#include "harness/storage/report_digests.h"

#include "harness/storage/schema.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

static const Schema digests_schema = MAP_SCHEMA(Setting, value, schema_text);

static char *get_list_path(const char *directory) {
    return text_format("%s/.written.json", directory);
}

Settings report_digests_read(const char *directory) {
    AUTO_FREE char *path = get_list_path(directory);
    Settings digests = {};
    if (file_exists(path) && schema_read_file(&digests_schema, path, &digests))
        digests.count = 0;
    return digests;
}

Status report_digests_write(const char *directory, const Settings *digests) {
    AUTO_FREE char *path = get_list_path(directory);
    AUTO_FREE Bytes line = {};
    schema_encode(&digests_schema, digests, &line);
    AtomicFile file;
    TRY(file_begin(path, &file));
    fwrite(line.items, 1, line.count, file.stream);
    return file_commit(&file);
}
