#include "tests/support/testing.h"

#include "harness/storage/run_reader.h"
#include "harness/storage/run_writer.h"
#include "harness/util/files.h"
#include "harness/util/random.h"
#include "harness/util/scope.h"

#include <math.h>

static constexpr int LAUNCH_COUNT = 5;

static void add_launch(RunWriter *writer, int round) {
    AUTO(launch_record_free) LaunchRecord launch = launch_record_create();
    launch.identity.benchmark = "b";
    launch.identity.ranks = launch.identity.threads = 1;
    launch.job = 0;
    launch.round = round;
    Measurement measurement = measurement_create(8);
    PUSH(&measurement.samples, 9.0 + round);
    PUSH(&measurement.samples, 1.0 + round);
    PUSH(&measurement.samples, 2.0 + round);
    PUSH(&launch.measurements, measurement);
    assert_ok(run_writer_add_launch(writer, &launch));
}

static void write_run(const char *directory) {
    AUTO(run_writer_close) RunWriter writer = {};
    RunHeader header = run_header_create();
    assert_ok(run_writer_create(&writer, directory, &header));
    for (int round = 0; round < LAUNCH_COUNT; round++)
        add_launch(&writer, round);
}

static size_t count_lines(const char *data, size_t size) {
    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += data[i] == '\n';
    return lines;
}

TEST(truncated_run_opens_and_accepts_more_launches) {
    Random random = {1};
    for (int attempt = 0; attempt < 20; attempt++) {
        char directory[] = "/tmp/mpimeter-test-XXXXXX", *data;
        assert_non_null(mkdtemp(directory));
        write_run(directory);
        char *path = text_format("%s/launches.jsonl", directory);
        size_t size;
        assert_ok(file_read(path, 1 << 20, &data, &size));
        size = random_generate_below(&random, size + 1);
        assert_int_equal(truncate(path, (off_t)size), 0);
        size_t kept = count_lines(data, size);

        RunWriter writer;
        Runs runs = {};
        assert_ok(runs_append_run(&runs, directory));
        assert_ok(run_writer_reopen(&writer, directory));
        add_launch(&writer, (int)kept);
        run_writer_close(&writer);
        assert_ok(runs_append_run(&runs, directory));
        assert_int_equal(runs.items[0].results.count, kept);
        assert_int_equal(runs.items[1].results.count, kept + 1);
        assert_false(runs.items[1].complete);
        for (size_t i = 0; i <= kept; i++) {
            const Result *result = &runs.items[1].results.items[i];
            assert_true(result->min == 1.0 + i && result->median == 2.0 + i && result->mean == 4.0 + i);
        }
        runs_free(&runs);
        directory_remove(directory);
        free(data);
        free(path);
    }
}

static Status read_run_text(const char *events, const char *launches, Runs *runs) {
    char directory[] = "/tmp/mpimeter-test-XXXXXX";
    assert_non_null(mkdtemp(directory));
    for (int i = 0; i < 2; i++) {
        AUTO_FREE char *path = text_format("%s/%s.jsonl", directory, i ? "launches" : "run");
        AtomicFile file;
        assert_ok(file_begin(path, &file));
        fputs(i ? launches : events, file.stream);
        assert_ok(file_commit(&file));
    }
    Status status = runs_append_run(runs, directory);
    directory_remove(directory);
    return status;
}

TEST(newer_format_version_is_rejected_with_upgrade_hint) {
    AUTO(runs_free) Runs runs = {};
    assert_int_equal(
        read_run_text("{\"plan\": 1, \"format\": \"mpimeter-run\", \"version\": 2}\n[]\n", "[]\n", &runs),
        STATUS_BAD_INPUT);
    assert_non_null(strstr(error_get_message(), "upgrade mpimeter"));
}

TEST(optional_fields_take_their_defaults) {
    AUTO(runs_free) Runs runs = {};
    assert_ok(read_run_text("{\"format\": \"mpimeter-run\", \"version\": 1, \"label\": \"l\"}\n"
                            "{\"event\": \"unknown\", \"text\": 1}\n",
                            "{\"benchmark\": \"b\", \"source\": \"measured\", \"version\": 1, \"ranks\": 2, "
                            "\"threads\": 1, \"input\": \"i\", \"points\": [{\"bytes\": 8, \"median\": 3}, "
                            "{\"bytes\": 16, \"median\": 1, \"error\": \"\"}]}\n",
                            &runs));
    assert_int_equal(runs.items[0].results.count, 2);
    const Result *results = runs.items[0].results.items;
    assert_true(!results[0].error && results[0].mean == 3 && results[0].min == 3);
    assert_string_equal(results[0].key.label, "l");
    assert_string_equal(results[0].key.input, "i");
    assert_int_equal(results[0].launch->identity.kind, KIND_GROUP);
    assert_true(results[1].error && isnan(results[1].median));
}

TEST(results_are_grouped_only_by_equal_keys) {
    Result same = {.key = {"b", "v", "i", "p", "f", "measured", "l", 1, 2, 1, 8}}, results[13];
    for (size_t i = 0; i < COUNT_OF(results); i++)
        results[i] = same;
    results[1].key.benchmark = results[2].key.variant = results[3].key.input = results[4].key.parameters =
        "x";
    results[5].key.fabric = results[6].key.source = results[7].key.label = "x";
    results[8].key.version = results[9].key.ranks = results[10].key.threads = 7;
    results[11].key.bytes += (uint64_t)1 << 32;
    Points points = points_group(&(Run){.results = {results, COUNT_OF(results), 0}}, 1);
    assert_int_equal(points.count, COUNT_OF(results) - 1);
    assert_int_equal(points.items[0].results.count, 2);
    points_free(&points);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(newer_format_version_is_rejected_with_upgrade_hint),
                                       cmocka_unit_test(optional_fields_take_their_defaults),
                                       cmocka_unit_test(truncated_run_opens_and_accepts_more_launches),
                                       cmocka_unit_test(results_are_grouped_only_by_equal_keys)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
