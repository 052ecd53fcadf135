#include "objects/object.h"

#include <string.h>
#include <xxhash.h>

enum { MIN_WORD_LENGTH = 6, WORD_LENGTH_COUNT = 7, LETTER_COUNT = 26 };

Element *object_add_element(Object *object, uint32_t length) {
    Element *element = memory_reallocate(nullptr, 1, sizeof *element + length);
    element->length = length;
    PUSH(&object->elements, element);
    return element;
}

/* Each word encodes its index in base 26, so all differ. Counts follow Zipf's law. */
static void generate_word_counts(Object *object, uint64_t bytes, uint32_t seed) {
    const uint64_t count_size = sizeof(uint32_t);
    for (uint32_t index = 0; bytes > 0; index++) {
        uint64_t length = MIN_WORD_LENGTH + index % WORD_LENGTH_COUNT;
        if (bytes < length + 2 * count_size + MIN_WORD_LENGTH)
            length = bytes - count_size;
        Element *element = object_add_element(object, (uint32_t)length);
        element->count = 1000000 / (index + 1) + 1 + seed;
        for (uint32_t position = 0, rest = index; position < length; position++, rest /= LETTER_COUNT)
            element->word[position] = (char)('a' + rest % LETTER_COUNT);
        bytes -= length + count_size;
    }
}

Object object_generate_values(Shape shape, uint64_t bytes, uint32_t seed) {
    Object object = {.shape = shape};
    if (shape == SHAPE_WORD_COUNTS)
        generate_word_counts(&object, bytes, seed);
    else
        for (uint64_t index = 0; index < bytes / sizeof(double); index++)
            object_add_element(&object, 0)->number = (double)(index + 1) / 3 + seed;
    object_build_index(&object);
    return object;
}

/* The slot that holds this word, or the empty one where it belongs. */
static uint32_t *find_slot(const Object *object, const Element *key) {
    for (size_t position = XXH3_64bits(key->word, key->length);; position++) {
        uint32_t *slot = &object->slots[position & object->slot_mask];
        if (*slot == 0)
            return slot;
        const Element *stored = object->elements.items[*slot - 1];
        if (stored->length == key->length && memcmp(stored->word, key->word, stored->length) == 0)
            return slot;
    }
}

void object_build_index(Object *object) {
    if (object->shape != SHAPE_WORD_COUNTS)
        return;
    size_t slots = 2;
    while (slots < 2 * object->elements.count)
        slots *= 2;
    free(object->slots);
    object->slots = memory_allocate(slots, sizeof *object->slots);
    object->slot_mask = slots - 1;
    for (size_t i = 0; i < object->elements.count; i++)
        *find_slot(object, object->elements.items[i]) = (uint32_t)i + 1;
}

bool objects_are_equal(const Object *expected, const Object *actual) {
    if (expected->elements.count != actual->elements.count)
        return false;
    for (size_t i = 0; i < expected->elements.count; i++) {
        const Element *element = expected->elements.items[i];
        if (expected->shape == SHAPE_DOUBLES) {
            if (element->number != actual->elements.items[i]->number)
                return false;
        } else {
            uint32_t slot = *find_slot(actual, element);
            if (slot == 0 || actual->elements.items[slot - 1]->count != element->count)
                return false;
        }
    }
    return true;
}

void object_clear_elements(Object *object) {
    EACH (element, &object->elements)
        free(*element);
    free(object->elements.items);
    free(object->slots);
    *object = (Object){.shape = object->shape};
}

static_assert(offsetof(Element, count) + sizeof(uint32_t) == offsetof(Element, word), "payload has a gap");

void *element_get_payload(Element *element, Shape shape, size_t *size) {
    *size = shape == SHAPE_DOUBLES ? sizeof element->number : sizeof element->count + element->length;
    return (char *)element + (shape == SHAPE_DOUBLES ? 0 : offsetof(Element, count));
}
