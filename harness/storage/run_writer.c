#include "harness/storage/run_writer.h"

#include "harness/storage/record_schemas.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"
#include "harness/version.h"

#include <errno.h>
#include <fcntl.h>
#include <gsl/gsl_statistics_double.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

const char *run_get_timestamp(void) {
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(nullptr)}));
    return text_intern(text);
}

/* A failed write is truncated, so that the next record starts on a line of its own. */
static Status append_lines(const RunWriter *writer, int file, const Bytes *lines) {
    off_t end = lseek(file, 0, SEEK_END);
    if (file_write_all(file, lines->items, lines->count) && fdatasync(file) == 0)
        return STATUS_OK;
    error_set_errno("cannot write to the run %s", writer->path);
    if (ftruncate(file, end) != 0)
        error_set("%s; its last line is cut off", error_get_message());
    return STATUS_FAILED;
}

static Status append_record(const RunWriter *writer, int file, const Schema *schema, const void *record) {
    AUTO_FREE Bytes line = {};
    schema_encode(schema, record, &line);
    return append_lines(writer, file, &line);
}

static Status open_file(const RunWriter *writer, const char *name, int flags, int *file) {
    AUTO_FREE char *path = text_format("%s/%s", writer->path, name);
    *file = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0666);
    if (*file < 0)
        return FAILURE_ERRNO(errno == ENOSPC ? STATUS_FAILED : STATUS_BAD_INPUT, "cannot write %s", path);
    return STATUS_OK;
}

/* EVENTS_FILE comes last: once it has its header, the directory is a readable run. */
static Status open_files(RunWriter *writer, int flags) {
    TRY(open_file(writer, LAUNCHES_FILE, flags, &writer->launches));
    TRY(open_file(writer, SAMPLES_FILE, flags | O_CREAT, &writer->samples));
    TRY(open_file(writer, EVENTS_FILE, flags, &writer->events));
    if (flock(writer->events, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAILURE(STATUS_BAD_INPUT, "another mpimeter is writing %s; wait for it to end", writer->path);
    return STATUS_OK;
}

Status run_create_unique_directory(const char *parent, char **path) {
    TRY(directory_create(parent));
    char timestamp[32];
    strftime(timestamp, sizeof timestamp, "%Y-%m-%d-%H%M%S", localtime(&(time_t){time(nullptr)}));
    for (int attempt = 1;; attempt++) {
        free(*path);
        *path = attempt == 1 ? text_format("%s/%s", parent, timestamp)
                             : text_format("%s/%s-%d", parent, timestamp, attempt);
        if (mkdir(*path, 0777) == 0)
            return STATUS_OK;
        if (errno != EEXIST)
            return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot create the directory %s", *path);
    }
}

static Status report_nonempty_directory(const char *path) {
    return FAILURE(STATUS_BAD_INPUT, "%s is not empty, and a run is never overwritten; choose another --out",
                   path);
}

/* A writer that is killed before it writes the header leaves only these. */
static bool is_empty_run_file(const char *directory, const char *name) {
    bool is_run_file = false;
    for (size_t i = 0; i < COUNT_OF(run_file_names); i++)
        is_run_file |= text_equals(name, run_file_names[i]);
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    struct stat metadata;
    return is_run_file && lstat(path, &metadata) == 0 && metadata.st_size == 0;
}

static Status create_files(RunWriter *writer) {
    TRY(writer->path ? directory_create(writer->path)
                     : run_create_unique_directory("results", &writer->path));
    AUTO(strings_free) Strings names = directory_list(writer->path);
    EACH (name, &names)
        if (!is_empty_run_file(writer->path, *name))
            return report_nonempty_directory(writer->path);
    TRY(open_files(writer, O_CREAT | (names.count ? 0 : O_EXCL)));
    return lseek(writer->events, 0, SEEK_END) > 0 ? report_nonempty_directory(writer->path) : STATUS_OK;
}

static RunWriter initialize_writer(const char *path) {
    return (RunWriter){.path = path ? text_copy(path) : nullptr, .events = -1, .launches = -1, .samples = -1};
}

Status run_writer_create(RunWriter *writer, const char *path, RunHeader *header) {
    *writer = initialize_writer(nullptr);
    AUTO(run_writer_close) RunWriter opened = initialize_writer(path);
    TRY(create_files(&opened));
    header->format = RUN_FORMAT_NAME;
    header->format_version = RUN_FORMAT_VERSION;
    header->release = MPIMETER_VERSION;
    if (!*header->started)
        header->started = run_get_timestamp();
    TRY(append_record(&opened, opened.events, &run_header_schema, header));
    *writer = STEAL(opened);
    return STATUS_OK;
}

/* Truncates the file at its first line that is incomplete, or whose integer `id_key` exceeds `max_id`.
 * Returns the largest id before that line, or -1 with errno set. */
static int64_t truncate_records(int file, const char *id_key, int64_t max_id) {
    int duplicate = dup(file);
    FILE *stream = duplicate < 0 ? nullptr : fdopen(duplicate, "r");
    if (!stream) {
        scope_close_descriptor(&duplicate);
        return -1;
    }
    const Schema id_schema = OBJECT_SCHEMA(int64_t, {.key = id_key, .schema = &schema_int64});
    char *line = nullptr;
    size_t capacity = 0;
    off_t kept_bytes = 0;
    int64_t last_id = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stream)) > 0 && line[size - 1] == '\n';
         kept_bytes += size) {
        int64_t id = 0;
        if (schema_decode(&id_schema, line, (size_t)size, &id))
            continue;
        if (id > max_id)
            break;
        last_id = id > last_id ? id : last_id;
    }
    bool is_read = !ferror(stream);
    free(line);
    fclose(stream);
    return is_read && ftruncate(file, kept_bytes) == 0 ? last_id : -1;
}

