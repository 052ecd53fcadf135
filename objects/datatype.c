/* A derived datatype over the elements, in place. Each object has new addresses, so it needs a new
 * type; and the receiver must allocate before it receives, so a header is sent first: the number of
 * elements, then each word's length. */
#include "objects/objects.h"

#include <string.h>

static MPI_Datatype create_datatype(const Object *object) {
    size_t count = object->elements.count;
    int *lengths = memory_reallocate(nullptr, count, sizeof *lengths);
    MPI_Aint *addresses = memory_reallocate(nullptr, count, sizeof *addresses);
    for (size_t i = 0; i < count; i++) {
        size_t size;
        MPI_Get_address(element_get_payload(object->elements.items[i], object->shape, &size), &addresses[i]);
        lengths[i] = (int)size;
    }
    MPI_Datatype type;
    MPI_Type_create_hindexed((int)count, lengths, addresses, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    free(lengths);
    free(addresses);
    return type;
}

static void pack_header(Endpoint *endpoint) {
    uint32_t count = (uint32_t)endpoint->original.elements.count;
    bytes_append(&endpoint->sent, &count, sizeof count);
    if (endpoint->original.shape == SHAPE_WORD_COUNTS)
        EACH (element, &endpoint->original.elements)
            PUSH(&endpoint->sent, (char)(*element)->length);
    endpoint->original_type = create_datatype(&endpoint->original);
}

static bool unpack_header(Endpoint *endpoint) {
    uint32_t count;
    memcpy(&count, endpoint->received.items, sizeof count);
    const unsigned char *lengths = (const unsigned char *)endpoint->received.items + sizeof count;
    for (uint32_t i = 0; i < count; i++)
        object_add_element(&endpoint->rebuilt, endpoint->rebuilt.shape == SHAPE_WORD_COUNTS ? lengths[i] : 0);
    endpoint->rebuilt_type = create_datatype(&endpoint->rebuilt);
    return true;
}

static const Codec datatype_codec = {.pack = pack_header, .unpack = unpack_header, .in_place = true};

OBJECTS_VARIANT(datatype, "a collection through a derived datatype over its elements");
