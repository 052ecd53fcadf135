/* Whatever an importer accepts is stored as a run that opens and can be shown. */
#include "harness/importers/importer.h"
#include "harness/storage/run_reader.h"
#include "harness/storage/run_writer.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"

static void store_and_show_run(LaunchRecords *launches, size_t choice) {
    char *directory = scratch_create_directory("run");
    RunHeader header = run_header_create();
    RunWriter writer;
    REQUIRE(run_writer_create(&writer, directory, &header) == STATUS_OK);
    REQUIRE(run_writer_add_summaries(&writer, launches) == STATUS_OK);
    run_writer_close(&writer);
    Runs runs = {};
    REQUIRE(runs_append_run(&runs, directory) == STATUS_OK && runs.items[0].results.count);
    outputs_check_reports(&runs, choice);
    runs_free(&runs);
    free(directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *path = scratch_write_file("log", data, size);
    Import import = {.source = SOURCE_IMPORTED};
    Status status = import_read_file(&import, path);
    require_success_or_input_error(status);
    if (!status)
        store_and_show_run(&import.launches, size);
    import_free(&import);
    free(path);
    return 0;
}
