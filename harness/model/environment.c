#include "harness/model/environment.h"

#include "harness/util/scope.h"
#include "harness/util/string_map.h"

static void add_value(StringMap *values, const char *text) {
    if (*text)
        string_map_add(values, text);
}

static void add_link_rate(StringMap *values, const LaunchRecord *launch) {
    if (launch->link_rate > 0)
        add_value(values, format_rate(launch->link_rate).text);
}

static void add_binding(StringMap *values, const LaunchRecord *launch) {
    AUTO(strings_free) Strings cpu_lists = {};
    EACH (rank, &launch->placement)
        strings_add(&cpu_lists, rank->cpus);
    AUTO_FREE char *joined = strings_join(&cpu_lists, " | ");
    add_value(values, joined);
}

static void add_flags(StringMap *values, const LaunchRecord *launch) {
    AUTO(strings_free) Strings names = flags_list_names(launch->flags);
    EACH (name, &names)
        add_value(values, *name);
}

static void add_source(StringMap *values, const LaunchRecord *launch) {
    add_value(values, source_names[launch->identity.source]);
}

static void add_processors(StringMap *values, const LaunchRecord *launch) {
    EACH (host, &launch->hosts)
        if (*host->cpu_model) {
            AUTO_FREE char *text = text_format("%s, %d cores", host->cpu_model, host->core_count);
            add_value(values, text);
        }
}

/* A fabric's name need not say which adapter was chosen for it, nor its rate. */
static void add_adapters(StringMap *values, const LaunchRecord *launch) {
    char rate[48] = "";
    if (launch->link_rate > 0)
        snprintf(rate, sizeof rate, " at %g Gbit/s", launch->link_rate * 8e-9);
    EACH (host, &launch->hosts)
        if (*host->adapter_name) {
            AUTO_FREE char *text = text_format("%s: %s%s", launch->identity.fabric, host->adapter_name, rate);
            add_value(values, text);
        }
}

/* A property is computed by `add`, or is a text field of the launch or of each host. */
static const struct {
    const char *name;
    void (*add)(StringMap *values, const LaunchRecord *launch);
    size_t offset;
    bool is_per_host;
} PROPERTIES[] = {
    [ENVIRONMENT_MPI] = {"MPI", .offset = offsetof(LaunchRecord, mpi_version)},
    [ENVIRONMENT_TOOL] = {"tool", .offset = offsetof(LaunchRecord, tool)},
    [ENVIRONMENT_TRANSPORT] = {"transport", .offset = offsetof(LaunchRecord, traffic.detected_transport)},
    [ENVIRONMENT_FILESYSTEM] = {"file system", .offset = offsetof(LaunchRecord, filesystem)},
    [ENVIRONMENT_LINK_RATE] = {"link rate", .add = add_link_rate},
    [ENVIRONMENT_HOSTS] = {"hosts", .offset = offsetof(HostInfo, name), .is_per_host = true},
    [ENVIRONMENT_KERNEL] = {"kernel", .offset = offsetof(HostInfo, kernel), .is_per_host = true},
    [ENVIRONMENT_CPU] = {"CPU", .offset = offsetof(HostInfo, cpu_model), .is_per_host = true},
    [ENVIRONMENT_BINDING] = {"binding (CPUs of each rank)", .add = add_binding},
    [ENVIRONMENT_FLAGS] = {"flags", .add = add_flags},
    [ENVIRONMENT_SOURCE] = {"source", .add = add_source},
    [ENVIRONMENT_PROCESSORS] = {"processors", .add = add_processors},
    [ENVIRONMENT_ADAPTERS] = {"adapters", .add = add_adapters},
};

const char *environment_get_name(EnvironmentProperty property) {
    return PROPERTIES[property].name;
}

static void add_field(StringMap *values, const void *record, size_t offset) {
    add_value(values, *(const char *const *)((const char *)record + offset));
}

Strings environment_list_values(const LaunchRecord *launches, size_t launch_count,
                                EnvironmentProperty property) {
    AUTO(string_map_free) StringMap values = {};
    for (size_t i = 0; i < launch_count; i++)
        if (PROPERTIES[property].add)
            PROPERTIES[property].add(&values, &launches[i]);
        else if (!PROPERTIES[property].is_per_host)
            add_field(&values, &launches[i], PROPERTIES[property].offset);
        else
            EACH (host, &launches[i].hosts)
                add_field(&values, host, PROPERTIES[property].offset);
    return STEAL(values.keys);
}

char *environment_format_values(const LaunchRecord *launch, EnvironmentProperty property) {
    AUTO(strings_free) Strings values = environment_list_values(launch, 1, property);
    strings_sort(&values);
    return strings_join(&values, ", ");
}
