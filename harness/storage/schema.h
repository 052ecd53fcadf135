/* Converts between JSON and structs. A schema lists a struct's fields once, for reading, validating and
 * writing. Readers ignore unknown keys, and treat null as absent. */
#pragma once

#include "harness/util/text.h"

#include <stdint.h>

typedef enum {
    SCHEMA_TEXT,   /* const char *, interned; "" if absent */
    SCHEMA_STRING, /* char *, allocated; for the items of Strings */
    SCHEMA_BOOL,
    SCHEMA_TRISTATE, /* an enum of absent, false and true */
    SCHEMA_INTEGER,  /* int, int64_t or uint64_t, by `size` */
    SCHEMA_NUMBER,   /* double */
    SCHEMA_ENUM,     /* an index in `names` */
    SCHEMA_FLAGS,    /* an unsigned with bit i for names[i], as an array of names; unknown ones are ignored */
    SCHEMA_OBJECT,
    SCHEMA_TUPLE, /* an array of the fields, in order */
    SCHEMA_LIST,  /* a VECTOR of `item`, as an array */
    SCHEMA_MAP,   /* a VECTOR of `item`, which starts with an interned name, as an object */
} SchemaKind;

typedef struct Schema Schema;

typedef enum {
    FIELD_OPTIONAL, /* not written while it has its default value */
    FIELD_ALWAYS,   /* always written */
    FIELD_REQUIRED, /* always written, and an error if absent */
} FieldPresence;

typedef struct {
    const char *key; /* nullptr puts the fields of an object into the enclosing one */
    const Schema *schema;
    size_t offset;
    FieldPresence presence;
} SchemaField;

struct Schema {
    SchemaKind kind;
    size_t size;
    double min, max;              /* of an integer, or of the magnitude of a number that is not 0 */
    bool rejects_zero;            /* a number whose default, 0, means that it is absent */
    const char *empty_substitute; /* replaces a text that is present but empty; may be nullptr */
    const char *const *names;     /* ends with nullptr */
    const SchemaField *fields;    /* ends with {} */
    const void *defaults;         /* of an object's scalar fields; nullptr is all zero */
    const Schema *item;
    const char *noun;    /* names a list's item in an error message */
    size_t value_offset; /* of the value in a map's item, which `item` describes */
    size_t item_size;    /* of a map's item */
};

extern const Schema schema_text, schema_bool, schema_int, schema_int64, schema_number;
extern const Schema schema_strings, schema_doubles, schema_sizes;

#define FIELD(Type, field, schema, ...) FIELD_AS(Type, field, #field, schema __VA_OPT__(, ) __VA_ARGS__)
#define FIELD_AS(Type, field, key_, schema_, ...)                                                            \
    {.key = (key_),                                                                                          \
     .schema = &(schema_),                                                                                   \
     .offset = offsetof(Type, field) __VA_OPT__(, .presence = __VA_ARGS__)}
#define SCHEMA_FIELDS(Type, ...)                                                                             \
    .size = sizeof(Type), .fields = (const SchemaField[]) {                                                  \
        __VA_ARGS__, {                                                                                       \
        }                                                                                                    \
    }
#define OBJECT_SCHEMA(Type, ...) {.kind = SCHEMA_OBJECT, SCHEMA_FIELDS(Type, __VA_ARGS__)}
#define ENUM_SCHEMA(names_) {.kind = SCHEMA_ENUM, .size = sizeof(int), .names = (names_)}
#define LIST_SCHEMA(item_, noun_)                                                                            \
    {.kind = SCHEMA_LIST, .size = sizeof(Bytes), .item = &(item_), .noun = (noun_)}
#define MAP_SCHEMA(Item, field, item_)                                                                       \
    {.kind = SCHEMA_MAP,                                                                                     \
     .size = sizeof(Bytes),                                                                                  \
     .item = &(item_),                                                                                       \
     .value_offset = offsetof(Item, field),                                                                  \
     .item_size = sizeof(Item)}

/* Makes Jansson call memory_fail_allocation, where it would otherwise omit values. Call it first in main. */
void schema_install_allocator(void);

/* Gives *value the schema's defaults. */
void schema_initialize(const Schema *schema, void *value);
/* Reads one JSON value over an initialized *value: absent fields keep their values, and lists are appended
 * to. Fails with STATUS_BAD_INPUT and a message that names the key. Free *value after a failure too. */
[[nodiscard]] Status schema_decode(const Schema *schema, const char *text, size_t size, void *value);
/* The same for a value that Jansson has parsed. nullptr leaves *value as it is. */
struct json_t;
[[nodiscard]] Status schema_decode_parsed(const Schema *schema, const struct json_t *json, void *value);
/* Initializes *value, and reads a whole file into it. The message names the file. */
[[nodiscard]] Status schema_read_file(const Schema *schema, const char *path, void *value);
/* Appends the value as one line. Bytes that are not UTF-8 become \xNN, and numbers that are not finite null.
 */
void schema_encode(const Schema *schema, const void *value, Bytes *lines);

/* Within a process, equal values have equal fingerprints. The order of a map's items does not count. */
uint64_t schema_compute_fingerprint(const Schema *schema, const void *value);

/* Calls `visit` on each line of a JSON Lines file, and adds the path and line number to its message. Skips
 * blank lines, and a last line without a line feed, which was cut off. */
typedef Status (*LineVisitor)(const char *line, size_t size, void *context);
[[nodiscard]] Status schema_read_lines(const char *path, LineVisitor visit, void *context);
