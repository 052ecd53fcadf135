/* The hash index of a column of labels. The column owns it, and labels.c builds and searches it. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uint64_t hash;
    int64_t position_plus_one; /* 0 in an empty slot */
} LabelSlot;

typedef struct LabelTable {
    LabelSlot *slots;
    size_t size;   /* a power of two */
    int64_t *next; /* the next position with an equal label; nullptr if there are no duplicates */
} LabelTable;

static inline void label_table_free(LabelTable *table) {
    if (table) {
        free(table->slots);
        free(table->next);
        free(table);
    }
}
