/* Apart from the other variants of dedup, so that they do not pay for loading OpenBLAS. */
#include "harness/bench.h"
#include "workers/blas.h"

extern const Benchmark dedup_frame;

const Benchmark *const worker_benchmarks[] = {
#if !HAVE_STEMMER
    BENCH_MISSING("dedup", "frame", "libstemmer-dev"),
#elif !HAVE_OPENBLAS
    BENCH_MISSING("dedup", "frame", "libopenblas-dev"),
#else
    &dedup_frame,
#endif
    nullptr,
};
