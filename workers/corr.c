/* Apart from the other dataframe benchmarks, so that they do not pay for loading OpenBLAS. */
#include "harness/bench.h"
#include "workers/blas.h"

extern const Benchmark corr_frame, corr_serial;

#if HAVE_OPENBLAS
const Benchmark *const worker_benchmarks[] = {&corr_frame, &corr_serial, nullptr};
#else
const Benchmark *const worker_benchmarks[] = {BENCH_MISSING("corr", "frame", "libopenblas-dev"),
                                              BENCH_MISSING("corr", "serial", "libopenblas-dev"), nullptr};
#endif
