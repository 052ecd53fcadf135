#include "apps/dataframe/core/column.h"

#include "harness/util/huge_pages.h"

/* An empty array's type is stored at HINT_SHIFT, and is used only if no other type was seen. */
enum { HINT_SHIFT = 8, PREFETCH_DISTANCE = 48 };
/* A numeric slice shares its parent's cells unless the parent is this many times larger. */
enum { MAX_PARENT_SIZE_RATIO = 8 };

mmf_type type_find_common(TypeSet types) {
    types = (uint8_t)types ? (uint8_t)types : types >> HINT_SHIFT;
    bool numbers = types & (1u << MMF_INT64 | 1u << MMF_FLOAT64), strings = types & 1u << MMF_STRING;
    if (types & 1u << MMF_MIXED || (numbers && strings))
        return MMF_MIXED;
    return strings ? MMF_STRING : types == 1u << MMF_INT64 ? MMF_INT64 : MMF_FLOAT64;
}

Column *column_create(mmf_type type, size_t capacity) {
    Column *column = memory_allocate(1, sizeof *column);
    *column = (Column){.references = 1, .type = type};
    if (capacity || !type_is_numeric(type))
        column_reserve(column, capacity);
    return column;
}

Column *column_get_empty(mmf_type type) {
    static uint64_t zeros[COLUMN_PADDING];
    static Column empties[] = {
        {.type = MMF_INT64, .cells = zeros},
        {.type = MMF_FLOAT64, .cells = zeros},
        {.type = MMF_STRING, .cells = zeros, .types = (uint8_t *)zeros, .bytes.items = (char *)zeros},
        {.type = MMF_MIXED, .cells = zeros, .types = (uint8_t *)zeros, .bytes.items = (char *)zeros},
    };
    return &empties[type - MMF_INT64];
}

Column *column_create_range(int64_t first, size_t length) {
    Column *column = column_create(MMF_INT64, 0);
    column->is_range = true;
    column->first = first;
    column->length = length;
    return column;
}

Column *column_create_from_labels(const mmf_array *labels, size_t length) {
    if (!labels)
        return column_create_range(0, length);
    Column *column = column_create(MMF_INT64, 0);
    column_add_all(column, labels);
    column_finalize_type(column, column->seen_types);
    return column;
}

Column *column_share(Column *column) {
    if (column->references)
        column->references++;
    return column;
}

static void release_cells(Column *column) {
    if (column->parent)
        column_release(column->parent);
    else if (!column->slab)
        free(column->cells);
    else
        slab_release(column->slab);
    column->slab = nullptr;
}

void column_release(Column *column) {
    if (!column || !column->references)
        return;
    if (--column->references)
        return;
    release_cells(column);
    free(column->types);
    free(column->bytes.items);
    label_table_free(column->table);
    free(column);
}

void column_replace(Column **slot, Column *column) {
    column_release(*slot);
    *slot = column;
}

static void move_cells(Column *column, void *cells, Slab *slab) {
    if (column->cells)
        memcpy(cells, column->cells, column->length * sizeof(uint64_t));
    release_cells(column);
    column->cells = cells;
    column->slab = slab;
}

void column_reserve(Column *column, size_t capacity) {
    if (column->cells && capacity <= column->capacity)
        return;
    column->capacity = capacity > 2 * column->capacity ? capacity : 2 * column->capacity;
    if (column->slab)
        move_cells(column, reallocate_huge_pages(nullptr, column->capacity, sizeof(uint64_t)), nullptr);
    else if (!column->cells && type_is_numeric(column->type) &&
             capacity * sizeof(uint64_t) >= SLAB_LARGE_BYTES)
        column->cells = (column->slab = slab_create(column->capacity))->cells;
    else
        column->cells = reallocate_huge_pages(column->cells, column->capacity + 1, sizeof(uint64_t));
    if (!type_is_numeric(column->type)) {
        column->offsets[0] = 0;
        column->types = reallocate_huge_pages(column->types, column->capacity, 1);
        column_reserve_bytes(column, 0);
    }
}

void column_reserve_bytes(Column *column, size_t extra) {
    Bytes *bytes = &column->bytes;
    size_t needed = bytes->count + extra + COLUMN_PADDING;
    if (needed > bytes->capacity) {
        bytes->capacity = needed > 2 * bytes->capacity ? needed : 2 * bytes->capacity;
        bytes->items = reallocate_huge_pages(bytes->items, bytes->capacity, 1);
    }
}

