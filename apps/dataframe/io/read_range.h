/* Turns one byte range of a CSV file into columns, within one rank. */
#pragma once

#include "apps/dataframe/core/column.h"
#include "apps/dataframe/io/quantity.h"
#include "harness/csv/csv.h"

/* TypeSet bits in addition to those of mmf_type. */
enum {
    SEEN_TEXT = 1u << MMF_STRING,
    SEEN_OTHER_MARK = 1u << 5,
    SEEN_BOOLEAN = 1u << 6,
    SEEN_AMBIGUOUS = 1u << 7,
    SEEN_UNIT = 1u << 16,
    SEEN_POINT = 1u << 17, /* a decimal mark that the file's first rows did not show */
    SEEN_COMMA = 1u << 18,
    SEEN_BOTH_MARKS = SEEN_POINT | SEEN_COMMA,
};

/* The only decimal mark among SEEN_POINT and SEEN_COMMA, or else CSV_BOTH_MARKS. */
static inline char type_set_get_decimal_mark(TypeSet seen) {
    TypeSet marks = seen & SEEN_BOTH_MARKS;
    return (char)(marks == SEEN_POINT ? '.' : marks == SEEN_COMMA ? ',' : CSV_BOTH_MARKS);
}

static inline bool type_set_has_text(TypeSet seen) {
    return seen & SEEN_TEXT || (seen & SEEN_BOOLEAN && seen != SEEN_BOOLEAN);
}

typedef struct {
    size_t source;       /* the column's position in the file */
    bool as_text;        /* known to hold text */
    bool droppable;      /* is left out if it holds text, and may hold True and False as 1 and 0 */
    char decimal;        /* the file's, until the column shows another */
    bool infers_decimal; /* the file shows no single mark, so the first that the column shows is used */
    bool in_unit;        /* every number must have `unit` */
    Unit unit;           /* until then, that of the first text */

    Column *column; /* nullptr if omitted, or if text appeared after rows were stored as numbers */
    TypeSet seen;
    size_t
        non_number_offset; /* the offset of the row with the first text, else of the first ambiguous number */
} ColumnReader;

/* Callbacks for streaming a file without storing its rows. */
typedef struct {
    void (*consume)(void *context, CsvScanner *scanner); /* after each batch; it may empty the columns */
    void (*reset)(void *context); /* discard all batches so far; the range is read again */
    void *context;
} BatchConsumer;

typedef struct {
    const CsvFile *file;
    size_t begin, end;
    bool verbatim;                 /* markers such as NA are text */
    bool as_float64;               /* integers are read as float64 */
    const BatchConsumer *consumer; /* may be nullptr */
} ReadRange;

/* Reads the columns that are nullptr and not omitted, and counts the rows. The caller checks the scanner's
 * status and frees it. */
CsvScanner range_read(const ReadRange *range, ColumnReader *column_readers, size_t count, size_t *rows);
