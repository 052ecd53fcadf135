/* What the message benchmarks share: buffers of any size and kind, test patterns, and the hooks of a pair. */
#pragma once

#include "harness/bench.h"
#include "harness/util/scope.h"

/* `count` and `type` describe all of `data` to MPI, also past 2^31 bytes. `data` may be device memory, so
 * pass it only to MPI, and read or write it through message_map_buffer. */
typedef struct {
    void *data;
    uint64_t bytes;
    int count;
    MPI_Datatype type;
    const struct BufferAllocator *allocator;
} Message;

/* Page-aligned and zeroed, from the launch's BufferAllocator. */
[[nodiscard]] Status message_allocate_buffer(Message *message, uint64_t bytes);
/* Accepts a zeroed Message. */
void message_free_buffer(Message *message);
void message_clear_buffer(const Message *message);
/* Fails unless the receive that `status` describes filled the whole message. */
[[nodiscard]] Status message_verify_length(const Trial *trial, const Message *message,
                                           const MPI_Status *status);

typedef enum { MESSAGE_READ_ONLY, MESSAGE_READ_WRITE } MessageAccess;

/* A message's contents in host memory: the buffer itself, or a staging copy. */
typedef struct {
    unsigned char *data;
    const Message *message;
    MessageAccess access;
} MessageView;

/* Use as `AUTO(message_unmap_buffer) MessageView view = message_map_buffer(...)`, outside the timed hook.
 * Writes reach the buffer at the latest when it is unmapped. A failed copy aborts the launch. */
MessageView message_map_buffer(const Message *message, MessageAccess access);
void message_unmap_buffer(MessageView *view);

/* Fills the block with non-zero bytes that depend on `seed` and on their offset. */
void pattern_fill_block(unsigned char *data, uint64_t bytes, uint64_t seed);
/* Fails unless the block holds the pattern of `seed`. The error message names `sender`. */
[[nodiscard]] Status pattern_verify_block(const Trial *trial, const unsigned char *data, uint64_t bytes,
                                          uint64_t seed, int sender);

/* The state of one of two ranks that exchange messages of trial->bytes. */
typedef struct {
    Message out, in;
    int peer;
} Pair;

/* Sets trial->state to a zeroed struct of `state_size` bytes whose first field is a Pair, and fills `out`
 * with the pattern of trial->rank. */
[[nodiscard]] Status pair_create_buffers(Trial *trial, size_t state_size);
/* The `invalidate` hook: clears `in`. */
void pair_clear_received(Trial *trial);
/* The `verify` hook: checks that `in` holds the peer's pattern. */
Status pair_verify_received(Trial *trial);
/* The `teardown` hook. */
void pair_free_buffers(Trial *trial);

/* The maximum number of bytes that one MPI count describes. Tests lower it. */
extern uint64_t message_block_bytes;
