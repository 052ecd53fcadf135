#include "harness/storage/schema.h"

#include "harness/storage/json.h"
#include "harness/util/files.h"
#include "harness/util/random.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <xxhash.h>

static constexpr size_t MAX_FILE_BYTES = 1 << 30;

static const Schema schema_string = {.kind = SCHEMA_STRING, .size = sizeof(char *)};
const Schema schema_text = {.kind = SCHEMA_TEXT, .size = sizeof(char *)};
const Schema schema_bool = {.kind = SCHEMA_BOOL, .size = sizeof(bool)};
const Schema schema_int = {.kind = SCHEMA_INTEGER, .size = sizeof(int), .max = INT_MAX};
const Schema schema_int64 = {.kind = SCHEMA_INTEGER, .size = sizeof(int64_t), .max = 0x1p63};
const Schema schema_number = {.kind = SCHEMA_NUMBER, .size = sizeof(double), .max = DBL_MAX};
const Schema schema_strings = LIST_SCHEMA(schema_string, "item");
const Schema schema_doubles = LIST_SCHEMA(schema_number, "item");
const Schema schema_sizes = LIST_SCHEMA(schema_int64, "item");

static void *allocate_json(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        memory_fail_allocation(size);
    return memory;
}

void schema_install_allocator(void) {
    json_set_alloc_funcs(allocate_json, free);
}

/* Records repeat their texts, so a cache for each thread spares most calls the lock in text_intern. */
static const char *intern_cached_text(const char *text, size_t length) {
    static thread_local const char *cache[256];
    const char **entry = &cache[XXH3_64bits(text, length) % COUNT_OF(cache)];
    if (!*entry || strcmp(*entry, text) != 0)
        *entry = text_intern(text);
    return *entry;
}

static size_t get_item_size(const Schema *schema) {
    return schema->kind == SCHEMA_MAP ? schema->item_size : schema->item->size;
}

/* All VECTORs have the layout of Bytes, and memcpy reads one without breaking the aliasing rules. */
static Bytes load_vector(const void *value) {
    Bytes vector;
    memcpy(&vector, value, sizeof vector);
    return vector;
}

/* Keeps a zeroed item after the last, which Strings needs. */
static char *append_item(const Schema *schema, void *value) {
    Bytes vector = load_vector(value);
    size_t item_size = get_item_size(schema);
    if (vector.count + 2 > vector.capacity)
        vector.items = vector_grow(vector.items, &vector.capacity, vector.count + 2, item_size);
    char *item = memset(vector.items + vector.count++ * item_size, 0, 2 * item_size);
    memcpy(value, &vector, sizeof vector);
    schema_initialize(schema->item, item + schema->value_offset);
    return item;
}

static void initialize_fields(const Schema *schema, char *value) {
    if (schema->kind == SCHEMA_TEXT)
        *(const char **)value = "";
    for (const SchemaField *field = schema->fields; field && field->schema; field++)
        if (field->schema->defaults)
            schema_initialize(field->schema, value + field->offset);
        else
            initialize_fields(field->schema, value + field->offset);
}

void schema_initialize(const Schema *schema, void *value) {
    if (schema->defaults)
        memcpy(value, schema->defaults, schema->size);
    else
        memset(value, 0, schema->size);
    initialize_fields(schema, value);
}

static int find_name(const Schema *schema, const json_t *json) {
    for (int index = 0; schema->names[index]; index++)
        if (text_equals(schema->names[index], json_string_value(json)))
            return index;
    return -1;
}

static Status report_type_error(const char *key, const char *expected) {
    return FAILURE(STATUS_BAD_INPUT, "'%s' must be %s", key, expected);
}

static Status decode_value(const Schema *schema, const json_t *json, const char *key, void *value);

static Status decode_integer(const Schema *schema, const json_t *json, const char *key, void *value) {
    json_int_t integer = json_integer_value(json);
    if (!json_is_integer(json) || (double)integer < schema->min || (double)integer > schema->max)
        return FAILURE(STATUS_BAD_INPUT, "'%s' must be an integer from %.0f to %.0f", key, schema->min,
                       schema->max);
    if (schema->size == sizeof(int))
        *(int *)value = (int)integer;
    else
        *(int64_t *)value = integer;
    return STATUS_OK;
}

