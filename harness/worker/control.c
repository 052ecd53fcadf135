#include "harness/worker/control.h"

#include "harness/system/host.h"
#include "harness/util/clock.h"
#include "harness/worker/host_communicator.h"
#include "harness/worker/metrics.h"

#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COMPUTE_SAMPLES = 7, COMPUTE_STEPS = 40000 };
/* A line's address selects its home cache slice, and with it the latency, so each sample has its own line. */
enum { LINE_COUNT = 15, LINE_STRIDE = 256, TRANSFERS_PER_LINE = 128, SPINS_PER_CLOCK_READ = 4096 };
static constexpr double EXCHANGE_TIMEOUT_SECONDS = 0.005;

typedef struct {
    alignas(LINE_STRIDE) atomic_uint transfer_count;
} CacheLine;

static constexpr size_t SHARED_BYTES = LINE_COUNT * sizeof(CacheLine);

static double compute_median(double *seconds, size_t count) {
    return samples_compute_median(&(Doubles){seconds, count, count});
}

/* Four independent chains keep the multiplier busy, so a busy sibling hardware thread shows as well as a
 * lower frequency. The empty asm prevents folding and vectorization. */
static double time_compute_loop(void) {
    uint64_t a = 3, b = 5, c = 7, d = 11;
    double start = clock_get_seconds();
    for (int step = 0; step < COMPUTE_STEPS; step++) {
        a *= a;
        b *= b;
        c *= c;
        d *= d;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    }
    return clock_get_seconds() - start;
}

double control_measure_compute(void) {
    double seconds[COMPUTE_SAMPLES];
    for (int i = 0; i < COMPUTE_SAMPLES; i++)
        seconds[i] = time_compute_loop();
    return compute_median(seconds, COMPUTE_SAMPLES);
}

static bool wait_for_count(CacheLine *line, unsigned count, double deadline) {
    for (unsigned spins = 1; atomic_load_explicit(&line->transfer_count, memory_order_acquire) != count;
         spins++)
        if (spins % SPINS_PER_CLOCK_READ == 0 && clock_get_seconds() > deadline)
            return false;
    return true;
}

/* The two ranks increment each counter in turn; `parity` is 0 on one and 1 on the other. */
static double time_transfers(CacheLine *lines, unsigned parity) {
    double seconds[LINE_COUNT], deadline = clock_get_seconds() + EXCHANGE_TIMEOUT_SECONDS;
    for (int i = 0; i < LINE_COUNT; i++) {
        double start = clock_get_seconds();
        for (unsigned count = parity; count < TRANSFERS_PER_LINE; count += 2) {
            if (!wait_for_count(&lines[i], count, deadline))
                return NAN;
            atomic_store_explicit(&lines[i].transfer_count, count + 1, memory_order_release);
        }
        seconds[i] = (clock_get_seconds() - start) / TRANSFERS_PER_LINE;
    }
    return compute_median(seconds, LINE_COUNT);
}

/* nullptr after a failure. */
static CacheLine *map_lines(const char *name, int open_flags) {
    int file = shm_open(name, O_RDWR | open_flags, 0600);
    if (file < 0)
        return nullptr;
    /* Reserving the page turns a full /dev/shm into an error here, instead of SIGBUS at the first store. */
    void *lines = posix_fallocate(file, 0, SHARED_BYTES) == 0
                      ? mmap(nullptr, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    return lines == MAP_FAILED ? nullptr : lines;
}

static double measure_machine(MPI_Comm machine, int rank, int last_rank) {
    char name[64];
    snprintf(name, sizeof name, "/mpimeter-%d-%.9f", getpid(), clock_get_seconds());
    CacheLine *lines = rank == 0 ? map_lines(name, O_CREAT | O_EXCL) : nullptr;
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, machine);
    if (rank == last_rank)
        lines = map_lines(name, 0);
    MPI_Barrier(machine);
    if (rank == 0)
        shm_unlink(name);
    double seconds = NAN;
    if (lines) {
        seconds = time_transfers(lines, rank != 0);
        munmap(lines, SHARED_BYTES);
    }
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, last_rank, machine);
    return seconds;
}

double control_measure_cache_line(void) {
    MPI_Comm machine = communicator_split_by_name(host_get_machine_id());
    int rank, rank_count;
    MPI_Comm_rank(machine, &rank);
    MPI_Comm_size(machine, &rank_count);
    double seconds = rank_count > 1 ? measure_machine(machine, rank, rank_count - 1) : NAN;
    MPI_Comm_free(&machine);
    return seconds;
}
