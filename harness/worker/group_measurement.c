#include "harness/worker/group_measurement.h"

#include "harness/util/scope.h"
#include "harness/worker/channel.h"
#include "harness/worker/loop.h"

/* Takes ownership of `point`, which replaces an earlier one with the same input. */
static void store_point(WorkerContext *context, Measurement point) {
    size_t index = string_map_intern(&context->group_inputs, point.input);
    if (index == context->group_points.count)
        PUSH(&context->group_points, (Measurement){});
    measurement_free(&context->group_points.items[index]);
    context->group_points.items[index] = point;
}

double bench_measure(const Trial *trial, MPI_Comm group, const char *const *endpoints) {
    WorkerContext *context = worker_get_context();
    AUTO(strings_free) Strings names = {};
    strings_add_all(&names, endpoints);
    AUTO_FREE char *input = strings_join(&names, " <-> ");
    Trial group_trial = *trial;
    group_trial.comm = group;
    group_trial.input = input;
    MPI_Comm_rank(group, &group_trial.rank);
    MPI_Comm_size(group, &group_trial.ranks);
    AUTO(measurement_free) Measurement point = loop_measure_point(context, &group_trial);
    double median = samples_compute_median(&point.samples);
    if (group_trial.rank == 0) {
        point.input = text_intern(input);
        point.endpoints = STEAL(names);
        store_point(context, STEAL(point));
    }
    return median;
}

static void receive_lines(int source, MPI_Comm comm, Bytes *lines) {
    MPI_Status status;
    int size;
    MPI_Probe(source, 0, comm, &status);
    MPI_Get_count(&status, MPI_CHAR, &size);
    lines->count = 0;
    RESERVE(lines, (size_t)size);
    MPI_Recv(lines->items, size, MPI_CHAR, source, 0, comm, MPI_STATUS_IGNORE);
    lines->count = (size_t)size;
}

/* One rank at a time, so that rank 0 never holds the samples of all pairs. */
static void send_points(const WorkerContext *context, const Trial *trial) {
    AUTO_FREE Bytes lines = {};
    RESERVE(&lines, 1);
    EACH (point, &context->group_points)
        worker_records_encode_point(point, &lines);
    if (trial->rank > 0) {
        MPI_Ssend(lines.items, (int)lines.count, MPI_CHAR, 0, 0, trial->comm);
        return;
    }
    for (int rank = 0; rank < trial->ranks; rank++) {
        if (rank > 0)
            receive_lines(rank, trial->comm, &lines);
        channel_send_lines(context->records_path, &lines);
    }
}

void groups_measure_points(WorkerContext *context, Trial *trial) {
    channel_abort_on_error(trial->benchmark->survey(trial));
    send_points(context, trial);
    EACH (point, &context->group_points)
        measurement_free(point);
    free(STEAL(context->group_points).items);
    string_map_free(&context->group_inputs);
    context->group_inputs = (StringMap){};
}
