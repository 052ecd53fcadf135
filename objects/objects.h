/* Ping-pong of a collection. A variant is a Codec: one way to serialize the collection. */
#pragma once

#include "harness/bench.h"
#include "objects/object.h"

/* One rank's state. `sent` and `received` are the serialized bytes, in host memory. */
typedef struct {
    const struct Codec *codec;
    MPI_Comm comm;
    int peer;
    uint32_t seed_offset; /* `original` has the seed rank + seed_offset */
    Object original, rebuilt;
    Bytes sent, received;
    MPI_Datatype original_type, rebuilt_type; /* MPI_DATATYPE_NULL unless the codec sends elements in place */
} Endpoint;

typedef struct Codec {
    /* Turns `original` into `sent`, which is empty. */
    void (*pack)(Endpoint *endpoint);
    /* Turns `received` into `rebuilt`, which is empty; false if the bytes are malformed. */
    bool (*unpack)(Endpoint *endpoint);
    /* `sent` is only a header, and the elements follow it in a message of their own. */
    bool in_place;
} Codec;

Status objects_setup_endpoint(Trial *trial, const Codec *codec);
Status objects_run_part(Trial *trial, uint64_t repetitions);
void objects_change_payload(Trial *trial);
Status objects_verify_payload(Trial *trial);
void objects_free_endpoint(Trial *trial);

Shape objects_get_shape(const Trial *trial);

extern const char *const objects_parts[];

/* The fields that all variants share. Rebuilt, a list of doubles takes five times its payload. */
#define OBJECTS_DESCRIPTOR(variant_, summary_)                                                               \
    .name = "objects", .variant = (variant_), .summary = (summary_), .version = 1, .kind = BENCH_PAIR,       \
    .sizes = "8,64,512,4K,32K,256K,1M,4M", .largest = 256 << 20, .multiple = sizeof(double),                 \
    .inputs = "doubles,word-counts"

/* Defines objects_NAME from the Codec NAME_codec. */
#define OBJECTS_VARIANT(name_, summary_)                                                                     \
    static Status setup_codec(Trial *trial) {                                                                \
        return objects_setup_endpoint(trial, &name_##_codec);                                                \
    }                                                                                                        \
    const Benchmark objects_##name_ = {OBJECTS_DESCRIPTOR(#name_, summary_),                                 \
                                       .parts = objects_parts,                                               \
                                       .setup = setup_codec,                                                 \
                                       .run = objects_run_part,                                              \
                                       .invalidate = objects_change_payload,                                 \
                                       .verify = objects_verify_payload,                                     \
                                       .teardown = objects_free_endpoint}
