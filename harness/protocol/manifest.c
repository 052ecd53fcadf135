#include "harness/protocol/manifest.h"

#include "harness/storage/record_schemas.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <jansson.h>

static const Schema parameter_type_schema = ENUM_SCHEMA(parameter_type_names);
static const Schema parameter_schema = OBJECT_SCHEMA(
    ParameterManifest, FIELD(ParameterManifest, name, schema_text, FIELD_REQUIRED),
    FIELD(ParameterManifest, help, schema_text),
    FIELD(ParameterManifest, type, parameter_type_schema, FIELD_ALWAYS),
    FIELD_AS(ParameterManifest, default_value, "initial", schema_text),
    FIELD_AS(ParameterManifest, min, "low", schema_number),
    FIELD_AS(ParameterManifest, max, "high", schema_number), FIELD(ParameterManifest, choices, schema_text),
    FIELD_AS(ParameterManifest, preserves_output, "same_answer", schema_bool));
static const Schema parameters_schema = LIST_SCHEMA(parameter_schema, "parameter");

/* These keys may also stand at the top of the file, where they apply to all its variants. */
static const Schema runtime_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const BenchmarkManifest){.uses_mpi = true},
    SCHEMA_FIELDS(BenchmarkManifest, FIELD_AS(BenchmarkManifest, python_modules, "python", schema_strings),
                  FIELD_AS(BenchmarkManifest, python_package, "package", schema_text),
                  FIELD_AS(BenchmarkManifest, uses_mpi, "mpi", schema_bool))};

static const Schema benchmark_schema = OBJECT_SCHEMA(
    BenchmarkManifest, {.schema = &runtime_schema},
    FIELD(BenchmarkManifest, name, schema_text, FIELD_REQUIRED),
    FIELD(BenchmarkManifest, variant, schema_text, FIELD_REQUIRED),
    FIELD(BenchmarkManifest, summary, schema_text), FIELD(BenchmarkManifest, time_name, schema_text),
    FIELD(BenchmarkManifest, version, schema_int, FIELD_ALWAYS),
    FIELD(BenchmarkManifest, kind, benchmark_kind_schema, FIELD_ALWAYS),
    FIELD_AS(BenchmarkManifest, default_sizes, "sizes", schema_text),
    FIELD_AS(BenchmarkManifest, max_size, "largest", schema_int64),
    FIELD_AS(BenchmarkManifest, size_multiple, "multiple", schema_int64),
    FIELD(BenchmarkManifest, inputs, schema_text),
    FIELD_AS(BenchmarkManifest, parameters, "params", parameters_schema),
    FIELD_AS(BenchmarkManifest, is_serial, "serial", schema_bool),
    FIELD_AS(BenchmarkManifest, uses_threads, "threads", schema_bool),
    FIELD_AS(BenchmarkManifest, is_optional, "optional", schema_bool),
    FIELD_AS(BenchmarkManifest, is_sizeless, "sizeless", schema_bool),
    FIELD_AS(BenchmarkManifest, is_per_host, "per_host", schema_bool),
    FIELD_AS(BenchmarkManifest, writes_output, "answer", schema_bool),
    FIELD_AS(BenchmarkManifest, has_inexact_output, "decimals", schema_bool),
    FIELD_AS(BenchmarkManifest, holds_all_blocks, "all_blocks", schema_bool),
    FIELD_AS(BenchmarkManifest, has_parts, "parts", schema_bool),
    FIELD_AS(BenchmarkManifest, missing_package, "missing", schema_text));
static const Schema benchmarks_schema = LIST_SCHEMA(benchmark_schema, "benchmark");

static const Schema preset_schema = OBJECT_SCHEMA(
    PresetManifest, FIELD(PresetManifest, name, schema_text, FIELD_REQUIRED),
    FIELD(PresetManifest, summary, schema_text), FIELD(PresetManifest, bytes, schema_int64, FIELD_REQUIRED),
    FIELD(PresetManifest, file, schema_text), FIELD(PresetManifest, has_common_name, schema_bool));
static const Schema presets_schema = LIST_SCHEMA(preset_schema, "preset");

static const Schema file_schema = OBJECT_SCHEMA(ManifestFile, FIELD(ManifestFile, program, schema_text),
                                                FIELD(ManifestFile, benchmarks, benchmarks_schema),
                                                FIELD(ManifestFile, presets, presets_schema));

Status manifest_file_print(const ManifestFile *file) {
    AUTO_FREE Bytes line = {};
    schema_encode(&file_schema, file, &line);
    if (fwrite(line.items, 1, line.count, stdout) != line.count || fflush(stdout) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write to standard output");
    return STATUS_OK;
}

/* Copies the inherited fields, which the keys of `entry` then replace. */
static void inherit_fields(const BenchmarkManifest *base, const json_t *entry, BenchmarkManifest *manifest) {
    manifest->summary = base->summary;
    manifest->time_name = base->time_name;
    manifest->kind = base->kind;
    manifest->default_sizes = base->default_sizes;
    manifest->max_size = base->max_size;
    manifest->size_multiple = base->size_multiple;
    manifest->inputs = base->inputs;
    manifest->writes_output = base->writes_output;
    manifest->has_inexact_output = base->has_inexact_output;
    manifest->is_sizeless = base->is_sizeless;
    if (!json_object_get(entry, "params"))
        EACH (parameter, &base->parameters)
            PUSH(&manifest->parameters, *parameter);
    /* A benchmark that was not built has nothing to inherit, so its Python variants cannot run either. */
    if (!json_object_get(entry, "kind"))
        manifest->missing_package = base->missing_package;
}

static Status add_benchmark(const json_t *file, const json_t *entry, const char *program,
                            BenchmarkManifests *benchmarks) {
    AUTO(manifest_free) BenchmarkManifest manifest = manifest_create("", "");
    manifest.program = text_intern(program);
    manifest.is_python = json_object_get(file, "python") || json_object_get(entry, "python");
    TRY(schema_decode_parsed(&runtime_schema, file, &manifest));
    if (json_object_get(entry, "python"))
        strings_free(&manifest.python_modules);
    const BenchmarkManifest *base =
        manifests_find(benchmarks, json_string_value(json_object_get(entry, "name")), nullptr);
    if (base && json_object_get(file, "python"))
        inherit_fields(base, entry, &manifest);
    TRY(schema_decode_parsed(&benchmark_schema, entry, &manifest));
    PUSH(benchmarks, STEAL(manifest));
    return STATUS_OK;
}

Status manifest_file_read(const char *directory, const char *name, BenchmarkManifests *benchmarks,
                          PresetManifests *presets) {
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    json_error_t error;
    json_auto_t *file = json_load_file(path, 0, &error);
    if (!file)
        return FAILURE(STATUS_BAD_INPUT, "%s", error.text);
    const char *program_name = json_string_value(json_object_get(file, "program"));
    AUTO_FREE char *program = text_format("%s/%s", directory, program_name ? program_name : "");
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(file, "benchmarks"), index, entry)
        if (add_benchmark(file, entry, program, benchmarks))
            return FAILURE(STATUS_BAD_INPUT, "in benchmark %zu, %s", index + 1, error_get_message());
    return schema_decode_parsed(&presets_schema, json_object_get(file, "presets"), presets);
}