static Status decode_number(const Schema *schema, const json_t *json, const char *key, double *value) {
    if (!json_is_number(json))
        return report_type_error(key, "a number");
    *value = json_number_value(json);
    if ((*value != 0 || schema->rejects_zero) && (fabs(*value) < schema->min || fabs(*value) > schema->max))
        return FAILURE(STATUS_BAD_INPUT, "'%s' is %g, beyond the limits of %g and %g", key, *value,
                       schema->min, schema->max);
    return STATUS_OK;
}

static Status decode_enum(const Schema *schema, const json_t *json, const char *key, int *value) {
    int index = find_name(schema, json);
    if (index >= 0) {
        *value = index;
        return STATUS_OK;
    }
    AUTO(strings_free) Strings names = {};
    for (const char *const *name = schema->names; *name; name++)
        if (**name)
            strings_add(&names, *name);
    AUTO_FREE char *list = strings_join(&names, ", ");
    return FAILURE(STATUS_BAD_INPUT, "'%s' must be one of %s", key, list);
}

static Status decode_flags(const Schema *schema, const json_t *json, const char *key, unsigned *value) {
    if (!json_is_array(json))
        return report_type_error(key, "an array");
    for (size_t i = 0; i < json_array_size(json); i++) {
        int index = find_name(schema, json_array_get(json, i));
        *value |= index >= 0 ? 1u << index : 0;
    }
    return STATUS_OK;
}

static Status decode_fields(const Schema *schema, const json_t *json, const char *key, char *value) {
    bool is_tuple = schema->kind == SCHEMA_TUPLE;
    if (is_tuple ? !json_is_array(json) : !json_is_object(json))
        return report_type_error(key, is_tuple ? "an array" : "an object");
    for (const SchemaField *field = schema->fields; field->schema; field++) {
        const char *field_key = is_tuple || !field->key ? key : field->key;
        const json_t *child = is_tuple     ? json_array_get(json, (size_t)(field - schema->fields))
                              : field->key ? json_object_get(json, field->key)
                                           : json;
        if (child && !json_is_null(child))
            TRY(decode_value(field->schema, child, field_key, value + field->offset));
        else if (field->presence == FIELD_REQUIRED)
            return FAILURE(STATUS_BAD_INPUT, "'%s' is missing", field_key);
    }
    return STATUS_OK;
}

static Status decode_list(const Schema *schema, const json_t *json, const char *key, void *value) {
    if (!json_is_array(json))
        return report_type_error(key, "an array");
    for (size_t i = 0; i < json_array_size(json); i++)
        if (decode_value(schema->item, json_array_get(json, i), key, append_item(schema, value)))
            return FAILURE(STATUS_BAD_INPUT, "in %s %zu, %s", schema->noun, i + 1, error_get_message());
    return STATUS_OK;
}

static Status decode_map(const Schema *schema, const json_t *json, const char *key, void *value) {
    if (!json_is_object(json))
        return report_type_error(key, "an object");
    const char *name;
    const json_t *child;
    json_object_foreach ((json_t *)json, name, child) {
        if (json_is_null(child))
            continue;
        char *item = append_item(schema, value);
        *(const char **)item = intern_cached_text(name, strlen(name));
        TRY(decode_value(schema->item, child, name, item + schema->value_offset));
    }
    return STATUS_OK;
}

