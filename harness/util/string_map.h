/* Maps distinct strings to dense indexes, in order of insertion. Values go in an array beside the map. */
#pragma once

#include "harness/util/text.h"

/* Starts as {}. It copies its keys. */
typedef struct {
    Strings keys; /* by index */
    size_t *slots;
    size_t slot_count;
} StringMap;

/* The index of `key`, which is added if it is absent. */
size_t string_map_intern(StringMap *map, const char *key);
/* Adds `key`, and returns whether it was absent. */
bool string_map_add(StringMap *map, const char *key);
/* The index of `key`, or -1. */
ptrdiff_t string_map_find(const StringMap *map, const char *key);
void string_map_free(StringMap *map);

/* Keeps the first of equal items, in linear time. */
void strings_remove_duplicates(Strings *list);

/* A copy of `text` that lasts until the process ends; equal texts share one copy. Thread-safe. */
NEVER_NULL const char *text_intern(const char *text);
