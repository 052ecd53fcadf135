#include "harness/storage/run_copy.h"

#include "harness/storage/record_schemas.h"
#include "harness/storage/redaction.h"
#include "harness/util/scope.h"

typedef struct {
    Bytes *events, *launches;
    Strings credentials;
} RunCopy;

static void free_copy(RunCopy *copy) {
    strings_free(&copy->credentials);
}

/* `record` was decoded from `line`, and had `fingerprint` before it was redacted. */
static Status append_line(Bytes *lines, const char *line, size_t size, const Schema *schema,
                          const void *record, uint64_t fingerprint) {
    if (schema_compute_fingerprint(schema, record) == fingerprint) {
        bytes_append(lines, line, size);
        PUSH(lines, '\n');
    } else {
        schema_encode(schema, record, lines);
    }
    return STATUS_OK;
}

static Status copy_launch(const char *line, size_t size, void *context) {
    RunCopy *copy = context;
    AUTO(launch_record_free) LaunchRecord launch = {};
    schema_initialize(&launch_record_schema, &launch);
    TRY(schema_decode(&launch_record_schema, line, size, &launch));
    uint64_t fingerprint = schema_compute_fingerprint(&launch_record_schema, &launch);
    redaction_redact_launch(&launch, &copy->credentials);
    return append_line(copy->launches, line, size, &launch_record_schema, &launch, fingerprint);
}

static Status copy_header(RunCopy *copy, const char *line, size_t size) {
    AUTO(run_header_free) RunHeader header = run_header_create();
    TRY(schema_decode(&run_header_schema, line, size, &header));
    uint64_t fingerprint = schema_compute_fingerprint(&run_header_schema, &header);
    redaction_redact_run(&header, nullptr, &copy->credentials);
    return append_line(copy->events, line, size, &run_header_schema, &header, fingerprint);
}

static Status copy_event(const char *line, size_t size, void *context) {
    RunCopy *copy = context;
    if (!copy->events->count)
        return copy_header(copy, line, size);
    RunEvent event;
    TRY(run_event_decode(line, size, &event));
    uint64_t fingerprint = schema_compute_fingerprint(&run_event_schema, &event);
    event.text = redaction_redact_text(event.text, &copy->credentials);
    return append_line(copy->events, line, size, &run_event_schema, &event, fingerprint);
}

/* The launches come first, since the plan and the notes may quote their credentials. */
Status run_copy_redacted_lines(const char *path, Bytes *events, Bytes *launches) {
    AUTO(free_copy) RunCopy copy = {.events = events, .launches = launches};
    AUTO_FREE char *events_path = text_format("%s/" EVENTS_FILE, path),
                   *launches_path = text_format("%s/" LAUNCHES_FILE, path);
    TRY(schema_read_lines(launches_path, copy_launch, &copy));
    return schema_read_lines(events_path, copy_event, &copy);
}