static Status decode_value(const Schema *schema, const json_t *json, const char *key, void *value) {
    switch (schema->kind) {
    case SCHEMA_TEXT:
    case SCHEMA_STRING:
        if (!json_is_string(json))
            return report_type_error(key, "a string");
        if (schema->empty_substitute && !json_string_length(json))
            *(const char **)value = schema->empty_substitute;
        else if (schema->kind == SCHEMA_TEXT)
            *(const char **)value = intern_cached_text(json_string_value(json), json_string_length(json));
        else
            *(char **)value = text_copy(json_string_value(json));
        return STATUS_OK;
    case SCHEMA_BOOL:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json) ? STATUS_OK : report_type_error(key, "true or false");
    case SCHEMA_TRISTATE:
        *(int *)value = 1 + json_is_true(json);
        return json_is_boolean(json) ? STATUS_OK : report_type_error(key, "true or false");
    case SCHEMA_INTEGER:
        return decode_integer(schema, json, key, value);
    case SCHEMA_NUMBER:
        return decode_number(schema, json, key, value);
    case SCHEMA_ENUM:
        return decode_enum(schema, json, key, value);
    case SCHEMA_FLAGS:
        return decode_flags(schema, json, key, value);
    case SCHEMA_OBJECT:
    case SCHEMA_TUPLE:
        return decode_fields(schema, json, key, value);
    case SCHEMA_LIST:
        return decode_list(schema, json, key, value);
    case SCHEMA_MAP:
        return decode_map(schema, json, key, value);
    }
    unreachable();
}

Status schema_decode_parsed(const Schema *schema, const json_t *json, void *value) {
    return json ? decode_value(schema, json, "the value", value) : STATUS_OK;
}

Status schema_decode(const Schema *schema, const char *text, size_t size, void *value) {
    json_error_t error;
    json_auto_t *json = json_loadb(text, size, 0, &error);
    return json ? schema_decode_parsed(schema, json, value) : FAILURE(STATUS_BAD_INPUT, "%s", error.text);
}

Status schema_read_file(const Schema *schema, const char *path, void *value) {
    schema_initialize(schema, value);
    AUTO_FREE char *text = nullptr;
    size_t size;
    TRY(file_read(path, MAX_FILE_BYTES, &text, &size));
    if (schema_decode(schema, text, size, value))
        return FAILURE(STATUS_BAD_INPUT, "%s is damaged (%s)", path, error_get_message());
    return STATUS_OK;
}

Status schema_read_lines(const char *path, LineVisitor visit, void *context) {
    AUTO_FREE char *data = nullptr;
    size_t size, line_number = 1;
    TRY(file_read(path, MAX_FILE_BYTES, &data, &size));
    for (char *line = data, *end; (end = memchr(line, '\n', size - (size_t)(line - data)));
         line = end + 1, line_number++)
        if (line + strspn(line, " \t\r") != end && visit(line, (size_t)(end - line), context))
            return FAILURE(STATUS_BAD_INPUT, "%s, line %zu is damaged (%s); restore or delete that line",
                           path, line_number, error_get_message());
    return STATUS_OK;
}

static bool is_default(const Schema *schema, const char *value, const char *default_value) {
    static constexpr char ZEROS[sizeof(int64_t)] = {};
    switch (schema->kind) {
    case SCHEMA_TEXT:
    case SCHEMA_STRING:
        return !*(const char *const *)value || !**(const char *const *)value;
    case SCHEMA_LIST:
    case SCHEMA_MAP:
        return !load_vector(value).count;
    case SCHEMA_OBJECT:
    case SCHEMA_TUPLE:
        default_value = schema->defaults ? schema->defaults : default_value;
        for (const SchemaField *field = schema->fields; field->schema; field++)
            if (!is_default(field->schema, value + field->offset,
                            default_value ? default_value + field->offset : nullptr))
                return false;
        return true;
    default:
        return memcmp(value, default_value ? default_value : ZEROS, schema->size) == 0;
    }
}

static json_t *encode_value(const Schema *schema, const char *value);

static json_t *encode_fields(const Schema *schema, const char *value) {
    json_t *json = schema->kind == SCHEMA_TUPLE ? json_array() : json_object();
    for (const SchemaField *field = schema->fields; field->schema; field++) {
        const char *child = value + field->offset;
        const char *default_value =
            schema->defaults ? (const char *)schema->defaults + field->offset : nullptr;
        if (schema->kind == SCHEMA_TUPLE)
            json_array_append_new(json, encode_value(field->schema, child));
        else if (!field->key)
            json_object_update_new(json, encode_value(field->schema, child));
        else if (field->presence != FIELD_OPTIONAL || !is_default(field->schema, child, default_value))
            json_object_set_new(json, field->key, encode_value(field->schema, child));
    }
    return json;
}

