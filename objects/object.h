/* A collection as a dynamic language holds it: each element is an allocation of its own. */
#pragma once

#include "harness/util/error.h"
#include "harness/util/memory.h"

#include <stdint.h>

typedef enum { SHAPE_DOUBLES, SHAPE_WORD_COUNTS } Shape;

typedef struct {
    union {
        double number;
        struct {
            uint32_t length, count;
        };
    };
    char word[]; /* not terminated */
} Element;

typedef struct {
    Shape shape;
    VECTOR(Element *) elements;
    uint32_t *slots; /* a map's hash table: 1 + an index in `elements`, or 0 */
    size_t slot_mask;
} Object;

/* The object of `seed` whose raw payload is `bytes`, a multiple of 8: 8 for a double, and 4 for a count
 * plus its word's letters. objects_twin.py makes the same values. */
Object object_generate_values(Shape shape, uint64_t bytes, uint32_t seed);
/* Appends an element whose value and word the caller fills in. `length` is the word's. */
Element *object_add_element(Object *object, uint32_t length);
/* Builds a map's hash table, once its elements are complete. */
void object_build_index(Object *object);
/* Whether they hold the same values; a map's words are looked up in `actual`. */
bool objects_are_equal(const Object *expected, const Object *actual);
/* Frees the elements, and leaves an empty object of the same shape. */
void object_clear_elements(Object *object);

/* An element's raw payload, which is contiguous. */
void *element_get_payload(Element *element, Shape shape, size_t *size);
