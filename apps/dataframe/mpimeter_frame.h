/* Distributed dataframes over MPI, with the results of pandas. The same calls run on one rank or many.
 *
 * Collective: every rank of the frame's communicator makes the call, from one thread, with the same
 * arguments unless the comment says otherwise, and all get the same status. Local: no communication.
 *
 * A call that makes a frame stores it in its last argument, and stores NULL after a failure. The caller
 * frees it with mmf_free, in any order, since frames share data safely. Arguments are copied, never kept,
 * unless their mmf_source lends them. Running out of memory is the one failure that ends the process.
 *
 * Link with `pkg-config --cflags --libs mpimeter-frame`. */
#ifndef MPIMETER_FRAME_H
#define MPIMETER_FRAME_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MMF_CHECK __attribute__((warn_unused_result))

typedef int mmf_status;
enum { MMF_OK = 0, MMF_BAD_INPUT = 2, MMF_FAILED = 4 };

/* Local. The message of the calling thread's latest failure. */
const char *mmf_message(void);

/* ---- Values and arrays. Everything in this section is local. ---- */

/* As in pandas, integers become float64 beside a missing value or a float. Numbers beside strings, as in a
 * row of columns of different types, make a mixed array: pandas' `object`. Only single values have the type
 * missing. */
typedef enum { MMF_MISSING, MMF_INT64, MMF_FLOAT64, MMF_STRING, MMF_MIXED } mmf_type;

/* A cell or a label. {0} is missing, and so is NaN. */
typedef struct {
    mmf_type type;
    union {
        int64_t integer;
        double real;
        const char *text; /* UTF-8, not NUL-terminated */
    };
    size_t size; /* of the text */
} mmf_value;

mmf_value mmf_integer(int64_t integer);
mmf_value mmf_real(double real);
mmf_value mmf_string(const char *text); /* NULL is missing */
mmf_value mmf_text(const char *text, size_t size);
/* An int64 or a float64 as a double; NaN for any other type. */
double mmf_number(mmf_value value);

/* A view of values that someone else owns. mmf_at reads every form. Numeric arrays from the library always
 * have `reals` or `integers`, and its string columns have `bytes` and `offsets`. */
typedef struct {
    mmf_type type;
    size_t length;
    const double *reals;
    const int64_t *integers;
    const char *bytes;       /* string i runs from bytes[offsets[i]] up to bytes[offsets[i + 1]] */
    const uint64_t *offsets; /* length + 1 of them */
    const uint8_t *types;    /* with `offsets`: each value's mmf_type, or NULL if all are strings */
    const char *const *strings;
    const mmf_value *values;
} mmf_array;

mmf_array mmf_reals(const double *reals, size_t length);
mmf_array mmf_integers(const int64_t *integers, size_t length);
mmf_array mmf_strings(const char *const *strings, size_t length); /* NULL items are missing */
mmf_array mmf_texts(const char *bytes, const uint64_t *offsets, size_t length);
mmf_array mmf_values(const mmf_value *values, size_t length); /* a frame infers their type */
/* Missing if `position` is past the end. */
mmf_value mmf_at(const mmf_array *array, size_t position);

/* ---- Making frames ---- */

typedef struct mmf_frame mmf_frame;
/* A series is a frame of one column, whose label is its name, so every frame function takes one. */
typedef mmf_frame mmf_series;

typedef enum {
    MMF_REPLICATED, /* every rank holds everything */
    MMF_BY_COLUMNS, /* whole columns, assigned to ranks in snake order by descending size */
    MMF_BY_ROWS,    /* one run of rows each, in rank order */
} mmf_distribution;

typedef enum { MMF_INDEX, MMF_COLUMNS } mmf_axis; /* pandas' axis=0 and axis=1 */

typedef enum {
    MMF_WHOLE,     /* every rank passes all the data, and keeps its share */
    MMF_OWN_SHARE, /* each rank passes its own part; the parts follow each other in rank order */
    /* The same, but columns of mmf_reals and mmf_integers are not copied where they can serve as they are.
     * The caller leaves those arrays unchanged until the frame, and every frame made from it, is freed. */
    MMF_WHOLE_BORROWED,
    MMF_OWN_SHARE_BORROWED,
} mmf_source;