Status run_writer_reopen(RunWriter *writer, const char *path) {
    *writer = initialize_writer(nullptr);
    AUTO(run_writer_close) RunWriter opened = initialize_writer(path);
    TRY(open_files(&opened, 0));
    opened.last_id = truncate_records(opened.launches, "id", INT64_MAX);
    if (opened.last_id < 0 || truncate_records(opened.samples, "launch", opened.last_id) < 0 ||
        truncate_records(opened.events, "", INT64_MAX) < 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write to the run %s", path);
    *writer = STEAL(opened);
    return STATUS_OK;
}

/* Reorders `seconds`. */
static void summarize_samples(Measurement *measurement, Doubles *seconds) {
    measurement->mean = gsl_stats_mean(seconds->items, 1, seconds->count);
    measurement->min = gsl_stats_min(seconds->items, 1, seconds->count);
    measurement->median = gsl_stats_median(seconds->items, 1, seconds->count);
}

Status run_writer_add_launch(RunWriter *writer, LaunchRecord *launch) {
    launch->id = writer->last_id + 1;
    AUTO_FREE Bytes lines = {};
    EACH (measurement, &launch->measurements) {
        AUTO_FREE Doubles seconds = STEAL(measurement->samples);
        SampleRecord record = {launch->id, measurement - launch->measurements.items,
                               STEAL(measurement->batch), seconds};
        if (seconds.count && !*measurement->error) {
            schema_encode(&sample_record_schema, &record, &lines);
            summarize_samples(measurement, &seconds);
        }
    }
    TRY(append_lines(writer, writer->samples, &lines));
    TRY(append_record(writer, writer->launches, &launch_record_schema, launch));
    writer->last_id = launch->id;
    return STATUS_OK;
}

Status run_writer_add_summaries(RunWriter *writer, LaunchRecords *launches) {
    AUTO_FREE Bytes lines = {};
    EACH (launch, launches) {
        launch->id = ++writer->last_id;
        schema_encode(&launch_record_schema, launch, &lines);
    }
    return append_lines(writer, writer->launches, &lines);
}

Status run_writer_add_note(RunWriter *writer, const char *text) {
    return append_record(writer, writer->events, &run_event_schema,
                         &(RunEvent){.name = "note", .text = text});
}

Status run_writer_mark_complete(RunWriter *writer) {
    return append_record(writer, writer->events, &run_event_schema,
                         &(RunEvent){.name = "complete", .timestamp = run_get_timestamp()});
}

void run_writer_close(RunWriter *writer) {
    if (!writer->path)
        return;
    scope_close_descriptor(&writer->events);
    scope_close_descriptor(&writer->launches);
    scope_close_descriptor(&writer->samples);
    free(writer->path);
    *writer = initialize_writer(nullptr);
}

void run_writer_discard(RunWriter *writer, bool keep_directory) {
    for (size_t i = 0; i < COUNT_OF(run_file_names); i++) {
        AUTO_FREE char *path = text_format("%s/%s", writer->path, run_file_names[i]);
        unlink(path);
    }
    if (!keep_directory)
        rmdir(writer->path);
    run_writer_close(writer);
}
