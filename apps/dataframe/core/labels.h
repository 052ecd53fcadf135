/* Finding, joining and numbering labels within one rank. */
#pragma once

#include "apps/dataframe/core/column.h"

/* The first position with this label, and then each later one; ABSENT after the last. */
int64_t labels_find(Column *labels, mmf_value label);
int64_t labels_find_next(const Column *labels, int64_t position);
bool labels_have_duplicates(Column *labels);
bool labels_are_equal(const Column *a, const Column *b);
bool labels_are_equal_in_range(const Column *a, const Column *b, IndexRange span);
/* The first position in `labels` of each value in `requested`. */
Positions labels_locate(Column *labels, const mmf_array *requested);

/* The position of `value` in `distinct`, to which it is appended if absent. Finish with labels_finalize_type.
 * */
int64_t labels_intern(Column *distinct, mmf_value value);
void labels_intern_all(Column *distinct, const mmf_array *values);
void labels_finalize_type(Column *distinct);

/* The sorted outer join, with each label's position on both sides. Duplicates give their cross product. */
typedef struct {
    Column *labels;
    Positions left, right;
} Join;

Join labels_join(Column *left, Column *right);
void join_free(Join *join);
