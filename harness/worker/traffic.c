#include "harness/worker/traffic.h"

#include "harness/system/host.h"
#include "harness/system/verification.h"
#include "harness/util/scope.h"
#include "harness/worker/channel.h"
#include "harness/worker/host_communicator.h"

#include <math.h>

/* Every transport sends at least this with a message, so empty messages can be verified too. */
static constexpr double ENVELOPE_BYTES = 8;
/* Some drivers update their counters only every two seconds. */
static constexpr int MAX_RETRIES = 50;
static constexpr int RETRY_MICROSECONDS = 50000;

static bool is_first_rank_on_host(void) {
    MPI_Comm host = communicator_split_by_name(host_get_name());
    int rank;
    MPI_Comm_rank(host, &rank);
    MPI_Comm_free(&host);
    return rank == 0;
}

void traffic_start_monitoring(TrafficMonitor *monitor) {
    monitor->expected = getenv("MPIMETER_WIRE");
    if (!monitor->expected)
        return;
    monitor->reads_counters = is_first_rank_on_host();
    if (monitor->reads_counters)
        monitor->counters = traffic_counters_start();
    MPI_Barrier(MPI_COMM_WORLD);
}

void traffic_add_payload(TrafficMonitor *monitor, const Measurement *point, double operations,
                         bool is_kernel) {
    double repetitions = (double)point->samples.count * (double)point->batch, bytes = (double)point->bytes,
           message_bytes = fmin(bytes, measurement_get_value(point, "wire_bytes", bytes)) + ENVELOPE_BYTES;
    monitor->payload_bytes +=
        repetitions * (is_kernel ? measurement_get_value(point, "exchanged", 0) : operations * message_bytes);
    monitor->has_kernel |= is_kernel;
}

static Traffic read_traffic(const TrafficMonitor *monitor, const char *adapter) {
    Traffic traffic = {
        .payload = monitor->payload_bytes, .rank_count = 1, .kernel_count = monitor->has_kernel};
    if (monitor->reads_counters)
        traffic_counters_accumulate(&monitor->counters, adapter, &traffic);
    MPI_Allreduce(MPI_IN_PLACE, &traffic, sizeof traffic / sizeof(double), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    return traffic;
}

/* Collective. `auto` leaves the device to MPI, so only the ranks can detect that it chose software RDMA. */
static bool uses_software_rdma(void) {
    RdmaUsage usage = adapters_find_rdma_usage("/proc/self/maps");
    int is_software = usage.software && !usage.hardware;
    MPI_Allreduce(MPI_IN_PLACE, &is_software, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return is_software;
}

void traffic_send_evidence(TrafficMonitor *monitor, const char *records_path) {
    if (!monitor->expected)
        return;
    size_t length = strcspn(monitor->expected, ":");
    AUTO_FREE char *transport = text_format("%.*s", (int)length, monitor->expected);
    const char *adapter = monitor->expected + length + (monitor->expected[length] == ':');
    MPI_Barrier(MPI_COMM_WORLD);
    Traffic traffic = read_traffic(monitor, adapter);
    for (int i = 0; i < MAX_RETRIES && verification_is_incomplete(transport, &traffic); i++) {
        usleep(RETRY_MICROSECONDS);
        traffic = read_traffic(monitor, adapter);
    }
    traffic_counters_free(&monitor->counters);
    bool is_emulated = text_equals(transport, "auto") && traffic.host_count > 1 && uses_software_rdma();
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank > 0)
        return;
    TrafficEvidence evidence = verification_create_evidence(transport, &traffic);
    AUTO_FREE Bytes line = {};
    worker_records_encode_traffic(&evidence, is_emulated, &line);
    free(evidence.sent.items);
    channel_send_lines(records_path, &line);
}
