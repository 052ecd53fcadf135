#include "harness/fabrics/lab.h"

#include "harness/fabrics/backend.h"
#include "harness/launchers/launcher.h"
#include "harness/system/topology.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <limits.h>
#include <strings.h>

static constexpr int MAX_HOSTS = 64;
static constexpr double MIN_BIT_RATE = 1e5;
static constexpr double MAX_BIT_RATE = 1e11;

/* Limits one host's link if both endpoints are the same, and otherwise the path between two hosts. */
typedef struct {
    size_t endpoints[2];
    double bit_rate;
} Throttle;

typedef struct {
    Cluster cluster;
    VECTOR(Throttle) throttles;
} EmulatorState;

static Status parse_bit_rate(const char *text, double *bit_rate) {
    static const struct {
        const char *name;
        double factor;
    } UNITS[] = {{"kbit", 1e3}, {"mbit", 1e6}, {"gbit", 1e9}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        *bit_rate = number * UNITS[i].factor;
        if (strcasecmp(unit, UNITS[i].name) == 0 && *bit_rate >= MIN_BIT_RATE && *bit_rate <= MAX_BIT_RATE)
            return STATUS_OK;
    }
    return FAILURE(STATUS_BAD_INPUT, "'%s' is not a rate from 100kbit to 100gbit, such as 300mbit or 1gbit",
                   text);
}

static Status add_emulated_hosts(const Cluster *cluster, Cluster *emulated) {
    if (!cluster->has_named_hosts) {
        for (int i = 1; i <= MAX_HOSTS; i++)
            PUSH(&emulated->hosts, (ClusterHost){.name = text_format("lab%d", i)});
        return STATUS_OK;
    }
    if (cluster->hosts.count > MAX_HOSTS)
        return FAILURE(STATUS_BAD_INPUT, "the lab has at most %d hosts; name fewer", MAX_HOSTS);
    EACH (host, &cluster->hosts) {
        if (strlen(host->name) > HOST_NAME_MAX || strchr(host->name, '@') ||
            text_starts_with(host->name, "localhost") || !host->name[strspn(host->name, "0123456789.")])
            return FAILURE(STATUS_BAD_INPUT, "the lab cannot call a host %s; use plain names, such as a,b",
                           host->name);
        PUSH(&emulated->hosts, (ClusterHost){.name = text_copy(host->name), .slots = host->slots});
    }
    return STATUS_OK;
}

static Status find_host_index(const Cluster *emulated, const char *name, size_t *index) {
    for (*index = 0; *index < emulated->hosts.count; ++*index)
        if (text_equals(emulated->hosts.items[*index].name, name))
            return STATUS_OK;
    return FAILURE(STATUS_BAD_INPUT,
                   "'%s' is not one of the lab's hosts (the first is %s); --hosts names them", name,
                   emulated->hosts.items[0].name);
}

static Status add_throttle(EmulatorState *state, double link_bit_rate, char *word) {
    char *second = strsep(&word, "="), *first = strsep(&second, "+");
    if (!word || text_equals(first, second))
        return FAILURE(STATUS_BAD_INPUT, "write a throttle as /HOST=RATE or, for two hosts, /HOST+HOST=RATE");
    Throttle throttle;
    TRY(find_host_index(&state->cluster, first, &throttle.endpoints[0]));
    TRY(find_host_index(&state->cluster, second ? second : first, &throttle.endpoints[1]));
    TRY(parse_bit_rate(word, &throttle.bit_rate));
    if (throttle.bit_rate >= link_bit_rate)
        return FAILURE(STATUS_BAD_INPUT, "the throttle %s is not below the lab's rate; lower it", word);
    PUSH(&state->throttles, throttle);
    return STATUS_OK;
}

static void add_emulator_path(Strings *command) {
    AUTO_FREE char *path = path_resolve_installed("libexec/mpimeter/lab");
    strings_add(command, path);
}

static void add_emulator_command(const Fabric *fabric, const LaunchRequest *request, Invocation *invocation) {
    const EmulatorState *state = fabric->state;
    const ClusterHost *hosts = state->cluster.hosts.items;
    Strings *command = &invocation->command;
    size_t host_count = (size_t)request->ranks < state->cluster.hosts.count ? (size_t)request->ranks
                                                                            : state->cluster.hosts.count;
    add_emulator_path(command);
    for (size_t i = 0; i < host_count; i++) {
        double bit_rate = fabric->link_rate * 8;
        EACH (throttle, &state->throttles)
            if (throttle->endpoints[0] == i && throttle->endpoints[1] == i)
                bit_rate = throttle->bit_rate;
        strings_addf(command, "%s=%.0f", hosts[i].name, bit_rate);
    }
    EACH (throttle, &state->throttles) {
        size_t a = throttle->endpoints[0], b = throttle->endpoints[1];
        if (a != b && a < host_count && b < host_count)
            strings_addf(command, "%s+%s=%.0f", hosts[a].name, hosts[b].name, throttle->bit_rate);
    }
    strings_add(command, "--");
    backend_add_mpi_command(fabric, &state->cluster, request, RANK_SCOPE_WORLD, invocation);
}

Status emulator_check_availability(void) {
    AUTO(strings_free) Strings command = {};
    add_emulator_path(&command);
    STRINGS_ADD(&command, "a=1000000", "--", "true");
    AUTO_FREE char *output = nullptr;
    ProcessResult result;
    TRY(process_run(&(Process){.argv = command.items, .capture = &output, .timeout = 60}, &result));
    if (!result.exit_status)
        return STATUS_OK;
    TRY(invocation_parse_reported_error(output));
    return FAILURE(STATUS_FAILED, "it ended with status %d", result.exit_status);
}

static Status open_emulator(const char *argument, Cluster *cluster, Fabric *fabric) {
    const char *rates = argument ? argument : "1gbit";
    EmulatorState *state = fabric->state = memory_allocate(1, sizeof *state);
    free(fabric->name);
    fabric->name = text_format("lab:%s", rates);
    fabric->source = SOURCE_EMULATED;
    TRY(launcher_select(nullptr, &state->cluster.launcher));
    TRY(add_emulated_hosts(cluster, &state->cluster));
    AUTO(strings_free) Strings parts = strings_split(rates, "/");
    double bit_rate;
    TRY(parse_bit_rate(parts.count ? parts.items[0] : "", &bit_rate));
    fabric->link_rate = bit_rate / 8;
    for (size_t i = 1; i < parts.count; i++)
        TRY(add_throttle(state, bit_rate, parts.items[i]));
    if (emulator_check_availability())
        fabric->unavailable = text_format("%s; `mpimeter doctor` says more", error_get_message());
    return backend_pin_transport(fabric, "tcp", "eth0");
}

static void free_emulator_state(void *pointer) {
    EmulatorState *state = pointer;
    cluster_free(&state->cluster);
    free(state->throttles.items);
    free(state);
}

/* Unnamed hosts share this machine's cores. */
static int get_emulator_capacity(const Fabric *fabric, const Cluster *cluster) {
    const EmulatorState *state = fabric->state;
    return cluster->has_named_hosts ? cluster_get_capacity(&state->cluster, SIZE_MAX, false)
                                    : topology_count_allowed_cores();
}

const FabricBackend lab_backend = {.transport = TRANSPORT_SOCKETS,
                                   .open = open_emulator,
                                   .free_state = free_emulator_state,
                                   .add_command = add_emulator_command,
                                   .get_capacity = get_emulator_capacity};
