/* Seeded property tests of the schema codec, on values that are generated from the run format's schemas. */
#include "tests/support/testing.h"

#include "harness/storage/record_schemas.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <jansson.h>

static json_t *generate_text(Random *random) {
    static const char *const TEXTS[] = {"a", "b c", "\"\\\n\t", "µs 中", "0-3"};
    return json_sprintf("%s%d", TEXTS[random_generate_below(random, COUNT_OF(TEXTS))],
                        (int)random_generate_below(random, 1000));
}

static size_t count_names(const Schema *schema) {
    size_t count = 0;
    while (schema->names[count])
        count++;
    return count;
}

static json_t *generate_value(const Schema *schema, Random *random);

static json_t *generate_fields(const Schema *schema, Random *random) {
    json_t *json = schema->kind == SCHEMA_TUPLE ? json_array() : json_object();
    for (const SchemaField *field = schema->fields; field->schema; field++)
        if (schema->kind == SCHEMA_TUPLE)
            json_array_append_new(json, generate_value(field->schema, random));
        else if (!field->key)
            json_object_update_new(json, generate_value(field->schema, random));
        else if (field->presence != FIELD_OPTIONAL || field == schema->fields ||
                 random_generate_below(random, 4))
            json_object_set_new(json, field->key, generate_value(field->schema, random));
    return json;
}

static json_t *generate_items(const Schema *schema, Random *random) {
    json_t *json = schema->kind == SCHEMA_MAP ? json_object() : json_array();
    for (uint64_t count = 1 + random_generate_below(random, 3); count; count--) {
        json_auto_t *name = generate_text(random);
        if (schema->kind == SCHEMA_MAP)
            json_object_set_new(json, json_string_value(name), generate_value(schema->item, random));
        else
            json_array_append_new(json, generate_value(schema->item, random));
    }
    return json;
}

/* Never a default value, which the encoder would omit. */
static json_t *generate_value(const Schema *schema, Random *random) {
    switch (schema->kind) {
    case SCHEMA_TEXT:
    case SCHEMA_STRING:
        return generate_text(random);
    case SCHEMA_BOOL:
        return json_true();
    case SCHEMA_TRISTATE:
        return json_boolean(random_generate_below(random, 2));
    case SCHEMA_INTEGER:
        return json_integer(1 + (json_int_t)random_generate_below(random, (uint64_t)(schema->max - 1)));
    case SCHEMA_NUMBER:
        return json_real(0.125 + (double)random_generate_below(random, 1 << 20) / 4);
    case SCHEMA_ENUM:
        return json_string(schema->names[1 + random_generate_below(random, count_names(schema) - 1)]);
    case SCHEMA_FLAGS:
        return json_pack("[s]", schema->names[random_generate_below(random, count_names(schema))]);
    case SCHEMA_OBJECT:
    case SCHEMA_TUPLE:
        return generate_fields(schema, random);
    default:
        return generate_items(schema, random);
    }
}

static Status decode_launch(const json_t *json, size_t dump_flags, LaunchRecord *launch) {
    AUTO_FREE char *text = json_dumps(json, dump_flags);
    schema_initialize(&launch_record_schema, launch);
    return schema_decode(&launch_record_schema, text, strlen(text), launch);
}

static void assert_encoding(const Schema *schema, const void *value, const json_t *expected) {
    AUTO_FREE Bytes line = {};
    schema_encode(schema, value, &line);
    assert_ptr_equal(memchr(line.items, '\n', line.count), line.items + line.count - 1);
    json_auto_t *actual = json_loadb(line.items, line.count, 0, nullptr);
    if (!json_equal(actual, expected))
        fail_msg("%.*s differs from %s", (int)line.count, line.items, json_dumps(expected, JSON_COMPACT));
}

TEST(records_survive_a_round_trip) {
    Random random = {1};
    for (int i = 0; i < 200; i++) {
        json_auto_t *launch_json = generate_value(&launch_record_schema, &random),
                    *header_json = generate_value(&run_header_schema, &random);
        AUTO(launch_record_free) LaunchRecord launch = {};
        assert_ok(decode_launch(launch_json, 0, &launch));
        assert_encoding(&launch_record_schema, &launch, launch_json);
        AUTO(run_header_free) RunHeader header = run_header_create();
        AUTO_FREE char *text = json_dumps(header_json, 0);
        assert_ok(schema_decode(&run_header_schema, text, strlen(text), &header));
        assert_encoding(&run_header_schema, &header, header_json);
    }
}

/* Replaces a random value at any depth by `replace(value)`, and returns the nearest key above it. */
static const char *replace_random_value(json_t *parent, const char *key, Random *random,
                                        json_t *(*replace)(const json_t *value)) {
    size_t index = random_generate_below(random, json_object_size(parent) + json_array_size(parent));
    void *field = json_object_iter(parent);
    for (size_t i = 0; field && i < index; i++)
        field = json_object_iter_next(parent, field);
    key = field ? json_object_iter_key(field) : key;
    json_t *value = field ? json_object_iter_value(field) : json_array_get(parent, index);
    bool is_container = json_is_object(value) || json_is_array(value);
    if (is_container && !text_equals(key, "flags") && random_generate_below(random, 8))
        return replace_random_value(value, key, random, replace);
    if (field)
        json_object_iter_set_new(parent, field, replace(value));
    else
        json_array_set_new(parent, index, replace(value));
    return key;
}

