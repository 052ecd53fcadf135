#include "harness/message.h"

#include "harness/util/memory.h"

Status pair_create_buffers(Trial *trial, size_t state_size) {
    Pair *pair = trial->state = memory_allocate(1, state_size);
    pair->peer = 1 - trial->rank;
    TRY(message_allocate_buffer(&pair->out, trial->bytes));
    TRY(message_allocate_buffer(&pair->in, trial->bytes));
    AUTO(message_unmap_buffer) MessageView out = message_map_buffer(&pair->out, MESSAGE_READ_WRITE);
    pattern_fill_block(out.data, trial->bytes, (uint64_t)trial->rank);
    return STATUS_OK;
}

void pair_clear_received(Trial *trial) {
    message_clear_buffer(&((Pair *)trial->state)->in);
}

Status pair_verify_received(Trial *trial) {
    const Pair *pair = trial->state;
    AUTO(message_unmap_buffer) MessageView in = message_map_buffer(&pair->in, MESSAGE_READ_ONLY);
    return pattern_verify_block(trial, in.data, trial->bytes, (uint64_t)pair->peer, pair->peer);
}

void pair_free_buffers(Trial *trial) {
    Pair *pair = trial->state;
    message_free_buffer(&pair->out);
    message_free_buffer(&pair->in);
    free(pair);
}
