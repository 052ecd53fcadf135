/* MessagePack: an array of floats, or a map from strings to integers. */
#include "objects/objects.h"

#if HAVE_MSGPACK
#include <msgpack.h>

static int append_bytes(void *bytes, const char *data, size_t size) {
    bytes_append(bytes, data, size);
    return 0;
}

static void pack_object(Endpoint *endpoint) {
    msgpack_packer packer;
    msgpack_packer_init(&packer, &endpoint->sent, append_bytes);
    if (endpoint->original.shape == SHAPE_DOUBLES) {
        msgpack_pack_array(&packer, endpoint->original.elements.count);
        EACH (element, &endpoint->original.elements)
            msgpack_pack_double(&packer, (*element)->number);
    } else {
        msgpack_pack_map(&packer, endpoint->original.elements.count);
        EACH (element, &endpoint->original.elements) {
            msgpack_pack_str(&packer, (*element)->length);
            msgpack_pack_str_body(&packer, (*element)->word, (*element)->length);
            msgpack_pack_uint32(&packer, (*element)->count);
        }
    }
}

static bool rebuild_list(Object *list, const msgpack_object_array *array) {
    for (uint32_t i = 0; i < array->size; i++) {
        if (array->ptr[i].type != MSGPACK_OBJECT_FLOAT64)
            return false;
        object_add_element(list, 0)->number = array->ptr[i].via.f64;
    }
    return true;
}

static bool rebuild_map(Object *map, const msgpack_object_map *pairs) {
    for (uint32_t i = 0; i < pairs->size; i++) {
        const msgpack_object_kv *pair = &pairs->ptr[i];
        if (pair->key.type != MSGPACK_OBJECT_STR || pair->val.type != MSGPACK_OBJECT_POSITIVE_INTEGER)
            return false;
        Element *element = object_add_element(map, pair->key.via.str.size);
        memcpy(element->word, pair->key.via.str.ptr, element->length);
        element->count = (uint32_t)pair->val.via.u64;
    }
    return true;
}

static bool unpack_object(Endpoint *endpoint) {
    msgpack_unpacked tree;
    msgpack_unpacked_init(&tree);
    bool is_valid = msgpack_unpack_next(&tree, endpoint->received.items, endpoint->received.count, nullptr) ==
                    MSGPACK_UNPACK_SUCCESS;
    if (endpoint->rebuilt.shape == SHAPE_DOUBLES)
        is_valid = is_valid && tree.data.type == MSGPACK_OBJECT_ARRAY &&
                   rebuild_list(&endpoint->rebuilt, &tree.data.via.array);
    else
        is_valid = is_valid && tree.data.type == MSGPACK_OBJECT_MAP &&
                   rebuild_map(&endpoint->rebuilt, &tree.data.via.map);
    msgpack_unpacked_destroy(&tree);
    return is_valid;
}

static const Codec msgpack_codec = {.pack = pack_object, .unpack = unpack_object};

OBJECTS_VARIANT(msgpack, "a collection through msgpack-c, rebuilt element by element");
#else
const Benchmark objects_msgpack = {.name = "objects", .variant = "msgpack", .missing = "libmsgpack-dev"};
#endif
