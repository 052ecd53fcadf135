/* libpreload.so loads this into a user's program, to time it from the end of MPI_Init to the start of
 * MPI_Finalize. */
#include "harness/probe/worker_api.h"
#include "harness/worker/channel.h"
#include "harness/worker/host_state.h"

static double start_time;

void mpimeter_start_timing(void) {
    WorkerContext *context = worker_get_context();
    const char *ranks = getenv("MPIMETER_RANKS");
    context->records_path = ranks ? getenv("MPIMETER_RECORDS") : nullptr;
    if (!context->records_path)
        return;
    mpimeter_send_placement(context->records_path, (int)strtol(ranks, nullptr, 10));
    host_state_start_monitoring(context);
    MPI_Barrier(MPI_COMM_WORLD);
    start_time = meter_now();
}

void mpimeter_stop_timing(void) {
    WorkerContext *context = worker_get_context();
    if (!context->records_path)
        return;
    double local_seconds = meter_now() - start_time, seconds = 0;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Reduce(&local_seconds, &seconds, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        channel_send_point(context->records_path, &(Measurement){.samples = {&seconds, 1, 1}});
    host_state_send_record(context, context->records_path);
    traffic_send_evidence(&context->traffic, context->records_path);
}