typedef struct {
    const mmf_array *arrays; /* the columns, all of one length */
    size_t count;
    const mmf_array *columns, *index; /* labels; NULL counts from 0 */
} mmf_table;

/* Collective. An own share is some rows of every column for MMF_BY_ROWS, and otherwise some whole columns,
 * with the whole index on every rank. The frame must be freed before `comm` is. */
MMF_CHECK mmf_status mmf_frame_new(MPI_Comm comm, const mmf_table *table, mmf_source source,
                                   mmf_distribution distribution, mmf_frame **frame);
/* Collective. An own share is a run of the values. `index` may be NULL. */
MMF_CHECK mmf_status mmf_series_new(MPI_Comm comm, mmf_value name, mmf_array values, const mmf_array *index,
                                    mmf_source source, mmf_distribution distribution, mmf_series **series);

typedef struct {
    mmf_value key;
    mmf_array values;
    const mmf_array *labels; /* one for each value, as in a dict of dicts; NULL in all entries or in none */
} mmf_entry;

/* Collective. Keys become the labels of the axis `orient`. Labelled entries are aligned on the union of their
 * labels, in order of appearance. Unlabelled columns need one length; short unlabelled rows are padded. */
MMF_CHECK mmf_status mmf_from_dict(MPI_Comm comm, const mmf_entry *entries, size_t count, mmf_axis orient,
                                   mmf_source source, mmf_distribution distribution, mmf_frame **frame);

typedef struct {
    const char *encoding;       /* an iconv name; NULL is UTF-8 */
    char separator, decimal;    /* 0 detects it from the file */
    const char *const *columns; /* the names to read, in this order, ending with NULL; NULL reads all */
    const char *index;          /* the column that labels the rows; NULL counts from 0 */
    bool as_text;               /* every column is strings, and only an empty field is missing */
    bool numeric_only;          /* leaves out columns that hold text, and fails if that is all of them */
    bool as_reals;              /* numeric columns are float64 even if they hold only integers */
    bool strip_units;           /* numeric_only keeps a column in one unit, such as 12 kg, $5 or 40% */
    /* Called on one rank for rows of totals, stripped units and omitted columns. May be NULL. */
    void (*warn)(const char *message);
} mmf_read_options;

/* Collective. Each rank reads its own range of bytes. A column of integers that would lose digits as numbers
 * is strings, unless as_reals or numeric_only is set. `options` may be NULL. */
MMF_CHECK mmf_status mmf_read_csv(MPI_Comm comm, const char *path, const mmf_read_options *options,
                                  mmf_distribution distribution, mmf_frame **frame);
/* The same, but it leaves out rows of totals or means, as numeric_only does. */
MMF_CHECK mmf_status mmf_read_csv_without_totals(MPI_Comm comm, const char *path,
                                                 const mmf_read_options *options,
                                                 mmf_distribution distribution, mmf_frame **frame);

typedef enum {
    MMF_QUOTE_SAFE,    /* as minimal, with an apostrophe before text that a spreadsheet would run */
    MMF_QUOTE_MINIMAL, /* quotes text that holds the separator, a quote or a line break */
    MMF_QUOTE_NONE,    /* for tabs: text with a tab or a line break gets backslash escapes */
} mmf_quoting;

typedef struct {
    char separator;      /* 0 is a comma */
    int decimals;        /* of float64 values, up to 17; 0 writes enough digits to round-trip */
    const char *missing; /* NULL is an empty field */
    mmf_quoting quoting;
    bool no_header, no_index;
} mmf_write_options;

/* Collective. The file appears whole or not at all. `options` may be NULL. */
MMF_CHECK mmf_status mmf_write_csv(const mmf_frame *frame, const char *path,
                                   const mmf_write_options *options);

/* Local. Takes NULL too. */
void mmf_free(mmf_frame *frame);

/* ---- Looking at a frame. Views last until it is freed or changed in place. ---- */

typedef struct {
    size_t rows, columns;
} mmf_shape;

mmf_shape mmf_global_shape(const mmf_frame *frame);           /* local */
mmf_distribution mmf_distribution_of(const mmf_frame *frame); /* local */
mmf_array mmf_global_columns(const mmf_frame *frame);         /* local */
mmf_array mmf_global_index(const mmf_frame *frame);           /* collective */
mmf_array mmf_local_index(const mmf_frame *frame);            /* local: the labels of this rank's rows */
size_t mmf_first_row(const mmf_frame *frame);                 /* local: the position of the first of those */
/* Local. This rank's part of the column at a position: empty, but typed, if another rank holds it. */
mmf_array mmf_local_column(const mmf_frame *frame, size_t position);

