#include "apps/dataframe/core/labels.h"

#include "apps/dataframe/core/sort_keys.h"

enum { PREFETCH_DISTANCE = 16 };

static inline void prefetch_slot(const LabelTable *table, mmf_value label) {
    __builtin_prefetch(&table->slots[value_hash(label) & (table->size - 1)]);
}

static inline LabelSlot *find_slot(const Column *labels, mmf_value label, uint64_t hash) {
    const LabelTable *table = labels->table;
    bool hash_decides = labels->type == MMF_INT64 && label.type == MMF_INT64;
    for (size_t index = hash;; index++) {
        LabelSlot *slot = &table->slots[index & (table->size - 1)];
        if (!slot->position_plus_one ||
            (slot->hash == hash &&
             (hash_decides ||
              !value_compare(label, column_get_value(labels, (size_t)slot->position_plus_one - 1)))))
            return slot;
    }
}

static void build_table(Column *labels) {
    size_t size = 16, count = labels->length;
    while (size < 2 * count + 2)
        size *= 2;
    label_table_free(labels->table);
    LabelTable *table = labels->table = memory_allocate(1, sizeof *table);
    *table = (LabelTable){
        .slots = memset(huge_pages_allocate(size, sizeof(LabelSlot)), 0, size * sizeof(LabelSlot)),
        .size = size};
    for (size_t i = count; i--;) {
        if (i >= PREFETCH_DISTANCE)
            prefetch_slot(table, column_get_value(labels, i - PREFETCH_DISTANCE));
        mmf_value label = column_get_value(labels, i);
        uint64_t hash = value_hash(label);
        LabelSlot *slot = find_slot(labels, label, hash);
        if (slot->position_plus_one && !table->next)
            table->next =
                memset(memory_reallocate(nullptr, count, sizeof(int64_t)), ABSENT, count * sizeof(int64_t));
        if (slot->position_plus_one)
            table->next[i] = slot->position_plus_one - 1;
        *slot = (LabelSlot){hash, (int64_t)i + 1};
    }
}

int64_t labels_find(Column *labels, mmf_value label) {
    label = value_normalize(label);
    if (!labels->length)
        return ABSENT;
    if (labels->is_range) {
        double position = value_to_float64(label) - (double)labels->first;
        bool within = position >= 0 && position < (double)labels->length;
        return within && !value_compare(label, column_get_value(labels, (size_t)position)) ? (int64_t)position
                                                                                           : ABSENT;
    }
    if (!labels->table)
        build_table(labels);
    return find_slot(labels, label, value_hash(label))->position_plus_one - 1;
}

int64_t labels_find_next(const Column *labels, int64_t position) {
    return labels->table && labels->table->next ? labels->table->next[position] : ABSENT;
}

bool labels_have_duplicates(Column *labels) {
    labels_find(labels, (mmf_value){});
    return labels->table && labels->table->next;
}

bool labels_are_equal_in_range(const Column *a, const Column *b, IndexRange span) {
    if (a == b || (a->is_range && b->is_range && a->first == b->first))
        return true;
    if (a->type == MMF_INT64 && b->type == MMF_INT64 && a->cells && b->cells)
        return !memcmp(a->integers + span.start, b->integers + span.start,
                       (span.end - span.start) * sizeof(int64_t));
    for (size_t i = span.start; i < span.end; i++)
        if (value_compare(column_get_value(a, i), column_get_value(b, i)))
            return false;
    return true;
}

bool labels_are_equal(const Column *a, const Column *b) {
    return a->length == b->length && labels_are_equal_in_range(a, b, (IndexRange){0, a->length});
}

Positions labels_locate(Column *labels, const mmf_array *requested) {
    Positions positions = {};
    RESERVE_PAGES(&positions, requested->length);
    for (size_t i = 0; i < requested->length; i++) {
        if (labels->table)
            prefetch_slot(labels->table, array_get_value(requested, i + PREFETCH_DISTANCE));
        positions.items[positions.count++] = labels_find(labels, array_get_value(requested, i));
    }
    return positions;
}

