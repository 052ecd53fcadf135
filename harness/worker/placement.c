#include "harness/worker/placement.h"

#include "harness/system/host.h"
#include "harness/system/mpich_segments.h"
#include "harness/system/topology.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"
#include "harness/worker/channel.h"

#include <mpi.h>

void placement_check_world_size(int expected_ranks) {
    int rank_count;
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank_count != expected_ranks)
        channel_abort_launch(
            FAILURE(STATUS_FAILED,
                    "%d ranks were asked for, but the job has %d; the launcher probably belongs to "
                    "another MPI library, or srun lacks --mpi=pmix",
                    expected_ranks, rank_count));
#if defined(MPICH) && !defined(SIMULATED)
    MPI_Barrier(MPI_COMM_WORLD); /* every rank has attached the segments */
    mpich_segments_unlink();
#endif
}

static const char *get_mpi_version(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab = version; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text_intern(version);
}

static void send_placement(const char *records_path, const LaunchRecord *launch) {
    AUTO_FREE Bytes line = {};
    worker_records_encode_placement(launch, &line);
    channel_send_lines(records_path, &line);
}

#ifdef SIMULATED
#include <simgrid/host.h>

/* Simulated ranks have no cores to report. They are placed on the platform's hosts round-robin. */
void placement_send_record(const char *records_path) {
    int rank, rank_count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    size_t host_count = sg_host_count(),
           ranks_on_host = ((size_t)rank_count + host_count - 1 - (size_t)rank % host_count) / host_count;
    int is_oversubscribed = ranks_on_host > (size_t)sg_host_core_count(sg_host_self());
    MPI_Allreduce(MPI_IN_PLACE, &is_oversubscribed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        send_placement(records_path, &(LaunchRecord){.mpi_version = get_mpi_version(),
                                                     .flags = is_oversubscribed ? FLAG_OVERSUBSCRIBED : 0});
}
#else

static const char *format_bitmap(hwloc_const_bitmap_t bitmap) {
    AUTO_FREE char *text = nullptr;
    hwloc_bitmap_list_asprintf(&text, bitmap);
    return text_intern(text ? text : "");
}

/* A record with this process's host and binding only. */
static LaunchRecord describe_rank(void) {
    LaunchRecord launch = launch_record_create();
    hwloc_topology_t topology = topology_load();
    hwloc_bitmap_t cpus = topology_get_allowed_cpus(topology), cores = topology_get_cores(topology, cpus);
    PUSH(&launch.hosts, host_describe(topology));
    PUSH(&launch.placement,
         (RankBinding){.host = host_get_name(), .cpus = format_bitmap(cpus), .cores = format_bitmap(cores)});
    hwloc_bitmap_free(cores);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return launch;
}

/* `lines` holds the encoded describe_rank of each rank, as strings `stride` bytes apart. */
static LaunchRecord merge_rank_records(const char *lines, size_t stride, int rank_count) {
    LaunchRecord launch = launch_record_create();
    AUTO(string_map_free) StringMap host_names = {};
    for (int rank = 0; rank < rank_count; rank++) {
        const char *line = lines + (size_t)rank * stride;
        AUTO(launch_record_free) LaunchRecord record = launch_record_create();
        channel_abort_on_error(worker_records_decode_line(line, strlen(line), &record, &(RankStates){}));
        EACH (host, &record.hosts)
            if (string_map_add(&host_names, host->name))
                PUSH(&launch.hosts, STEAL(*host));
        EACH (binding, &record.placement)
            PUSH(&launch.placement, *binding);
    }
    return launch;
}

void placement_send_record(const char *records_path) {
    int rank, rank_count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    AUTO(launch_record_free) LaunchRecord local = describe_rank();
    AUTO_FREE Bytes line = {};
    worker_records_encode_placement(&local, &line);
    int stride = (int)line.count + 1;
    MPI_Allreduce(MPI_IN_PLACE, &stride, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    while (line.count < (size_t)stride)
        PUSH(&line, '\0');
    AUTO_FREE char *lines = memory_allocate(rank == 0 ? (size_t)rank_count : 0, (size_t)stride);
    MPI_Gather(line.items, stride, MPI_CHAR, lines, stride, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank > 0)
        return;
    AUTO(launch_record_free) LaunchRecord launch = merge_rank_records(lines, (size_t)stride, rank_count);
    launch.mpi_version = get_mpi_version();
    send_placement(records_path, &launch);
}

void placement_send_serial_record(const char *records_path) {
    AUTO(launch_record_free) LaunchRecord launch = describe_rank();
    send_placement(records_path, &launch);
}
#endif
