#include "apps/dataframe/core/array.h"

#include "apps/dataframe/core/slab.h"

mmf_array array_slice(mmf_array array, IndexRange span) {
#define ADVANCE(field) (array.field = array.field ? array.field + span.start : nullptr)
    ADVANCE(reals);
    ADVANCE(integers);
    ADVANCE(offsets);
    ADVANCE(types);
    ADVANCE(strings);
    ADVANCE(values);
#undef ADVANCE
    array.length = span.end - span.start;
    return array;
}

uint64_t array_estimate_size(const mmf_array *array) {
    uint64_t size = array->length * sizeof(uint64_t) + array_get_stored_bytes(array);
    for (size_t i = 0; (array->strings || array->values) && i < array->length; i++)
        size += array_get_value(array, i).size;
    return size;
}

typedef struct {
    uint64_t type, length;
} PackedHeader;

static size_t get_padding_size(size_t size) {
    return -size % sizeof(uint64_t);
}

void array_pack(Bytes *buffer, const mmf_array *view) {
    size_t size = array_get_stored_bytes(view), needed = buffer->count + 32 + 9 * view->length + size;
    if (needed > buffer->capacity)
        buffer->items = reallocate_huge_pages(buffer->items, buffer->capacity = 2 * needed, 1);
    bytes_append(buffer, &(PackedHeader){view->type, view->length}, sizeof(PackedHeader));
    if (!view->offsets) {
        bytes_append(buffer, view->reals ? (const void *)view->reals : view->integers,
                     view->length * sizeof(uint64_t));
        return;
    }
    uint64_t *offsets = (uint64_t *)(buffer->items + buffer->count);
    for (size_t i = 0; i <= view->length; i++)
        offsets[i] = view->offsets[i] - view->offsets[0];
    buffer->count += (view->length + 1) * sizeof *offsets;
    bytes_append(buffer, view->types, view->length);
    bytes_append(buffer, view->bytes + view->offsets[0], size);
    bytes_append(buffer, &(uint64_t){}, get_padding_size(view->length + size));
}

mmf_array array_unpack(const char **cursor) {
    const PackedHeader *header = (const PackedHeader *)*cursor;
    const void *cells = header + 1;
    size_t length = header->length;
    *cursor += sizeof *header + length * sizeof(uint64_t);
    if (type_is_numeric((mmf_type)header->type))
        return header->type == MMF_INT64 ? mmf_integers(cells, length) : mmf_reals(cells, length);
    const char *types = *cursor + sizeof(uint64_t);
    mmf_array view = {.type = (mmf_type)header->type,
                      .length = length,
                      .offsets = cells,
                      .types = (const uint8_t *)types,
                      .bytes = types + length};
    *cursor =
        view.bytes + array_get_stored_bytes(&view) + get_padding_size(length + array_get_stored_bytes(&view));
    return view;
}
