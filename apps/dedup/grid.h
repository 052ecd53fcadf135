/* Assigns document pairs to ranks. The ranks form a grid that is as square as their count allows. A rank
 * compares the documents of its grid row with those of its grid column, so it communicates with about 2 *
 * sqrt(ranks) ranks. */
#pragma once

#include "apps/dedup/rows.h"
#include "apps/lib/collectives/sparse_exchange.h"

typedef struct {
    size_t first, end;
} Range;

/* Up to PANEL documents of one rank in this rank's grid column. */
typedef struct {
    int owner;
    Range documents;
} Panel;

typedef struct {
    int rank, width;
    int first_in_row;              /* the row's ranks are this one and the next width - 1 */
    const size_t *first_documents; /* the matrix's */
    Neighborhood neighborhood;     /* the rest of the row and of the column */
    VECTOR(Panel) panels;
} Grid;

Grid grid_create(const Matrix *matrix); /* not collective */
void grid_free(Grid *grid);

/* The documents of `owner`, a rank of the grid row, to compare with `panel`. Over all ranks each pair
 * occurs once, except that a panel is compared with all of its own documents. */
Range grid_get_comparison_range(const Grid *grid, const Panel *panel, int owner);
