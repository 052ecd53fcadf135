#include "harness/bench.h"

extern const Benchmark pingpong, stream_benchmark, bistream_benchmark, links_benchmark, barrier_benchmark,
    bcast_benchmark, allreduce_benchmark, allgather_benchmark, alltoall_benchmark, objects_buffer,
    objects_datatype, objects_pack, objects_msgpack, overlap_plain, overlap_polling, overlap_blocking;

const Benchmark *const worker_benchmarks[] = {&pingpong,
                                              &stream_benchmark,
                                              &bistream_benchmark,
                                              &links_benchmark,
                                              &barrier_benchmark,
                                              &bcast_benchmark,
                                              &allreduce_benchmark,
                                              &allgather_benchmark,
                                              &alltoall_benchmark,
                                              &objects_buffer,
                                              &objects_datatype,
                                              &objects_pack,
                                              &objects_msgpack,
                                              &overlap_plain,
                                              &overlap_polling,
                                              &overlap_blocking,
                                              nullptr};