int64_t labels_intern(Column *distinct, mmf_value value) {
    if (!distinct->table || 2 * distinct->length >= distinct->table->size)
        build_table(distinct);
    uint64_t hash = value_hash(value);
    LabelSlot *slot = find_slot(distinct, value, hash);
    if (!slot->position_plus_one) {
        column_add(distinct, value);
        *slot = (LabelSlot){hash, (int64_t)distinct->length};
    }
    return slot->position_plus_one - 1;
}

void labels_intern_all(Column *distinct, const mmf_array *values) {
    for (size_t i = 0; i < values->length; i++)
        labels_intern(distinct, array_get_value(values, i));
}

void labels_finalize_type(Column *distinct) {
    column_finalize_type(distinct, distinct->seen_types);
}

/* Sorted labels, and the original position of each. */
typedef struct {
    Column *labels;
    Positions origins;
} SortedLabels;

static SortedLabels sort_labels(const Column *labels) {
    Positions order = column_sort_positions(labels);
    return (SortedLabels){column_gather_positions(labels, order.items, order.count), order};
}

static inline mmf_value get_sorted_label(const SortedLabels *side, size_t index) {
    return index < side->origins.count ? column_get_value(side->labels, index) : (mmf_value){};
}

static inline size_t find_run_end(const SortedLabels *side, size_t index, mmf_value label) {
    while (index < side->origins.count && !value_compare(column_get_value(side->labels, index), label))
        index++;
    return index;
}

/* The branch-free common case: integer labels, up to the first duplicate. `join` has enough capacity. */
static void join_integers(Join *join, const SortedLabels *a, const SortedLabels *b, size_t *from_a,
                          size_t *from_b) {
    const int64_t *x = a->labels->integers, *y = b->labels->integers;
    size_t i = 0, j = 0, index = 0, last_a = a->origins.count - 1, last_b = b->origins.count - 1;
    for (; i < last_a && j < last_b && x[i] != x[i + 1] && y[j] != y[j + 1]; index++) {
        int64_t in_a = x[i] <= y[j], in_b = y[j] <= x[i];
        join->labels->integers[index] = in_a ? x[i] : y[j];
        join->left.items[index] = a->origins.items[i] | (in_a - 1);
        join->right.items[index] = b->origins.items[j] | (in_b - 1);
        i += (size_t)in_a;
        j += (size_t)in_b;
    }
    join->labels->length = join->left.count = join->right.count = index;
    *from_a = i;
    *from_b = j;
}

/* As in pandas, a join with an empty side keeps the other side's order. */
static Join join_with_empty(Column *left, Column *right) {
    Join join = {.labels = column_share(left->length ? left : right)};
    for (int64_t i = 0; i < (int64_t)join.labels->length; i++) {
        PUSH(&join.left, left->length ? i : ABSENT);
        PUSH(&join.right, left->length ? ABSENT : i);
    }
    return join;
}

Join labels_join(Column *left, Column *right) {
    if (!left->length || !right->length)
        return join_with_empty(left, right);
    SortedLabels a = sort_labels(left), b = sort_labels(right);
    size_t expected_count = left->length + right->length;
    Join join = {.labels =
                     column_create(type_find_common(1u << left->type | 1u << right->type), expected_count)};
    RESERVE_PAGES(&join.left, expected_count);
    RESERVE_PAGES(&join.right, expected_count);
    size_t i = 0, j = 0;
    if (join.labels->type == MMF_INT64)
        join_integers(&join, &a, &b, &i, &j);
    while (i < left->length || j < right->length) {
        mmf_value x = get_sorted_label(&a, i), y = get_sorted_label(&b, j),
                  label = value_compare(x, y) <= 0 ? x : y;
        size_t i_end = find_run_end(&a, i, label), j_end = find_run_end(&b, j, label);
        for (size_t p = i; p < i_end || p == i; p++)
            for (size_t q = j; q < j_end || q == j; q++) {
                column_push(join.labels, label);
                PUSH(&join.left, p < i_end ? a.origins.items[p] : ABSENT);
                PUSH(&join.right, q < j_end ? b.origins.items[q] : ABSENT);
            }
        i = i_end;
        j = j_end;
    }
    column_release(a.labels), column_release(b.labels);
    free(a.origins.items), free(b.origins.items);
    return join;
}

void join_free(Join *join) {
    column_release(join->labels);
    free(join->left.items);
    free(join->right.items);
}