enum { MMF_EVERY_RANK = -1 };
/* Local. The rank that holds the row or column at a position, or MMF_EVERY_RANK if that axis is not split. */
int mmf_rank_at(const mmf_frame *frame, mmf_axis axis, size_t position);
/* Collective. The same for the first row or column with a label. */
MMF_CHECK mmf_status mmf_rank_of(const mmf_frame *frame, mmf_axis axis, mmf_value label, int *rank);
/* Local. Stores the first position of each label on the axis, or -1 if it has none. Of split rows, only this
 * rank's are searched. */
void mmf_get_indexer(const mmf_frame *frame, mmf_axis axis, mmf_array labels, int64_t *positions);

/* ---- Operations. Each is collective, and keeps its first frame's distribution unless it says otherwise.
 * Frames in one call share a communicator, and may differ in distribution. ---- */

/* Also rebalances a frame that has the distribution already. */
MMF_CHECK mmf_status mmf_distribute(const mmf_frame *frame, mmf_distribution distribution,
                                    mmf_frame **result);
/* The frame, replicated. */
MMF_CHECK mmf_status mmf_collect(const mmf_frame *frame, mmf_frame **result);
/* By rows becomes by columns, and the reverse. */
MMF_CHECK mmf_status mmf_transpose(const mmf_frame *frame, mmf_frame **result);
/* Stacks rows (MMF_INDEX) or columns, over the union of the other axis's labels in order of appearance.
 * `renumber` is pandas' ignore_index. */
MMF_CHECK mmf_status mmf_concat(mmf_frame *const *frames, size_t count, mmf_axis axis, bool renumber,
                                mmf_frame **result);

/* Chooses rows or columns. Make one with the local functions below. */
typedef struct {
    enum { MMF_ALL, MMF_LABEL, MMF_LIST, MMF_SLICE, MMF_MASK, MMF_LOCAL_MASK, MMF_POSITIONS } kind;
    mmf_value first, last;
    mmf_array labels;
    const bool *mask;
    size_t start, length;
} mmf_selector;

mmf_selector mmf_all(void);
mmf_selector mmf_label(mmf_value label);
mmf_selector mmf_list(mmf_array labels);
mmf_selector mmf_slice(mmf_value first, mmf_value last);      /* both included; a missing bound is open */
mmf_selector mmf_mask(const bool *mask, size_t length);       /* over the whole axis */
mmf_selector mmf_local_mask(const bool *mask, size_t length); /* over this rank's rows, if they are split */
mmf_selector mmf_positions(size_t start, size_t length);      /* as iloc[start : start + length] */

/* A label selects all that carry it, and an absent one is a failure. One column is a series. */
MMF_CHECK mmf_status mmf_loc(const mmf_frame *frame, mmf_selector rows, mmf_selector columns,
                             mmf_frame **result);
/* The one row with this label, as a series, distributed as by mmf_transpose. */
MMF_CHECK mmf_status mmf_loc_row(const mmf_frame *frame, mmf_value label, mmf_series **result);
/* One cell, on every rank. Its text lasts until the next such call on the frame. */
MMF_CHECK mmf_status mmf_loc_cell(const mmf_frame *frame, mmf_value row, mmf_value column, mmf_value *value);

typedef struct {
    mmf_array index, columns; /* labels; either may be left empty */
    bool ignore_absent;       /* pandas' errors="ignore" */
} mmf_drop_options;

MMF_CHECK mmf_status mmf_drop(const mmf_frame *frame, const mmf_drop_options *options, mmf_frame **result);
/* A failure leaves the frame as it was. */
MMF_CHECK mmf_status mmf_drop_in_place(mmf_frame *frame, const mmf_drop_options *options);

/* Receives an mmf_function's results. Both calls are local, and copy their argument. */
typedef struct mmf_output mmf_output;
void mmf_put(mmf_output *output, mmf_value value);
void mmf_put_all(mmf_output *output, const mmf_array *values);

