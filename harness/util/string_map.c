#include "harness/util/string_map.h"

#include <pthread.h>
#include <string.h>
#include <xxhash.h>

/* A slot holds a key's index plus one, or 0. The table has at least one empty slot. */
static size_t *find_slot(const StringMap *map, const char *key) {
    for (size_t hash = XXH3_64bits(key, strlen(key));; hash++) {
        size_t *slot = &map->slots[hash & (map->slot_count - 1)];
        if (!*slot || strcmp(map->keys.items[*slot - 1], key) == 0)
            return slot;
    }
}

static void grow_table(StringMap *map) {
    free(map->slots);
    map->slot_count = map->slot_count ? 2 * map->slot_count : 16;
    map->slots = memory_allocate(map->slot_count, sizeof *map->slots);
    for (size_t index = 0; index < map->keys.count; index++)
        *find_slot(map, map->keys.items[index]) = index + 1;
}

size_t string_map_intern(StringMap *map, const char *key) {
    if (2 * map->keys.count >= map->slot_count)
        grow_table(map);
    size_t *slot = find_slot(map, key);
    if (!*slot) {
        strings_add(&map->keys, key);
        *slot = map->keys.count;
    }
    return *slot - 1;
}

bool string_map_add(StringMap *map, const char *key) {
    size_t key_count = map->keys.count;
    return string_map_intern(map, key) == key_count;
}

ptrdiff_t string_map_find(const StringMap *map, const char *key) {
    return map->slots ? (ptrdiff_t)*find_slot(map, key) - 1 : -1;
}

void string_map_free(StringMap *map) {
    strings_free(&map->keys);
    free(map->slots);
    *map = (StringMap){};
}

void strings_remove_duplicates(Strings *list) {
    StringMap distinct = {};
    EACH (item, list)
        string_map_add(&distinct, *item);
    strings_free(list);
    *list = distinct.keys;
    free(distinct.slots);
}

const char *text_intern(const char *text) {
    static StringMap pool;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    size_t index = string_map_intern(&pool, text);
    const char *interned = pool.keys.items[index];
    pthread_mutex_unlock(&lock);
    return interned;
}
