#include "harness/storage/run_reader.h"

#include "harness/storage/record_schemas.h"
#include "harness/storage/redaction.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/sysinfo.h>

bool directory_is_run(const char *directory) {
    AUTO_FREE char *path = text_format("%s/" EVENTS_FILE, directory);
    return file_exists(path);
}

static Status report_missing_run(const char *path) {
    if (!file_exists(path))
        return FAILURE(STATUS_BAD_INPUT, "%s is not a run: there is no such directory", path);
    error_set("%s is not a run: name a directory that `mpimeter run` or `mpimeter import` wrote", path);
    AUTO(strings_free) Strings names = directory_list(path);
    EACH (name, &names) {
        AUTO_FREE char *child = path_join(path, *name);
        if (**name != '.' && directory_is_run(child))
            error_set("%s is not a run, but holds runs; name one of those, such as %s", path, child);
    }
    return STATUS_BAD_INPUT;
}

static bool has_supported_format(const RunHeader *header) {
    return text_equals(header->format, RUN_FORMAT_NAME) && header->format_version >= 1 &&
           header->format_version <= RUN_FORMAT_VERSION;
}

typedef struct {
    Run *run;
    size_t line_count;
} EventReader;

/* The schema decodes `format` and `version` first. Nothing else in a file of another format is an error. */
static Status read_event(const char *line, size_t size, void *context) {
    EventReader *reader = context;
    Run *run = reader->run;
    if (!reader->line_count++) {
        Status status = schema_decode(&run_header_schema, line, size, &run->header);
        return *run->header.format && !has_supported_format(&run->header) ? STATUS_OK : status;
    }
    if (!has_supported_format(&run->header))
        return STATUS_OK;
    RunEvent event;
    TRY(run_event_decode(line, size, &event));
    if (text_equals(event.name, "note"))
        strings_add(&run->notes, event.text);
    run->complete |= text_equals(event.name, "complete");
    return STATUS_OK;
}

static Status read_events(Run *run) {
    AUTO_FREE char *path = text_format("%s/" EVENTS_FILE, run->path);
    if (!file_exists(path))
        return report_missing_run(run->path);
    EventReader reader = {.run = run};
    run->header = run_header_create();
    TRY(schema_read_lines(path, read_event, &reader));
    strings_remove_duplicates(&run->notes);
    if (!reader.line_count)
        return FAILURE(STATUS_BAD_INPUT,
                       "the run %s was ended as it began, and holds nothing; start it again", run->path);
    if (has_supported_format(&run->header))
        return STATUS_OK;
    if (!text_equals(run->header.format, RUN_FORMAT_NAME) || run->header.format_version < 1)
        return FAILURE(STATUS_BAD_INPUT, "%s, line 1 is not the header of a run", path);
    return FAILURE(STATUS_BAD_INPUT,
                   "%s has format version %d, and this release reads up to %d; upgrade mpimeter", path,
                   run->header.format_version, RUN_FORMAT_VERSION);
}

Status run_read_header(const char *path, RunHeader *header) {
    AUTO(run_free) Run run = {.path = text_copy(path)};
    *header = run_header_create();
    TRY(read_events(&run));
    *header = STEAL(run.header);
    return STATUS_OK;
}

/* Imported points have only a median. */
static Status fill_missing_times(Measurement *measurement) {
    if (*measurement->error)
        return STATUS_OK;
    measurement->mean = measurement->mean ? measurement->mean : measurement->median;
    measurement->min = measurement->min ? measurement->min : measurement->median;
    if (measurement->median > 0 && measurement->mean > 0 && measurement->min > 0)
        return STATUS_OK;
    return FAILURE(STATUS_BAD_INPUT, "it has neither positive times nor an 'error'");
}

static Status read_launch(const char *line, size_t size, void *context) {
    LaunchRecords *launches = context;
    RESERVE(launches, 1);
    LaunchRecord *launch = &launches->items[launches->count++];
    schema_initialize(&launch_record_schema, launch);
    TRY(schema_decode(&launch_record_schema, line, size, launch));
    if (!*launch->identity.benchmark)
        return FAILURE(STATUS_BAD_INPUT, "'benchmark' is empty");
    for (size_t i = 0; i < launch->measurements.count; i++)
        if (fill_missing_times(&launch->measurements.items[i]))
            return FAILURE(STATUS_BAD_INPUT, "in point %zu, %s", i + 1, error_get_message());
    return STATUS_OK;
}

static size_t count_successes(const LaunchRecord *launch) {
    size_t success_count = 0;
    EACH (measurement, &launch->measurements)
        success_count += !*measurement->error;
    return success_count;
}

