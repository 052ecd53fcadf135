#include "harness/message.h"

#include "harness/util/memory.h"
#include "harness/util/random.h"
#include "harness/worker/channel.h"
#include "harness/worker/context.h"

#include <inttypes.h>
#include <string.h>

uint64_t message_block_bytes = UINT64_C(1) << 30;

/* Whole blocks and then the remaining bytes, as one element. */
static MPI_Datatype create_large_type(uint64_t bytes) {
    uint64_t remainder = bytes % message_block_bytes;
    MPI_Datatype block, type;
    MPI_Type_contiguous((int)message_block_bytes, MPI_BYTE, &block);
    MPI_Type_create_struct(2, (int[]){(int)(bytes / message_block_bytes), (int)remainder},
                           (MPI_Aint[]){0, (MPI_Aint)(bytes - remainder)}, (MPI_Datatype[]){block, MPI_BYTE},
                           &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&block);
    return type;
}

/* An empty message also needs an address. */
static size_t get_allocation_size(uint64_t bytes) {
    return bytes ? bytes : 1;
}

Status message_allocate_buffer(Message *message, uint64_t bytes) {
    const BufferAllocator *allocator = worker_get_context()->allocator;
    void *data;
    TRY(allocator->allocate(get_allocation_size(bytes), &data));
    if (bytes <= message_block_bytes)
        *message = (Message){data, bytes, (int)bytes, MPI_BYTE, allocator};
    else
        *message = (Message){data, bytes, 1, create_large_type(bytes), allocator};
    /* Also takes the page faults now, on this rank's NUMA node. */
    return allocator->clear(data, bytes);
}

void message_free_buffer(Message *message) {
    if (!message->data)
        return;
    message->allocator->free(STEAL(message->data), get_allocation_size(message->bytes));
    if (message->type != MPI_BYTE)
        MPI_Type_free(&message->type);
}

void message_clear_buffer(const Message *message) {
    channel_abort_on_error(message->allocator->clear(message->data, message->bytes));
}

MessageView message_map_buffer(const Message *message, MessageAccess access) {
    MessageView view = {message->data, message, access};
    if (message->allocator->copy_to_host) {
        view.data = memory_reallocate(nullptr, get_allocation_size(message->bytes), 1);
        channel_abort_on_error(message->allocator->copy_to_host(view.data, message->data, message->bytes));
    }
    return view;
}

void message_unmap_buffer(MessageView *view) {
    const Message *message = view->message;
    if (!message->allocator->copy_to_host)
        return;
    if (view->access == MESSAGE_READ_WRITE)
        channel_abort_on_error(message->allocator->copy_from_host(message->data, view->data, message->bytes));
    free(STEAL(view->data));
}

static uint64_t generate_pattern_word(Random *random) {
    return random_generate(random) | 0x0101010101010101;
}

void pattern_fill_block(unsigned char *data, uint64_t bytes, uint64_t seed) {
    Random random = {seed};
    uint64_t offset = 0, word = generate_pattern_word(&random);
    for (; offset + sizeof word <= bytes; offset += sizeof word, word = generate_pattern_word(&random))
        memcpy(data + offset, &word, sizeof word);
    memcpy(data + offset, &word, bytes - offset);
}

Status pattern_verify_block(const Trial *trial, const unsigned char *data, uint64_t bytes, uint64_t seed,
                            int sender) {
    Random random = {seed};
    uint64_t offset = 0, word = generate_pattern_word(&random);
    for (; offset + sizeof word <= bytes && memcmp(data + offset, &word, sizeof word) == 0;
         offset += sizeof word)
        word = generate_pattern_word(&random);
    if (offset + sizeof word > bytes && memcmp(data + offset, &word, bytes - offset) == 0)
        return STATUS_OK;
    return FAILURE(STATUS_FAILED, "rank %d got wrong data from rank %d, near byte %" PRIu64 " of %" PRIu64,
                   trial->rank, sender, offset, bytes);
}

Status message_verify_length(const Trial *trial, const Message *message, const MPI_Status *status) {
    int count;
    MPI_Get_count(status, message->type, &count);
    if (count == message->count)
        return STATUS_OK;
    return FAILURE(STATUS_FAILED, "rank %d received fewer than the %" PRIu64 " bytes that were sent",
                   trial->rank, message->bytes);
}
