#include "harness/importers/import.h"

#include "harness/util/scope.h"

#include <math.h>

void import_free(Import *import) {
    launch_records_free(&import->launches);
    string_map_free(&import->contents);
    strings_free(&import->content_paths);
    string_map_free(&import->series);
    string_map_free(&import->annotation_keys);
    free(import->first_tables.items);
    strings_free(&import->annotations);
    strings_free(&import->column_options);
    strings_free(&import->notes);
}

int import_count_messages(const char *benchmark) {
    return text_equals(benchmark, TWO_WAY_STREAM)
               ? 2
               : text_equals(benchmark, PING_PONG) || text_equals(benchmark, STREAM);
}

LaunchRecord *import_begin_launch(Import *import, const char *path, const char *benchmark,
                                  const char *variant) {
    LaunchRecord launch = launch_record_create();
    launch.identity = (JobIdentity){.benchmark = text_intern(benchmark),
                                    .variant = text_intern(variant),
                                    .time_name = text_equals(benchmark, PING_PONG) ? "latency" : "",
                                    .input = "",
                                    .parameters = "",
                                    .fabric = text_intern(import->fabric ? import->fabric : "unknown"),
                                    .version = 1,
                                    .ranks = 2,
                                    .threads = 1,
                                    .kind = KIND_PAIR,
                                    .source = import->source};
    launch.file = text_intern(path);
    PUSH(&import->launches, launch);
    return &import->launches.items[import->launches.count - 1];
}

void import_add_parameter(LaunchRecord *launch, const char *name, const char *value) {
    const char *others = launch->identity.parameters;
    AUTO_FREE char *parameters = text_format("%s%s%s=%s", others, *others ? " " : "", name, value);
    launch->identity.parameters = text_intern(parameters);
}

void import_add_time(LaunchRecord *launch, uint64_t bytes, double seconds, double resolution) {
    if (!(seconds > 0) || !isfinite(seconds)) {
        import_add_failure(launch, bytes, "the log rounds its result to zero");
        return;
    }
    Measurement measurement = measurement_create(bytes);
    measurement.median = seconds;
    measurement.volume = (double)bytes * import_count_messages(launch->identity.benchmark);
    measurement.resolution = resolution > 0 ? resolution : 0;
    PUSH(&launch->measurements, measurement);
}

void import_add_failure(LaunchRecord *launch, uint64_t bytes, const char *error) {
    Measurement measurement = measurement_create(bytes);
    measurement.error = error;
    PUSH(&launch->measurements, measurement);
}

const char *import_join_words(const Strings *words) {
    AUTO_FREE char *joined = strings_join(words, " ");
    return text_intern(joined);
}
