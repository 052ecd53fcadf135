#include "harness/system/traffic_counters.h"

#include "harness/util/scope.h"

#include <math.h>

/* RoCE's largest MTU, plus all headers. */
static constexpr double MAX_ROCE_FRAME_BYTES = 4096 + 128;

/* The bytes that one adapter sent during a launch. */
typedef struct {
    double bytes;  /* NAN if unknown */
    double margin; /* upper bound of the underestimate in `bytes` */
    bool is_live;  /* false for a counter that the driver never updates */
} AdapterTraffic;

TrafficCounters traffic_counters_start(void) {
    TrafficCounters counters = {.adapters = adapters_list()};
    counters.bytes_before = memory_allocate(counters.adapters.count, sizeof *counters.bytes_before);
    counters.packets_before = memory_allocate(counters.adapters.count, sizeof *counters.packets_before);
    for (size_t i = 0; i < counters.adapters.count; i++) {
        counters.bytes_before[i] = adapter_read_sent_bytes(&counters.adapters.items[i]);
        counters.packets_before[i] = adapter_read_sent_packets(&counters.adapters.items[i]);
    }
    return counters;
}

/* NAN if the counter is unknown, or decreased because it was reset. */
static double subtract_counter(uint64_t now, uint64_t before) {
    return now == COUNTER_UNKNOWN || now < before ? NAN : (double)(now - before);
}

static double count_sent_packets(const TrafficCounters *counters, size_t index) {
    return subtract_counter(adapter_read_sent_packets(&counters->adapters.items[index]),
                            counters->packets_before[index]);
}

/* A soft-RoCE port counts only packets, and its interface counts their bytes along with TCP's. Moves the
 * port's share of those bytes, by packet count, from the interface to the port. */
static void attribute_soft_roce_bytes(const TrafficCounters *counters, size_t port, AdapterTraffic *sent) {
    const Adapters *adapters = &counters->adapters;
    for (size_t parent = 0; parent < adapters->count; parent++) {
        if (!text_equals(adapters->items[parent].name, adapters->items[port].parent))
            continue;
        double packets = count_sent_packets(counters, port),
               parent_packets = count_sent_packets(counters, parent);
        if (isnan(packets + parent_packets + sent[parent].bytes))
            return;
        double max_bytes = packets * MAX_ROCE_FRAME_BYTES,
               share = packets > 0 ? packets / fmax(packets, parent_packets) : 0,
               bytes = fmin(max_bytes, share * sent[parent].bytes);
        sent[port] = (AdapterTraffic){bytes, max_bytes - bytes, .is_live = true};
        sent[parent].bytes -= bytes;
        sent[parent].margin += bytes;
    }
}

/* Returns a new array with an item for each adapter. */
static AdapterTraffic *read_adapter_traffic(const TrafficCounters *counters) {
    AdapterTraffic *sent = memory_allocate(counters->adapters.count, sizeof *sent);
    for (size_t i = 0; i < counters->adapters.count; i++) {
        uint64_t now = adapter_read_sent_bytes(&counters->adapters.items[i]);
        sent[i] =
            (AdapterTraffic){.bytes = subtract_counter(now, counters->bytes_before[i]), .is_live = now > 0};
    }
    for (size_t i = 0; i < counters->adapters.count; i++)
        if (counters->adapters.items[i].parent)
            attribute_soft_roce_bytes(counters, i, sent);
    return sent;
}

void traffic_counters_accumulate(const TrafficCounters *counters, const char *selected_adapter,
                                 Traffic *traffic) {
    double bytes_by_kind[ADAPTER_KINDS] = {};
    bool is_selected_known = false;
    AUTO_FREE AdapterTraffic *by_adapter = read_adapter_traffic(counters);
    for (size_t i = 0; i < counters->adapters.count; i++) {
        const Adapter *adapter = &counters->adapters.items[i];
        double sent = by_adapter[i].bytes;
        if (isnan(sent)) {
            traffic->unknown_count++;
            continue;
        }
        /* Bonds, bridges and VLANs count the traffic of their lower interfaces again. */
        bytes_by_kind[adapter->kind] = adapter_is_port(adapter->kind)
                                           ? bytes_by_kind[adapter->kind] + sent
                                           : fmax(bytes_by_kind[adapter->kind], sent);
        if (text_equals(adapter->name, selected_adapter) && by_adapter[i].is_live) {
            traffic->selected_bytes += sent;
            traffic->selected_margin += by_adapter[i].margin;
            is_selected_known = true;
        }
    }
    for (int kind = 0; kind < ADAPTER_KINDS; kind++)
        traffic->bytes_by_kind[kind] += bytes_by_kind[kind];
    traffic->unknown_selected_count += *selected_adapter && !is_selected_known;
    traffic->unknown_count += !counters->adapters.count;
    traffic->host_count++;
}

void traffic_counters_free(TrafficCounters *counters) {
    adapters_free(&counters->adapters);
    free(counters->bytes_before);
    free(counters->packets_before);
}