static bool is_slab_candidate(const Column *column, size_t capacity) {
    return column && column->references && type_is_numeric(column->type) && column->capacity <= capacity;
}

void columns_reserve(Column *const *columns, size_t count, size_t capacity) {
    size_t joining = 0;
    for (size_t i = 0; i < count; i++)
        if (is_slab_candidate(columns[i], capacity))
            joining++;
        else if (columns[i] && columns[i]->references)
            column_reserve(columns[i], capacity);
    if (!joining)
        return;
    size_t line = CACHE_LINE / sizeof(uint64_t),
           stride = capacity < 8 * line ? capacity : (capacity + line - 1) / line * line;
    Slab *slab = slab_create(joining * stride);
    for (size_t i = 0; i < count; i++)
        if (is_slab_candidate(columns[i], capacity)) {
            move_cells(columns[i], slab->cells + stride * (slab->references++ - 1), slab);
            columns[i]->capacity = capacity;
        }
    slab_release(slab);
}

mmf_array column_get_view(Column *column) {
    if (!column->cells) {
        column_reserve(column, column->length);
        for (size_t i = 0; column->is_range && i < column->length; i++)
            column->integers[i] = column->first + (int64_t)i;
    }
    if (column->type == MMF_FLOAT64)
        return mmf_reals(column->float64s, column->length);
    if (column->type == MMF_INT64)
        return mmf_integers(column->integers, column->length);
    return (mmf_array){.type = column->type,
                       .length = column->length,
                       .bytes = column->bytes.items,
                       .offsets = column->offsets,
                       .types = column->types};
}

void column_push(Column *column, mmf_value value) {
    if (column->length >= column->capacity)
        column_reserve(column, column->length + 4);
    size_t index = column->length++;
    if (column->type == MMF_FLOAT64) {
        column->float64s[index] = value_to_float64(value);
    } else if (column->type == MMF_INT64) {
        column->integers[index] = value.integer;
    } else {
        bool text = value.type == MMF_STRING;
        size_t size = text ? value.size : value.type == MMF_MISSING ? 0 : sizeof value.integer;
        column_reserve_bytes(column, size);
        memcpy(column->bytes.items + column->bytes.count, text ? value.text : (char *)&value.integer, size);
        column->offsets[index + 1] = column->bytes.count += size;
        column->types[index] = (uint8_t)value.type;
    }
}

static void extend_variable_width(Column *column, const mmf_array *values) {
    size_t size = array_get_stored_bytes(values);
    uint64_t shift = column->bytes.count - values->offsets[0], *offsets = column->offsets + column->length;
    column_reserve_bytes(column, size);
    memcpy(column->bytes.items + column->bytes.count, values->bytes + values->offsets[0], size);
    column->bytes.count += size;
#pragma omp simd
    for (size_t i = 1; i <= values->length; i++)
        offsets[i] = values->offsets[i] + shift;
    if (values->types)
        memcpy(column->types + column->length, values->types, values->length);
    else
        memset(column->types + column->length, MMF_STRING, values->length);
}

void column_extend(Column *column, const mmf_array *values) {
    size_t count = values->length;
    if (!count)
        return;
    column_reserve(column, column->length + count);
    if (column->type == MMF_FLOAT64 && values->reals) {
        memcpy(column->float64s + column->length, values->reals, count * sizeof(double));
    } else if (column->type == MMF_INT64 && values->integers) {
        memcpy(column->integers + column->length, values->integers, count * sizeof(int64_t));
    } else if (column->type == MMF_FLOAT64 && values->integers) {
        for (size_t i = 0; i < count; i++)
            column->float64s[column->length + i] = (double)values->integers[i];
    } else if (!type_is_numeric(column->type) && values->offsets) {
        extend_variable_width(column, values);
    } else {
        for (size_t i = 0; i < count; i++)
            column_push(column, array_get_value(values, i));
        return;
    }
    column->length += count;
}

static Column *convert_column(Column *column, mmf_type type) {
    Column *copy = column_create(type, column->length);
    mmf_array view = column_get_view(column);
    column_extend(copy, &view);
    return copy;
}

