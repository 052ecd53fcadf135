#include "harness/storage/schema.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"
#include "harness/worker/arguments.h"
#include "harness/worker/channel.h"
#include "harness/worker/describe.h"
#include "harness/worker/filesystem.h"
#include "harness/worker/group_measurement.h"
#include "harness/worker/host_state.h"
#include "harness/worker/loop.h"
#include "harness/worker/placement.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

static void abort_launch(void) {
    channel_abort_launch(STATUS_FAILED);
}

static const Benchmark *find_benchmark(const WorkerContext *context) {
    for (const Benchmark *const *benchmark = worker_benchmarks; *benchmark; benchmark++)
        if (text_equals((*benchmark)->name, worker_get_argument(context, "benchmark", "")) &&
            text_equals((*benchmark)->variant, worker_get_argument(context, "variant", "")) &&
            (*benchmark)->run)
            return *benchmark;
    return nullptr;
}

/* With OMP_PROC_BIND the main thread is bound to one core at start-up, and the process shows its other cores
 * only once its other threads exist. */
static void start_threads(int threads) {
    if (threads == 1)
        return;
#pragma omp parallel num_threads(threads)
    {
#pragma omp barrier
    }
}

static void measure_sizes(WorkerContext *context, Trial *trial) {
    const char *records_path = context->records_path;
    AUTO_FREE Sizes sizes = {};
    channel_abort_on_error(parse_sizes("sizes", worker_get_argument(context, "sizes", "0"), &sizes));
    start_threads(trial->threads);
    placement_send_record(records_path);
    if (trial->rank == 0 && trial->benchmark->flags & BENCH_ANSWER)
        filesystem_send_type(records_path, trial->output);
    traffic_start_monitoring(&context->traffic);
    host_state_start_monitoring(context);
    EACH (size, &sizes) {
        trial->bytes = *size;
        if (trial->benchmark->survey) {
            groups_measure_points(context, trial);
            continue;
        }
        AUTO(measurement_free) Measurement point = loop_measure_point(context, trial);
        if (trial->rank == 0)
            channel_send_point(records_path, &point);
    }
    host_state_send_record(context, records_path);
    traffic_send_evidence(&context->traffic, records_path);
}

/* In MPI_Finalize, PMIx sends its server small messages in a row, and Nagle's algorithm holds them for 40 ms.
 * Its socket is among the first to be opened, and the call does nothing to other kinds of file. */
static void disable_nagle_algorithm(void) {
    enum { MAX_DESCRIPTOR = 128 };
    for (int file = STDERR_FILENO + 1, on = 1; file < MAX_DESCRIPTOR; file++)
        setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

int main(int argc, char **argv) {
    schema_install_allocator();
    if (argc == 2 && text_equals(argv[1], "describe")) {
        return describe_worker(argv[0]);
    }
    WorkerContext *context = worker_get_context();
    context->arguments = argv + 1;
    Trial trial = {.benchmark = find_benchmark(context),
                   .threads = (int)worker_get_number_argument(context, "threads", 1),
                   .input = worker_get_argument(context, "input", ""),
                   .output = worker_get_argument(context, "output", "")};
    if (!trial.benchmark) {
        log_message("this worker has no such benchmark; start it through `mpimeter run`");
        return STATUS_BAD_INPUT;
    }
    /* Any level above SINGLE makes Open MPI take locks, which would show in latency. */
    int provided;
    MPI_Init_thread(&argc, &argv,
                    trial.benchmark->kind == BENCH_KERNEL ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE,
                    &provided);
    memory_set_failure_handler(abort_launch);
    trial.comm = MPI_COMM_WORLD;
    MPI_Comm_rank(trial.comm, &trial.rank);
    MPI_Comm_size(trial.comm, &trial.ranks);
    placement_check_world_size((int)worker_get_number_argument(context, "ranks", trial.ranks));
    context->records_path = worker_get_argument(context, "records", nullptr);
    if (context->records_path)
        measure_sizes(context, &trial);
    else
        loop_run_once(&trial);
    disable_nagle_algorithm();
    MPI_Finalize();
    return STATUS_OK;
}