/* Of a failed launch and its retry by --resume, marks the one with fewer successful measurements. */
static bool *find_replaced_launches(const LaunchRecords *launches) {
    bool *is_replaced = memory_allocate(launches->count + 1, sizeof *is_replaced);
    AUTO_FREE size_t *kept_by_slot = memory_allocate(launches->count + 1, sizeof *kept_by_slot);
    AUTO(string_map_free) StringMap slots = {};
    for (size_t i = 0; i < launches->count; i++) {
        const LaunchRecord *launch = &launches->items[i];
        if (launch->job < 0 || launch->round < 0)
            continue;
        char key[32];
        snprintf(key, sizeof key, "%d %d", launch->job, launch->round);
        size_t slot_count = slots.keys.count, slot = string_map_intern(&slots, key);
        const LaunchRecord *earlier = &launches->items[kept_by_slot[slot]];
        if (slot < slot_count && launch_record_get_error(earlier)) {
            bool is_worse =
                launch_record_get_error(launch) && count_successes(launch) < count_successes(earlier);
            is_replaced[is_worse ? i : kept_by_slot[slot]] = true;
        }
        if (!is_replaced[i])
            kept_by_slot[slot] = i;
    }
    return is_replaced;
}

static void drop_replaced_launches(LaunchRecords *launches) {
    AUTO_FREE bool *is_replaced = find_replaced_launches(launches);
    size_t kept_count = 0;
    for (size_t i = 0; i < launches->count; i++)
        if (is_replaced[i])
            launch_record_free(&launches->items[i]);
        else
            launches->items[kept_count++] = launches->items[i];
    launches->count = kept_count;
}

static void redact_run(Run *run) {
    AUTO(strings_free) Strings credentials = {};
    redaction_redact_run(&run->header, &run->launches, &credentials);
    EACH (note, &run->notes) {
        const char *redacted = redaction_redact_text(*note, &credentials);
        free(*note);
        *note = text_copy(redacted);
    }
}

/* After a failure the run is empty. */
static Status read_run(Run *result, const char *path, size_t index) {
    *result = (Run){};
    AUTO(run_free) Run run = {.path = text_copy(path)};
    AUTO_FREE char *launches_path = text_format("%s/" LAUNCHES_FILE, path);
    TRY(read_events(&run));
    TRY(schema_read_lines(launches_path, read_launch, &run.launches));
    redact_run(&run);
    drop_replaced_launches(&run.launches);
    run.header.fingerprint = schema_compute_fingerprint(&run_header_schema, &run.header);
    EACH (launch, &run.launches)
        launch->fingerprint = schema_compute_fingerprint(&launch_record_schema, launch);
    run_create_results(&run, index);
    *result = STEAL(run);
    return STATUS_OK;
}

Status runs_append_run(Runs *runs, const char *path) {
    Run run;
    TRY(read_run(&run, path, runs->count));
    PUSH(runs, run);
    return STATUS_OK;
}

/* Parsing is nearly all the cost of a long history, so threads share it. */
typedef struct {
    const Strings *paths;
    Runs *runs; /* has capacity for all paths */
    atomic_size_t next_index;
} ReadQueue;

static void *read_queued_runs(void *context) {
    ReadQueue *queue = context;
    for (size_t i; (i = queue->next_index++) < queue->paths->count;) {
        size_t index = queue->runs->count + i;
        read_run(&queue->runs->items[index], queue->paths->items[i], index);
    }
    return nullptr;
}

static Status read_runs_in_parallel(Runs *runs, const Strings *paths) {
    constexpr size_t MAX_EXTRA_THREADS = 7;
    RESERVE(runs, paths->count + 1);
    ReadQueue queue = {paths, runs, 0};
    pthread_t threads[MAX_EXTRA_THREADS];
    size_t thread_count = 0, core_count = (size_t)get_nprocs();
    while (thread_count < MAX_EXTRA_THREADS && thread_count + 1 < core_count &&
           thread_count + 1 < paths->count &&
           pthread_create(&threads[thread_count], nullptr, read_queued_runs, &queue) == 0)
        thread_count++;
    read_queued_runs(&queue);
    while (thread_count)
        pthread_join(threads[--thread_count], nullptr);
    Status status = STATUS_OK;
    Run *added = runs->items + runs->count;
    for (size_t i = 0; i < paths->count; i++) {
        /* Error messages are thread-local, so the first run that failed is read again in this thread. */
        if (!status && !added[i].path)
            status = read_run(&added[i], paths->items[i], runs->count);
        if (status)
            run_free(&added[i]);
        else
            runs->count++;
    }
    return status;
}

Status runs_read(Runs *runs, const Strings *paths) {
    AUTO(strings_free) Strings distinct = {};
    AUTO(string_map_free) StringMap seen = {};
    EACH (path, paths) {
        AUTO_FREE char *resolved = realpath(*path, nullptr);
        if (string_map_add(&seen, resolved ? resolved : *path))
            strings_add(&distinct, *path);
    }
    return read_runs_in_parallel(runs, &distinct);
}
