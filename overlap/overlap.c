/* How far an exchange overlaps with a computation of equal duration. */
#include "harness/message.h"

#include "harness/util/text.h"

#include <math.h>
#include <stdatomic.h>

enum { INITIAL_STEPS = 4096, CALIBRATION_COUNT = 2, MAX_POLLS = 1024 };
/* Back-to-back exchanges interfere: on shared memory they take up to a
 * quarter longer than with work between them, which would count as overlap. So a pause of this many steps
 * follows each exchange that is timed alone, and is subtracted. */
enum { PAUSE_STEPS = 512 };

/* MPI_Test is a system call on TCP, so polling more often would mostly measure the polling. */
static constexpr double MIN_SLICE_SECONDS = 5e-6;

typedef struct {
    Pair pair;
    MPI_Request requests[2];
    uint64_t slices, steps; /* the work is `slices` times `steps` */
    double value;
} Overlap;

typedef void Operation(Overlap *overlap, MPI_Comm comm);

static void start_exchange(Overlap *overlap, MPI_Comm comm) {
    const Pair *pair = &overlap->pair;
    MPI_Irecv(pair->in.data, pair->in.count, pair->in.type, pair->peer, 0, comm, &overlap->requests[0]);
    MPI_Isend(pair->out.data, pair->out.count, pair->out.type, pair->peer, 0, comm, &overlap->requests[1]);
}

static void finish_exchange(Overlap *overlap) {
    MPI_Waitall(2, overlap->requests, MPI_STATUSES_IGNORE);
}

/* Each step depends on the previous one and touches no memory, so its rate is constant and it leaves the
 * caches to the transfer. One copy of the code serves every caller, which keeps their times comparable. */
[[gnu::noinline]] static void compute_steps(Overlap *overlap, uint64_t steps) {
    double value = overlap->value;
    for (uint64_t step = 0; step < steps; step++)
        value = value * 0.999 + 1;
    overlap->value = value;
    /* Otherwise the processor would run the next MPI call beside the last steps, which looks like overlap. */
    atomic_thread_fence(memory_order_seq_cst);
}

static void compute_slices(Overlap *overlap, [[maybe_unused]] MPI_Comm comm) {
    for (uint64_t slice = 0; slice < overlap->slices; slice++)
        compute_steps(overlap, overlap->steps);
}

static void compute_pause(Overlap *overlap, [[maybe_unused]] MPI_Comm comm) {
    compute_steps(overlap, PAUSE_STEPS);
}

static void exchange_and_pause(Overlap *overlap, MPI_Comm comm) {
    start_exchange(overlap, comm);
    finish_exchange(overlap);
    compute_pause(overlap, comm);
}

static void run_plain_exchange(Overlap *overlap, MPI_Comm comm) {
    start_exchange(overlap, comm);
    compute_slices(overlap, comm);
    finish_exchange(overlap);
}

static void run_polling_exchange(Overlap *overlap, MPI_Comm comm) {
    int done = 0;
    start_exchange(overlap, comm);
    for (uint64_t slice = 0; slice < overlap->slices; slice++) {
        if (!done)
            MPI_Testall(2, overlap->requests, &done, MPI_STATUSES_IGNORE);
        compute_steps(overlap, overlap->steps);
    }
    finish_exchange(overlap);
}

static void run_blocking_exchange(Overlap *overlap, MPI_Comm comm) {
    start_exchange(overlap, comm);
    finish_exchange(overlap);
    compute_slices(overlap, comm);
}

static Status repeat_operation(Trial *trial, uint64_t repetitions, Operation *combined) {
    Operation *operation = !trial->part                          ? combined
                           : text_equals(trial->part, "compute") ? compute_slices
                           : text_equals(trial->part, "pause")   ? compute_pause
                                                                 : exchange_and_pause;
    while (repetitions--)
        operation(trial->state, trial->comm);
    return STATUS_OK;
}

/* On a disturbed machine `pause` may exceed `both`, and a time must stay positive. */
static double subtract_pause(double both, double pause) {
    return fmax(both - pause, both / 100);
}

static Status calibrate_compute(Trial *trial) {
    TRY(pair_create_buffers(trial, sizeof(Overlap)));
    Overlap *overlap = trial->state;
    double pause = bench_estimate(trial, "pause"),
           transfer = subtract_pause(bench_estimate(trial, "transfer-and-pause"), pause);
    overlap->slices = (uint64_t)fmin(fmax(transfer / MIN_SLICE_SECONDS, 1), MAX_POLLS);
    overlap->steps = INITIAL_STEPS;
    for (int i = 0; i < CALIBRATION_COUNT; i++)
        overlap->steps = (uint64_t)ceil((double)overlap->steps * transfer / bench_estimate(trial, "compute"));
    return STATUS_OK;
}

static Status report_overlap(Trial *trial) {
    double transfer = subtract_pause(bench_median("transfer-and-pause"), bench_median("pause")),
           compute = bench_median("compute");
    bench_report("time.transfer", transfer, "s");
    bench_report("overlap", (transfer + compute - bench_median(nullptr)) / fmin(transfer, compute), "");
    return pair_verify_received(trial);
}

static const char *const parts[] = {"transfer-and-pause", "pause", "compute", nullptr};

#define VARIANT(name_, summary_)                                                                             \
    static Status run_##name_(Trial *trial, uint64_t repetitions) {                                          \
        return repeat_operation(trial, repetitions, run_##name_##_exchange);                                 \
    }                                                                                                        \
    const Benchmark overlap_##name_ = {.name = "overlap",                                                    \
                                       .variant = #name_,                                                    \
                                       .summary = (summary_),                                                \
                                       .version = 1,                                                         \
                                       .kind = BENCH_PAIR,                                                   \
                                       .sizes = "4K:4M",                                                     \
                                       .parts = parts,                                                       \
                                       .setup = calibrate_compute,                                           \
                                       .run = run_##name_,                                                   \
                                       .invalidate = pair_clear_received,                                    \
                                       .verify = report_overlap,                                             \
                                       .teardown = pair_free_buffers}

VARIANT(plain, "an exchange around work that makes no MPI call");
VARIANT(polling, "an exchange around work that calls MPI_Testall");
VARIANT(blocking, "an exchange and then the work: the control, near 0");