static void change_type(Column *column, mmf_type type) {
    if (type == column->type || (!type_is_numeric(type) && !type_is_numeric(column->type))) {
        column->type = type;
        return;
    }
    Column *copy = convert_column(column, type), old = *column;
    *column = *copy;
    column->references = old.references;
    column->seen_types = old.seen_types;
    column->table = old.table;
    *copy = (Column){.references = 1,
                     .cells = old.cells,
                     .types = old.types,
                     .bytes = old.bytes,
                     .slab = old.slab,
                     .parent = old.parent};
    column_release(copy);
}

/* Integers and floats are stored as MMF_MIXED until column_finalize_type, so that none is rounded early. */
static void widen_type(Column *column, mmf_type type) {
    column->seen_types |= 1u << type;
    if (type == column->type || (type == MMF_MISSING && column->type != MMF_INT64))
        return;
    change_type(column, column->length ? MMF_MIXED : type == MMF_MISSING ? MMF_FLOAT64 : type);
}

void column_add(Column *column, mmf_value value) {
    widen_type(column, value.type);
    column_push(column, value);
}

void column_add_all(Column *column, const mmf_array *values) {
    if (values->type == MMF_MIXED || values->type == MMF_MISSING) {
        for (size_t i = 0; i < values->length; i++)
            column_add(column, array_get_value(values, i));
    } else if (values->length) {
        widen_type(column, values->type);
        column_extend(column, values);
    } else {
        column->seen_types |= 1u << HINT_SHIFT << values->type;
    }
}

void column_borrow(Column *column, const mmf_array *values) {
    if (!values->length || !(values->reals || values->integers)) {
        column_add_all(column, values);
        return;
    }
    widen_type(column, values->type);
    release_cells(column);
    column->cells = values->reals ? (void *)values->reals : (void *)values->integers;
    column->length = values->length;
    column->parent = column_get_empty(values->reals ? MMF_FLOAT64 : MMF_INT64);
}

void column_finalize_type(Column *column, TypeSet seen) {
    change_type(column, type_find_common(seen));
}

Column *column_convert(Column *column, mmf_type type) {
    return type == column->type ? column_share(column) : convert_column(column, type);
}

Column *column_slice(Column *column, IndexRange span) {
    if (span.end - span.start == column->length && (column->length || !column->is_range))
        return column_share(column);
    if (column->is_range)
        return column_create_range(column->first + (int64_t)span.start, span.end - span.start);
    Column *slice = column_create(column->type, 0);
    size_t length = span.end - span.start;
    if (type_is_numeric(column->type) &&
        length > (column->parent ? column->parent : column)->length / MAX_PARENT_SIZE_RATIO) {
        slice->parent = column_share(column->parent ? column->parent : column);
        slice->integers = column->integers + span.start;
        slice->length = length;
        return slice;
    }
    mmf_array part = array_slice(column_get_view(column), span);
    column_extend(slice, &part);
    return slice;
}

void column_push_from(Column *column, const Column *source, const int64_t *positions, size_t count) {
    column_reserve(column, column->length + count);
    if (type_is_numeric(column->type) && column->type == source->type && !source->is_range) {
        const int64_t *from = source->integers, missing = 0x7ff8000000000000;
        int64_t *to = column->integers + column->length;
        for (size_t i = 0; i < count; i++) {
            if (i + PREFETCH_DISTANCE < count)
                __builtin_prefetch(from + positions[i + PREFETCH_DISTANCE]);
            memcpy(to + i, positions[i] == ABSENT ? &missing : from + positions[i], sizeof *to);
        }
        column->length += count;
        return;
    }
    if (source->bytes.count)
        column_reserve_bytes(column, (source->bytes.count / source->length + 1) *
                                         (count < source->length ? count : source->length));
    for (size_t i = 0; i < count; i++) {
        mmf_value value =
            positions[i] == ABSENT ? (mmf_value){} : column_get_value(source, (size_t)positions[i]);
        if (value.type == MMF_STRING)
            column_push_padded(column, value.text, value.size);
        else
            column_push(column, value);
    }
}

Column *column_gather_positions(const Column *source, const int64_t *positions, size_t count) {
    bool has_missing = false;
    for (size_t i = 0; i < count && source->type == MMF_INT64; i++)
        has_missing |= positions[i] == ABSENT;
    Column *column = column_create(has_missing ? MMF_FLOAT64 : source->type, count);
    column_push_from(column, source, positions, count);
    return column;
}