static json_t *change_type(const json_t *value) {
    return json_is_string(value)    ? json_integer(1)
           : json_is_integer(value) ? json_real(1.5)
           : json_is_object(value)  ? json_array()
           : json_is_array(value)   ? json_object()
                                    : json_string("1");
}

TEST(type_error_reports_key) {
    Random random = {2};
    for (int i = 0; i < 1000; i++) {
        json_auto_t *json = generate_value(&launch_record_schema, &random);
        AUTO_FREE char *quoted_key =
            text_format("'%s' must be", replace_random_value(json, "", &random, change_type));
        AUTO(launch_record_free) LaunchRecord launch = {};
        assert_int_equal(decode_launch(json, 0, &launch), STATUS_BAD_INPUT);
        assert_non_null(strstr(error_get_message(), quoted_key));
    }
}

static json_t *change_value(const json_t *value) {
    return json_is_string(value)    ? json_string("other")
           : json_is_integer(value) ? json_integer(json_integer_value(value) - 1)
           : json_is_real(value)    ? json_real(2 * json_real_value(value))
           : json_is_boolean(value) ? json_boolean(!json_is_true(value))
                                    : json_null();
}

TEST(fingerprint_depends_on_every_value_but_not_on_layout) {
    Random random = {3};
    int compared_count = 0;
    for (int i = 0; i < 500; i++) {
        json_auto_t *json = generate_value(&launch_record_schema, &random);
        AUTO(launch_record_free) LaunchRecord original = {}, reordered = {}, changed = {};
        assert_ok(decode_launch(json, 0, &original));
        uint64_t fingerprint = schema_compute_fingerprint(&launch_record_schema, &original);
        json_object_set_new(json, "later_addition", json_pack("{s[i]}", "median", 1));
        assert_ok(decode_launch(json, JSON_SORT_KEYS | JSON_INDENT(1), &reordered));
        assert_int_equal(schema_compute_fingerprint(&launch_record_schema, &reordered), fingerprint);
        json_object_del(json, "later_addition");
        replace_random_value(json, "", &random, change_value);
        if (decode_launch(json, 0, &changed))
            continue;
        assert_int_not_equal(schema_compute_fingerprint(&launch_record_schema, &changed), fingerprint);
        compared_count++;
    }
    assert_in_range(compared_count, 400, 500);
}

TEST(missing_and_out_of_range_values_fail) {
    static const char *const CASES[][2] = {
        {"{}", "'bytes' is missing"},
        {"{\"bytes\": null}", "'bytes' is missing"},
        {"{\"bytes\": -1}", "'bytes' must be an integer from 0"},
        {"{\"bytes\": 1, \"median\": 1e31}", "'median' is 1e+31"},
        {"{\"bytes\": 1, \"median\": 1, \"mean\": 0}", "'mean' is 0"},
        {"{\"bytes\": 1, \"wire\": \"maybe\"}", "one of contradicted, unverified, verified"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO(measurement_free) Measurement measurement = measurement_create(0);
        assert_int_equal(schema_decode(&measurement_schema, CASES[i][0], strlen(CASES[i][0]), &measurement),
                         STATUS_BAD_INPUT);
        assert_non_null(strstr(error_get_message(), CASES[i][1]));
    }
}

TEST(invalid_utf8_is_escaped) {
    json_auto_t *expected = json_pack("{ss}", "text", "caf\\xe9");
    assert_encoding(&run_event_schema, &(RunEvent){.text = "caf\xe9"}, expected);
}

TEST(string_map_agrees_with_linear_search) {
    Random random = {4};
    AUTO(string_map_free) StringMap map = {};
    AUTO(strings_free) Strings reference = {};
    for (int i = 0; i < 3000; i++) {
        AUTO_FREE char *key = text_format("%.0d", (int)random_generate_below(&random, 700));
        size_t index = 0;
        while (index < reference.count && !text_equals(reference.items[index], key))
            index++;
        bool is_new = index == reference.count;
        assert_int_equal(string_map_find(&map, key), is_new ? -1 : (ptrdiff_t)index);
        assert_int_equal(string_map_add(&map, key), is_new);
        assert_int_equal(string_map_intern(&map, key), index);
        if (is_new)
            strings_add(&reference, key);
        assert_int_equal(map.keys.count, reference.count);
        assert_string_equal(map.keys.items[index], key);
        assert_ptr_equal(text_intern(key), text_intern(reference.items[index]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_survive_a_round_trip),
        cmocka_unit_test(type_error_reports_key),
        cmocka_unit_test(fingerprint_depends_on_every_value_but_not_on_layout),
        cmocka_unit_test(missing_and_out_of_range_values_fail),
        cmocka_unit_test(invalid_utf8_is_escaped),
        cmocka_unit_test(string_map_agrees_with_linear_search),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