static json_t *encode_items(const Schema *schema, const char *value) {
    json_t *json = schema->kind == SCHEMA_LIST ? json_array() : json_object();
    Bytes vector = load_vector(value);
    for (size_t i = 0; i < vector.count; i++) {
        const char *item = vector.items + i * get_item_size(schema);
        json_t *child = encode_value(schema->item, item + schema->value_offset);
        if (schema->kind == SCHEMA_LIST) {
            json_array_append_new(json, child);
        } else {
            json_auto_t *name = json_create_text(*(const char *const *)item);
            json_object_set_new(json, json_string_value(name), child);
        }
    }
    return json;
}

static json_t *encode_flags(const Schema *schema, unsigned flags) {
    json_t *json = json_array();
    for (int index = 0; schema->names[index]; index++)
        if (flags >> index & 1)
            json_array_append_new(json, json_string(schema->names[index]));
    return json;
}

static json_t *encode_value(const Schema *schema, const char *value) {
    switch (schema->kind) {
    case SCHEMA_TEXT:
    case SCHEMA_STRING:
        return json_create_text(*(const char *const *)value ? *(const char *const *)value : "");
    case SCHEMA_BOOL:
        return json_boolean(*(const bool *)value);
    case SCHEMA_TRISTATE:
        return json_boolean(*(const int *)value == 2);
    case SCHEMA_INTEGER:
        return json_integer(schema->size == sizeof(int) ? *(const int *)value : *(const int64_t *)value);
    case SCHEMA_NUMBER:
        return isfinite(*(const double *)value) ? json_real(*(const double *)value) : json_null();
    case SCHEMA_ENUM:
        return json_string(schema->names[*(const int *)value]);
    case SCHEMA_FLAGS:
        return encode_flags(schema, *(const unsigned *)value);
    case SCHEMA_OBJECT:
    case SCHEMA_TUPLE:
        return encode_fields(schema, value);
    case SCHEMA_LIST:
    case SCHEMA_MAP:
        return encode_items(schema, value);
    }
    unreachable();
}

void schema_encode(const Schema *schema, const void *value, Bytes *lines) {
    json_auto_t *json = encode_value(schema, value);
    json_append_line(lines, json);
}

static uint64_t combine_hashes(uint64_t first, uint64_t second) {
    return random_generate(&(Random){first}) + second;
}

static uint64_t hash_text(const char *const *text) {
    return *text && **text ? XXH3_64bits(*text, strlen(*text)) : 0;
}

static uint64_t hash_items(const Schema *schema, Bytes vector) {
    uint64_t hash = vector.count;
    for (size_t i = 0; i < vector.count; i++) {
        const char *item = vector.items + i * get_item_size(schema);
        uint64_t item_hash = schema_compute_fingerprint(schema->item, item + schema->value_offset);
        if (schema->kind == SCHEMA_LIST)
            hash = combine_hashes(hash, item_hash);
        else
            hash += combine_hashes(combine_hashes(hash_text((const char *const *)item), item_hash), 0);
    }
    return hash;
}

uint64_t schema_compute_fingerprint(const Schema *schema, const void *value) {
    uint64_t hash = 0;
    switch (schema->kind) {
    case SCHEMA_TEXT:
    case SCHEMA_STRING:
        return hash_text(value);
    case SCHEMA_LIST:
    case SCHEMA_MAP:
        return hash_items(schema, load_vector(value));
    case SCHEMA_OBJECT:
    case SCHEMA_TUPLE:
        for (const SchemaField *field = schema->fields; field->schema; field++)
            hash = combine_hashes(
                hash, schema_compute_fingerprint(field->schema, (const char *)value + field->offset));
        return hash;
    default:
        memcpy(&hash, value, schema->size);
        return hash;
    }
}
