#include "harness/model/launch_record.h"

#include "harness/util/scope.h"

const char *const benchmark_kind_names[] = {"pair", "group", "kernel", nullptr};
const char *const source_names[] = {"measured", "emulated", "simulated", "imported", "published", nullptr};
const char *const verification_names[] = {"", "contradicted", "unverified", "verified", nullptr};
const char *const flag_names[] = {"oversubscribed",  "shared-cores",     "launch-included",
                                  "one-host",        "far-from-adapter", "staged-counters",
                                  "above-link-rate", "busy-host",        nullptr};

Measurement measurement_create(uint64_t bytes) {
    return (Measurement){.bytes = bytes, .input = "", .error = "", .checksum = ""};
}

double measurement_get_value(const Measurement *measurement, const char *name, double fallback) {
    EACH (metric, &measurement->values)
        if (text_equals(metric->name, name))
            return metric->value;
    return fallback;
}

void measurement_free(Measurement *measurement) {
    strings_free(&measurement->endpoints);
    free(STEAL(measurement->values).items);
    free(STEAL(measurement->samples).items);
}

LaunchRecord launch_record_create(void) {
    return (LaunchRecord){
        .job = -1,
        .round = -1,
        .identity =
            {.benchmark = "", .variant = "", .time_name = "", .input = "", .parameters = "", .fabric = ""},
        .label = "",
        .started = "",
        .mpi_version = "",
        .filesystem = "",
        .file = "",
        .tool = "",
        .traffic = {.counted = -1, .detected_transport = ""}};
}

const char *launch_record_get_error(const LaunchRecord *launch) {
    EACH (measurement, &launch->measurements)
        if (*measurement->error)
            return measurement->error;
    return nullptr;
}

void launch_record_free(LaunchRecord *launch) {
    EACH (measurement, &launch->measurements)
        measurement_free(measurement);
    free(launch->measurements.items);
    free(launch->identity.options.items);
    free(launch->settings.items);
    free(launch->digests.items);
    free(launch->placement.items);
    free(launch->traffic.sent.items);
    strings_free(&launch->command);
    host_infos_free(&launch->hosts);
    *launch = launch_record_create();
}

void launch_records_free(LaunchRecords *launches) {
    EACH (launch, launches)
        launch_record_free(launch);
    free(STEAL(*launches).items);
}

bool job_identities_are_equal(const JobIdentity *a, const JobIdentity *b) {
    return text_equals(a->benchmark, b->benchmark) && text_equals(a->variant, b->variant) &&
           text_equals(a->time_name, b->time_name) && text_equals(a->input, b->input) &&
           text_equals(a->parameters, b->parameters) && text_equals(a->fabric, b->fabric) &&
           a->version == b->version && a->ranks == b->ranks && a->threads == b->threads &&
           a->kind == b->kind && a->source == b->source && settings_are_equal(&a->options, &b->options);
}

Strings flags_list_names(FlagSet flags) {
    Strings names = {};
    for (int bit = 0; flag_names[bit]; bit++)
        if (flags >> bit & 1)
            strings_add(&names, flag_names[bit]);
    return names;
}

RunHeader run_header_create(void) {
    return (RunHeader){.format = "", .release = "", .started = "", .label = "", .working_directory = ""};
}

void plan_entries_free(PlanEntries *plan) {
    EACH (entry, plan) {
        free(entry->identity.options.items);
        free(entry->sizes.items);
    }
    free(STEAL(*plan).items);
}

void run_header_free(RunHeader *header) {
    strings_free(&header->command);
    strings_free(&header->suites);
    strings_free(&header->request);
    strings_free(&header->hosts);
    plan_entries_free(&header->plan);
}
