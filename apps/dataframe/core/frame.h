/* The representation of a frame. Functions here, in redistribute.h and in selection.h that return a frame or
 * a column return a new reference. */
#pragma once

#include "apps/dataframe/core/column.h"
#include "apps/lib/collectives/exchange.h"
#include "harness/util/scope.h"

/* The same on every rank. */
typedef struct {
    mmf_distribution distribution;
    uint64_t *starts; /* by rows: where each rank's rows start, and then the end */
    int *owners;      /* by columns: each column's rank */
} Layout;

struct mmf_frame {
    MPI_Comm comm; /* a duplicate of the user's communicator */
    int rank, rank_count;
    Layout layout;
    size_t row_count, column_count;
    Column *labels; /* of all the columns */
    /* The labels of this rank's rows. If `is_range` is set, it is set on every rank, and the ranges are
     * consecutive. */
    Column *index;
    Column **columns; /* this rank's part of each; empty, with the right type, if another rank holds it */

    /* Filled on demand. */
    Column *global_index, *cell;
};

/* For AUTO. */
static inline void frame_release(mmf_frame *const *frame) {
    mmf_free(*frame);
}

static inline bool frame_is_split_by_rows(const mmf_frame *frame) {
    return frame->layout.distribution == MMF_BY_ROWS;
}

static inline IndexRange frame_get_row_range(const mmf_frame *frame, int rank) {
    return frame_is_split_by_rows(frame)
               ? (IndexRange){frame->layout.starts[rank], frame->layout.starts[rank + 1]}
               : (IndexRange){0, frame->row_count};
}

static inline size_t frame_count_local_rows(const mmf_frame *frame) {
    IndexRange span = frame_get_row_range(frame, frame->rank);
    return span.end - span.start;
}

static inline bool frame_has_column(const mmf_frame *frame, size_t column, int rank) {
    return !frame->layout.owners || frame->layout.owners[column] == rank;
}

/* The communicators over which the cells, and the rows, are distributed. */
static inline MPI_Comm frame_get_data_comm(const mmf_frame *frame) {
    return frame->layout.distribution == MMF_REPLICATED ? MPI_COMM_SELF : frame->comm;
}

static inline MPI_Comm frame_get_row_comm(const mmf_frame *frame) {
    return frame_is_split_by_rows(frame) ? frame->comm : MPI_COMM_SELF;
}

/* Collective on the first call. A duplicate of `comm` that isolates the library's messages, and is freed with
 * `comm`. */
MPI_Comm comm_get_private(MPI_Comm comm);

/* A frame with a balanced layout, no index and no columns. Takes ownership of `labels`. */
mmf_frame *frame_create(MPI_Comm comm, mmf_distribution distribution, size_t rows, Column *labels);
/* The same, with the row layout and the index of `prototype`. */
mmf_frame *frame_create_with_rows(const mmf_frame *prototype, Column *labels);
/* The same, with the column labels and owners of `prototype`. */
mmf_frame *frame_create_with_columns(const mmf_frame *prototype, size_t rows);
/* The same, with both. */
mmf_frame *frame_create_like(const mmf_frame *prototype);
mmf_frame *frame_share(const mmf_frame *frame);
/* A series of this rank's rows; collective for MMF_BY_ROWS. Takes ownership of `index` and `values`. */
mmf_frame *series_create(MPI_Comm comm, mmf_distribution distribution, mmf_value name, Column *index,
                         Column *values);

/* Assigns the columns to ranks in snake order, by descending size. */
void frame_assign_owners(mmf_frame *frame, const uint64_t *sizes);
/* Sets the row count and the layout from `local_rows`. Collective for MMF_BY_ROWS. */
void frame_set_row_count(mmf_frame *frame, size_t local_rows);
/* Sets this rank's index from the labels of all rows. */
void frame_set_index(mmf_frame *frame, Column *global_index);
/* Makes a column of this type, to be filled if this rank holds it. */
void frame_create_column(mmf_frame *frame, size_t column, mmf_type type);
/* Collective. Gives columns filled through column_add the same type on all ranks. */
void columns_finalize_types(MPI_Comm comm, Column *const *columns, size_t count);
/* Collective. All ranks' values in rank order. The type must be equal on all ranks. */
Column *column_gather(MPI_Comm comm, Column *local);
/* Collective on the first call. The frame owns the result. */
Column *frame_get_global_index(const mmf_frame *frame);
/* The rank that holds a row of a frame split by rows. */
int frame_find_row_owner(const mmf_frame *frame, size_t row);
/* The narrowest type that represents the values of all columns. */
mmf_type frame_find_common_type(const mmf_frame *frame);
/* Fails unless the frames share a communicator. */
[[nodiscard]] Status frames_require_same_comm(const mmf_frame *a, const mmf_frame *b);
[[nodiscard]] Status frame_require_series(const mmf_frame *frame, const char *operation);
[[nodiscard]] Status frame_report_missing_label(mmf_axis axis, mmf_value label);
