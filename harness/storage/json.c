#include "harness/storage/json.h"

#include "harness/model/utf8.h"
#include "harness/util/scope.h"

json_t *json_create_text(const char *bytes) {
    json_t *value = json_string(bytes);
    if (value)
        return value;
    AUTO_FREE char *escaped = text_escape_invalid_utf8(bytes);
    return json_string(escaped);
}

json_t *json_from_strings(const Strings *list) {
    json_t *array = json_array();
    EACH (item, list)
        json_array_append_new(array, json_create_text(*item));
    return array;
}

static int append_chunk(const char *chunk, size_t size, void *lines) {
    bytes_append(lines, chunk, size);
    return 0;
}

void json_append_line(Bytes *lines, const json_t *value) {
    json_dump_callback(value, append_chunk, lines, JSON_COMPACT | JSON_REAL_PRECISION(12));
    PUSH(lines, '\n');
}
