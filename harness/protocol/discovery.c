#include "harness/protocol/discovery.h"

#include "harness/storage/record_schemas.h"
#include "harness/util/scope.h"

static const char LINE_PREFIX[] = "mpimeter-discovery ";

/* Has one host or one adapter. */
typedef struct {
    int rank;
    HostInfos hosts;
    VECTOR(AdapterInfo) adapters;
} DiscoveryLine;

static const Schema adapters_schema = LIST_SCHEMA(adapter_info_schema, "adapter");
static const Schema line_schema = OBJECT_SCHEMA(
    DiscoveryLine, FIELD(DiscoveryLine, rank, schema_int, FIELD_REQUIRED),
    FIELD(DiscoveryLine, hosts, host_infos_schema), FIELD(DiscoveryLine, adapters, adapters_schema));

static void add_line(const DiscoveryLine *line, Strings *lines) {
    AUTO_FREE Bytes encoded = {};
    schema_encode(&line_schema, line, &encoded);
    strings_addf(lines, "%s%.*s", LINE_PREFIX, (int)encoded.count - 1, encoded.items);
}

Strings discovery_format_lines(int rank, const HostInfo *host) {
    Strings lines = {};
    HostInfo copy = *host;
    add_line(&(DiscoveryLine){.rank = rank, .hosts = {.items = &copy, .count = 1}}, &lines);
    EACH (adapter, &host->adapters)
        add_line(&(DiscoveryLine){.rank = rank, .adapters = {.items = adapter, .count = 1}}, &lines);
    return lines;
}

static void free_line(DiscoveryLine *line) {
    host_infos_free(&line->hosts);
    EACH (adapter, &line->adapters)
        strings_free(&adapter->lower_interfaces);
    free(line->adapters.items);
}

static void parse_line(const char *text, HostInfos *hosts) {
    AUTO(free_line) DiscoveryLine line = {};
    if (schema_decode(&line_schema, text, strcspn(text, "\n"), &line) || (size_t)line.rank >= hosts->count)
        return;
    HostInfo *host = &hosts->items[line.rank];
    EACH (described, &line.hosts) {
        described->adapters = host->adapters;
        *host = STEAL(*described);
    }
    EACH (adapter, &line.adapters)
        PUSH(&host->adapters, STEAL(*adapter));
}

HostInfos discovery_parse_output(const char *output, size_t host_count) {
    HostInfos hosts = {memory_allocate(host_count, sizeof *hosts.items), host_count, host_count};
    for (size_t i = 0; i < host_count; i++)
        schema_initialize(&host_info_schema, &hosts.items[i]);
    for (const char *cursor = output; (cursor = strstr(cursor, LINE_PREFIX));) {
        cursor += strlen(LINE_PREFIX);
        parse_line(cursor, &hosts);
    }
    return hosts;
}
