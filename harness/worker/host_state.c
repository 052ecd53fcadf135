#include "harness/worker/host_state.h"

#ifdef SIMULATED
void host_state_start_monitoring(WorkerContext *) {
}

void host_state_send_record(WorkerContext *, const char *) {
}
#else
#include "harness/util/scope.h"
#include "harness/worker/channel.h"
#include "harness/worker/control.h"

#include <math.h>
#include <mpi.h>

void host_state_start_monitoring(WorkerContext *context) {
    context->initial_load = load_take_snapshot();
}

static RankState measure_rank_state(const LoadSnapshot *initial_load, bool uses_mpi) {
    AUTO(load_free_snapshot) LoadSnapshot final_load = load_take_snapshot();
    Load load = load_compare_snapshots(initial_load, &final_load);
    RankState state = {load.elapsed_seconds, load.lost_seconds, load.max_thread_lost_seconds, {}};
    state.control.compute = control_measure_compute();
    state.control.cache_line = uses_mpi ? control_measure_cache_line() : NAN;
    return state;
}

void host_state_send_record(WorkerContext *context, const char *records_path) {
    int uses_mpi, rank = 0, rank_count = 1;
    MPI_Initialized(&uses_mpi);
    if (uses_mpi) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
        /* Otherwise one rank's control measurement could overlap another's timed work. */
        MPI_Barrier(MPI_COMM_WORLD);
    }
    RankState state = measure_rank_state(&context->initial_load, uses_mpi);
    load_free_snapshot(&context->initial_load);
    size_t count = rank == 0 ? (size_t)rank_count : 1;
    AUTO_FREE RankStates states = {memory_allocate(count, sizeof state), count, count};
    states.items[0] = state;
    if (uses_mpi)
        MPI_Gather(&state, sizeof state, MPI_BYTE, states.items, sizeof state, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank > 0)
        return;
    AUTO_FREE Bytes line = {};
    worker_records_encode_rank_states(&states, &line);
    channel_send_lines(records_path, &line);
}
#endif