/* Gets one column or row and its label, on a rank that holds it, so it must not make collective calls. It
 * returns NULL, or a message that fails the operation on every rank. */
typedef const char *mmf_function(const mmf_array *values, mmf_value label, mmf_output *output, void *context);

typedef enum {
    MMF_EXPAND,    /* each call puts equally many values; if as many as it got, they keep their labels */
    MMF_REDUCE,    /* each call puts one value, and the result is a series */
    MMF_PIECEWISE, /* each value maps to one value alone, so calls get the pieces of columns where they lie */
} mmf_apply_mode;

/* Calls `function` on each column (MMF_INDEX) or each row (MMF_COLUMNS). `context` may differ by rank. */
MMF_CHECK mmf_status mmf_apply(const mmf_frame *frame, mmf_axis axis, mmf_apply_mode mode,
                               mmf_function *function, void *context, mmf_frame **result);
/* Local. For mmf_apply: lower-cases strings as Python does, and keeps other values. */
mmf_function mmf_lowercase;

/* Division aligns on the sorted union of differing labels. `fill_value`, unless NULL, stands in for a value
 * that is missing on one side only. */
MMF_CHECK mmf_status mmf_div_scalar(const mmf_frame *frame, double divisor, const double *fill_value,
                                    mmf_frame **result);
/* The series' labels are matched with those of `axis`. As in pandas, there is no fill_value. */
MMF_CHECK mmf_status mmf_div_series(const mmf_frame *frame, const mmf_series *divisor, mmf_axis axis,
                                    mmf_frame **result);
MMF_CHECK mmf_status mmf_div(const mmf_frame *frame, const mmf_frame *divisor, const double *fill_value,
                             mmf_frame **result);

/* {0} is pandas' default. */
typedef struct {
    bool normalize, ascending;
    bool unsorted;             /* sort=False: in order of appearance */
    bool keep_missing;         /* dropna=False */
    size_t bins;               /* equal-width bins, each labelled with its right edge; 0 counts each value */
    const mmf_series *weights; /* how often each value counts, by position: integers from 0, without bins */
} mmf_count_options;

/* Equal counts are ordered by value, and strings by their bytes. The result of a distributed series is split
 * by rows, so no rank need hold every distinct value. `options` may be NULL. */
MMF_CHECK mmf_status mmf_value_counts(const mmf_series *series, const mmf_count_options *options,
                                      mmf_series **result);

/* The same for a column of a CSV file, read as text and without totals a batch at a time, so that only its
 * distinct values take memory. The result is split by rows. Of `dialect`, which may be NULL, only the first
 * three fields and `warn` count.
 */
MMF_CHECK mmf_status mmf_csv_value_counts(MPI_Comm comm, const char *path, const char *column,
                                          const mmf_read_options *dialect, const mmf_count_options *options,
                                          mmf_series **result);

typedef enum {
    MMF_PEARSON,
    MMF_SPEARMAN,
    MMF_KENDALL, /* tau-b */
    MMF_DOT,     /* the plain sum of products */
} mmf_method;

/* The matrix of the numeric columns, each pair over the rows where both are finite. A pair with fewer than
 * `min_periods` such rows is missing. Strings count as numeric where pandas would have read them so: a column
 * of True and False, as 1 and 0, or of integers too long for float64. Fails if the library was built without
 * OpenBLAS. */
MMF_CHECK mmf_status mmf_corr(const mmf_frame *frame, mmf_method method, size_t min_periods,
                              mmf_frame **result);
/* The same for a CSV file, read with numeric_only. For MMF_PEARSON and MMF_DOT the rows of a plain, tall
 * table are added up a batch at a time, and take no memory. The result is split by rows. `options` may be
 * NULL. */
MMF_CHECK mmf_status mmf_csv_corr(MPI_Comm comm, const char *path, const mmf_read_options *options,
                                  mmf_method method, size_t min_periods, mmf_frame **result);
/* The pairs of columns that reach `threshold`, without ever holding the matrix. The result has the columns
 * "first", "second" (labels) and "value", in order of the first's position and then the later second's. It
 * is split by rows unless the frame is replicated. */
MMF_CHECK mmf_status mmf_corr_pairs(const mmf_frame *frame, mmf_method method, size_t min_periods,
                                    double threshold, mmf_frame **result);

#ifdef __cplusplus
}
#endif
#endif
