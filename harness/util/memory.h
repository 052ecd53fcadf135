/* Allocation that never returns nullptr, and growing arrays. Release everything with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* `count` zeroed items. */
void *memory_allocate(size_t count, size_t size) NEVER_NULL;
/* Resizes to `count` items; new ones are not zeroed. `items` may be nullptr. */
void *memory_reallocate(void *items, size_t count, size_t size) NEVER_NULL;

/* Ends the process with a message. */
[[noreturn]] void memory_fail_allocation(size_t bytes);
/* Replaces how memory_fail_allocation ends the process: a rank calls MPI_Abort on MPI_COMM_WORLD. */
void memory_set_failure_handler(void (*end_process)(void));

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A growing array that starts as {}: `typedef VECTOR(double) Doubles;`. */
#define VECTOR(Type)                                                                                         \
    struct {                                                                                                 \
        typeof(Type) *items;                                                                                 \
        size_t count, capacity;                                                                              \
    }

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t size) NEVER_NULL;

/* Reserves capacity for `extra` more items. */
#define RESERVE(vector, extra)                                                                               \
    ((vector)->items && (vector)->count + (extra) <= (vector)->capacity                                      \
         ? (void)0                                                                                           \
         : (void)((vector)->items =                                                                          \
                      vector_grow((vector)->items, &(vector)->capacity, (vector)->count + (extra),           \
                                  sizeof(typeof(*(vector)->items)))))

#define PUSH(vector, ...)                                                                                    \
    do {                                                                                                     \
        typeof(*(vector)->items) pushed_ = __VA_ARGS__;                                                      \
        RESERVE(vector, 1);                                                                                  \
        (vector)->items[(vector)->count++] = pushed_;                                                        \
    } while (0)

/* Loops with `item` pointing at each element. */
#define EACH(item, vector)                                                                                   \
    for (typeof(*(vector)->items) *(item) = (vector)->items;                                                 \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

typedef VECTOR(char) Bytes;
typedef VECTOR(double) Doubles;

void bytes_append(Bytes *bytes, const void *data, size_t size);
/* Ascending; none may be NAN. */
void doubles_sort(double *values, size_t count);
