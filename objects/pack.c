/* MPI_Pack and MPI_Unpack, a field at a time. */
#include "objects/objects.h"

#include <limits.h>

static void pack_field(Endpoint *endpoint, const void *data, uint32_t count, MPI_Datatype type) {
    int position = (int)endpoint->sent.count;
    MPI_Pack(data, (int)count, type, endpoint->sent.items, (int)endpoint->sent.capacity, &position,
             endpoint->comm);
    endpoint->sent.count = (size_t)position;
}

static void pack_object(Endpoint *endpoint) {
    /* An element packs into less than this: a word's length is one byte. */
    enum { MAX_ELEMENT_BYTES = 2 * UCHAR_MAX };
    uint32_t count = (uint32_t)endpoint->original.elements.count;
    RESERVE(&endpoint->sent, MAX_ELEMENT_BYTES);
    pack_field(endpoint, &count, 1, MPI_UINT32_T);
    EACH (item, &endpoint->original.elements) {
        const Element *element = *item;
        RESERVE(&endpoint->sent, MAX_ELEMENT_BYTES);
        if (endpoint->original.shape == SHAPE_DOUBLES) {
            pack_field(endpoint, &element->number, 1, MPI_DOUBLE);
        } else {
            pack_field(endpoint, &(uint8_t){(uint8_t)element->length}, 1, MPI_UINT8_T);
            pack_field(endpoint, element->word, element->length, MPI_CHAR);
            pack_field(endpoint, &element->count, 1, MPI_UINT32_T);
        }
    }
}

static void unpack_field(Endpoint *endpoint, int *position, void *data, uint32_t count, MPI_Datatype type) {
    MPI_Unpack(endpoint->received.items, (int)endpoint->received.count, position, data, (int)count, type,
               endpoint->comm);
}

static bool unpack_object(Endpoint *endpoint) {
    int position = 0;
    uint32_t count;
    unpack_field(endpoint, &position, &count, 1, MPI_UINT32_T);
    while (count--) {
        if (endpoint->rebuilt.shape == SHAPE_DOUBLES) {
            unpack_field(endpoint, &position, &object_add_element(&endpoint->rebuilt, 0)->number, 1,
                         MPI_DOUBLE);
        } else {
            uint8_t length;
            unpack_field(endpoint, &position, &length, 1, MPI_UINT8_T);
            Element *element = object_add_element(&endpoint->rebuilt, length);
            unpack_field(endpoint, &position, element->word, length, MPI_CHAR);
            unpack_field(endpoint, &position, &element->count, 1, MPI_UINT32_T);
        }
    }
    return (size_t)position == endpoint->received.count;
}

static const Codec pack_codec = {.pack = pack_object, .unpack = unpack_object};

OBJECTS_VARIANT(pack, "a collection through MPI_Pack, rebuilt element by element");
