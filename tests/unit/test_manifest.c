#include "harness/protocol/manifest.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "tests/support/testing.h"

static constexpr char WORKER_MANIFEST[] =
    "{\"program\": \"worker\", \"benchmarks\": ["
    " {\"name\": \"count\", \"variant\": \"c\", \"kind\": \"kernel\", \"version\": 3, \"summary\": "
    "\"counts\","
    "  \"largest\": 64, \"inputs\": \"zipf\", \"answer\": true, \"threads\": true,"
    "  \"params\": [{\"name\": \"n\", \"type\": \"integer\", \"initial\": \"2\", \"high\": 9}]},"
    " {\"name\": \"unbuilt\", \"variant\": \"c\", \"missing\": \"libfoo-dev\"}]}";

static Status read_manifest_text(const char *text, BenchmarkManifests *benchmarks) {
    char path[] = "/tmp/mpimeter-manifest-XXXXXX";
    AUTO_CLOSE int descriptor = mkstemp(path);
    assert_true(file_write_all(descriptor, text, strlen(text)));
    AUTO_FREE PresetManifests presets = {};
    Status status = manifest_file_read("/tmp", basename(path), benchmarks, &presets);
    unlink(path);
    return status;
}

static void free_manifests(BenchmarkManifests *benchmarks) {
    EACH (manifest, benchmarks)
        manifest_free(manifest);
    free(benchmarks->items);
}

/* Reads WORKER_MANIFEST and then a Python manifest with one entry, and returns that entry. */
static const BenchmarkManifest *read_python_variant(const char *entry, BenchmarkManifests *benchmarks) {
    AUTO_FREE char *text = text_format("{\"program\": \"a.py\", \"python\": [\"numpy\"], \"package\": \"p\","
                                       " \"mpi\": false, \"benchmarks\": [{\"variant\": \"python\", %s}]}",
                                       entry);
    assert_ok(read_manifest_text(WORKER_MANIFEST, benchmarks));
    assert_ok(read_manifest_text(text, benchmarks));
    assert_int_equal(benchmarks->count, 3);
    return &benchmarks->items[2];
}

TEST(python_variant_inherits_documented_keys_only) {
    AUTO(free_manifests) BenchmarkManifests benchmarks = {};
    const BenchmarkManifest *variant = read_python_variant("\"name\": \"count\"", &benchmarks);
    assert_true(variant->kind == KIND_KERNEL && variant->max_size == 64 && variant->writes_output);
    assert_string_equal(variant->summary, "counts");
    assert_string_equal(parameters_find(&variant->parameters, "n")->default_value, "2");
    assert_true(variant->version == 1 && !variant->uses_threads);
    assert_true(variant->is_python && !variant->uses_mpi &&
                strings_contain(&variant->python_modules, "numpy"));
    assert_string_equal(variant->program, "/tmp/a.py");
}

TEST(python_variant_overrides_with_empty_values) {
    AUTO(free_manifests) BenchmarkManifests benchmarks = {};
    const BenchmarkManifest *variant =
        read_python_variant("\"name\": \"count\", \"largest\": 0, \"inputs\": \"\", \"answer\": false,"
                            " \"params\": [], \"python\": [], \"mpi\": true",
                            &benchmarks);
    assert_true(!variant->max_size && !*variant->inputs && !variant->writes_output);
    assert_true(!variant->parameters.count && !variant->python_modules.count && variant->uses_mpi);
}

TEST(python_variant_of_unbuilt_benchmark_reports_package) {
    AUTO(free_manifests) BenchmarkManifests benchmarks = {};
    assert_string_equal(read_python_variant("\"name\": \"unbuilt\"", &benchmarks)->missing_package,
                        "libfoo-dev");
}

TEST(invalid_value_error_reports_key) {
    AUTO(free_manifests) BenchmarkManifests benchmarks = {};
    assert_int_equal(
        read_manifest_text("{\"benchmarks\": [{\"name\": \"a\", \"variant\": \"b\", \"kind\": \"trio\"}]}",
                           &benchmarks),
        STATUS_BAD_INPUT);
    assert_string_equal(error_get_message(), "in benchmark 1, 'kind' must be one of pair, group, kernel");
    assert_int_equal(benchmarks.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(python_variant_inherits_documented_keys_only),
        cmocka_unit_test(python_variant_overrides_with_empty_values),
        cmocka_unit_test(python_variant_of_unbuilt_benchmark_reports_package),
        cmocka_unit_test(invalid_value_error_reports_key),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
