/* The values of one column, or a list of labels, on one rank. A column is filled once and then shared. */
#pragma once

#include "apps/dataframe/core/array.h"
#include "apps/dataframe/core/label_table.h"
#include "apps/dataframe/core/slab.h"
#include "apps/lib/sort/key_count.h"

typedef VECTOR(int64_t) Positions;
enum { ABSENT = -1, COLUMN_PADDING = 64 };

/* One bit for each mmf_type. */
typedef uint32_t TypeSet;

typedef struct Column {
    size_t references; /* 0 for the static empty columns */
    mmf_type type;
    TypeSet seen_types; /* the types passed to column_add and column_add_all */
    size_t length, capacity;
    union {
        void *cells;
        double *float64s;
        int64_t *integers;
        uint64_t *offsets; /* strings and mixed values, with `types` and `bytes`, as in mmf_array */
    };
    uint8_t *types;
    Bytes bytes;
    Slab *slab;            /* if set, `cells` is a part of it */
    struct Column *parent; /* owns `cells` of a slice; an empty column if they are borrowed */
    bool is_range;         /* the integers from `first`; `cells` is nullptr until column_get_view */
    int64_t first;
    LabelTable *table; /* built by the first lookup */
} Column;

/* The narrowest type that represents all of `types`. */
mmf_type type_find_common(TypeSet types);
/* The type that also holds a missing value. */
static inline mmf_type type_make_nullable(mmf_type type) {
    return type == MMF_INT64 ? MMF_FLOAT64 : type;
}

Column *column_create(mmf_type type, size_t capacity);
Column *column_get_empty(mmf_type type);
Column *column_create_range(int64_t first, size_t length);
/* A copy with the inferred type. For nullptr, the range from 0 to `length`. */
Column *column_create_from_labels(const mmf_array *labels, size_t length);
Column *column_share(Column *column);
void column_release(Column *column);
/* Releases *slot, and stores `column` in it. */
void column_replace(Column **slot, Column *column);

void column_reserve(Column *column, size_t capacity);
void column_reserve_bytes(Column *column, size_t extra);
/* Reserves `capacity` in each column. The numeric ones share a slab, which huge pages can back. */
void columns_reserve(Column *const *columns, size_t count, size_t capacity);

static inline mmf_value column_get_value(const Column *column, size_t position) {
    if (column->type == MMF_FLOAT64)
        return value_from_float64(column->float64s[position]);
    if (column->type == MMF_INT64)
        return (mmf_value){.type = MMF_INT64,
                           .integer = column->is_range ? column->first + (int64_t)position
                                                       : column->integers[position]};
    return value_decode(column->types[position], column->bytes.items, column->offsets + position);
}

mmf_array column_get_view(Column *column);

/* Append values that the column's type holds. */
void column_push(Column *column, mmf_value value);
/* Appends `text`, of which PADDED_TEXT bytes must be readable. The column needs capacity for one more value.
 * */
enum { PADDED_TEXT = 24 };
static inline void column_push_padded(Column *column, const char *text, size_t size) {
    Bytes *bytes = &column->bytes;
    if (bytes->count + size + COLUMN_PADDING > bytes->capacity)
        column_reserve_bytes(column, size);
    size_t index = column->length++, used = bytes->count;
    char *out = bytes->items + used;
    column->offsets[index + 1] = bytes->count = used + size;
    column->types[index] = MMF_STRING;
    bytes_copy_padded(out, text, size, PADDED_TEXT);
}
void column_extend(Column *column, const mmf_array *values);
/* Append values of any type without loss. Call column_finalize_type before use, with the column's
 * `seen_types` or their union over all ranks. */
void column_add(Column *column, mmf_value value);
void column_add_all(Column *column, const mmf_array *values);
/* The same for a new column, which references numeric `values` instead of copying them. */
void column_borrow(Column *column, const mmf_array *values);
void column_finalize_type(Column *column, TypeSet seen);

/* These return a new reference. */
Column *column_convert(Column *column, mmf_type type);
Column *column_slice(Column *column, IndexRange span);
/* Appends the values at these positions, and a missing one for each ABSENT. */
void column_push_from(Column *column, const Column *source, const int64_t *positions, size_t count);
Column *column_gather_positions(const Column *source, const int64_t *positions, size_t count);
