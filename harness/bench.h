/* A benchmark's interface to the harness (docs/adding-a-benchmark.md). Message buffers are in message.h. */
#pragma once

#include "harness/meter.h"
#include "harness/util/error.h"

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Benchmark Benchmark;

/* One point: what to measure, and what the benchmark tells the loop about it. */
typedef struct {
    const Benchmark *benchmark;
    MPI_Comm comm;
    int rank, ranks, threads;
    uint64_t bytes;     /* the message size; unused by kernels */
    const char *input;  /* a kernel's file or directory, else one of the descriptor's inputs, else "" */
    const char *output; /* the file that a kernel writes its output to */
    const char *part;   /* nullptr to run the whole operation, else one of the descriptor's parts */

    /* Set by `setup`. */
    void *state;
    double operations; /* in one repetition (default 1); time is reported per operation */
    double volume;     /* payload bytes per operation; bandwidth is volume over time, and 0 means none */
    double
        steady_after; /* repetitions before the rate is steady (default 0); short batches grow to this many */
    double period;    /* repetitions that use every connection once (default 1); these run first, untimed */
} Trial;

typedef enum {
    BENCH_PAIR,   /* two ranks, swept over message sizes */
    BENCH_GROUP,  /* two ranks or more, swept over message sizes */
    BENCH_KERNEL, /* a whole job on an input, swept over ranks and threads */
} BenchKind;

enum {
    BENCH_SERIAL = 1,       /* runs on one worker only */
    BENCH_THREADS = 2,      /* uses trial->threads OpenMP threads */
    BENCH_ANSWER = 4,       /* writes trial->output: `app` runs it, and each timed launch's file is checked */
    BENCH_DECIMALS = 8,     /* the output's decimals may differ in the last digit */
    BENCH_OPTIONAL = 16,    /* runs only when --variant or a suite names it */
    BENCH_SIZELESS = 32,    /* sends no data: measured at size 0, whatever --sizes says */
    BENCH_PER_HOST = 64,    /* runs one rank on each host, unless --ranks says otherwise */
    BENCH_ALL_BLOCKS = 128, /* a rank's buffers hold a message for every rank */
};

typedef enum { PARAM_TEXT, PARAM_FILE, PARAM_INTEGER, PARAM_NUMBER, PARAM_CHOICE } ParamType;

/* Becomes the option --NAME of `run` and `app`, with its help and validation. */
typedef struct {
    const char *name, *help;
    ParamType type;
    const char *initial; /* the default; nullptr is unset */
    double low, high;    /* bounds of a number */
    const char *choices; /* comma-separated */
    bool same_answer;    /* changes the algorithm, never the output */
} BenchParam;

/* One variant of one benchmark. Every rank calls each hook, in the order below. A hook that fails on any
 * rank ends the launch with that rank's message; it need not notify the others. Only `run` is required. */
struct Benchmark {
    const char *name, *variant, *summary;
    int version; /* raise it when old and new times stop being comparable */
    BenchKind kind;
    unsigned flags;
    const char *time_name;           /* what reports call its time, such as "latency"; nullptr is "time" */
    const char *sizes;               /* default sizes, such as "0:4M" */
    uint64_t largest;                /* larger sizes are refused before launch; 0 is no limit */
    uint64_t multiple;               /* sizes that are no multiple of this are skipped; 0 allows all */
    const char *inputs;              /* comma-separated shapes, or a kernel's default `generate` preset */
    const BenchParam *const *params; /* ends with nullptr */
    const char *const *parts;        /* ends with nullptr; each is timed alone too, and shown as time.PART */
    const char *missing;             /* the absent package, in a descriptor that has no hooks */

    Status (*setup)(Trial *trial);
    Status (*run)(Trial *trial, uint64_t repetitions); /* the only timed hook; kernels get 1 */
    /* Before the last batch, which `verify` checks: clears the receive buffers or changes the payload, so
     * that data from an earlier batch cannot pass. Kernels do not need it. */
    void (*invalidate)(Trial *trial);
    Status (*verify)(Trial *trial); /* may also report values */
    void (*teardown)(Trial *trial);
    /* Replaces the one point at each size by those that it measures with bench_measure, which calls the hooks
     * above. */
    Status (*survey)(Trial *trial);
};

/* The list entry of a variant whose library was absent at build time. */
#define BENCH_MISSING(name_, variant_, package)                                                              \
    (&(const Benchmark){.name = (name_), .variant = (variant_), .missing = (package)})

/* Each file in workers/ defines this list, ending with nullptr. A benchmark's first variant is its default.
 */
extern const Benchmark *const worker_benchmarks[];

/* A parameter's validated value. Text is nullptr when unset. */
const char *bench_text(const BenchParam *param);
double bench_number(const BenchParam *param);

/* Adds a metric to this point; rank 0's value is the one kept. `unit` is "s", "B" or "". */
void bench_report(const char *name, double value, const char *unit);
/* From `verify`: the median seconds per operation of a part, or of the whole for nullptr. */
double bench_median(const char *part);
/* Collective, from `setup`: a quick timing of a part, to calibrate against. Equal on all ranks. */
double bench_estimate(Trial *trial, const char *part);
/* From `survey`, collective over `group`: measures a point on those ranks and returns its median. `endpoints`
 * names the ranks, ends with nullptr and makes the point's input. A point measured again is replaced. */
double bench_measure(const Trial *trial, MPI_Comm group, const char *const *endpoints);
