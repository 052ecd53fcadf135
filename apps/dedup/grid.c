#include "apps/dedup/grid.h"

#include "apps/dedup/panel.h"

Grid grid_create(const Matrix *matrix) {
    MPI_Comm comm = matrix->group.comm;
    int ranks = exchange_get_size(comm);
    Grid grid = {.rank = exchange_get_rank(comm), .width = ranks, .neighborhood.comm = comm};
    for (int height = 1; height * height <= ranks; height++)
        grid.width = ranks % height ? grid.width : ranks / height;
    grid.first_in_row = grid.rank - grid.rank % grid.width;
    grid.first_documents = matrix->first_documents;
    for (int rank = 0; rank < ranks; rank++) {
        size_t end = grid.first_documents[rank + 1];
        bool in_row = rank / grid.width == grid.rank / grid.width;
        bool in_column = rank % grid.width == grid.rank % grid.width;
        if (in_row != in_column)
            PUSH(&grid.neighborhood.ranks, rank);
        for (size_t first = grid.first_documents[rank]; in_column && first < end; first += PANEL)
            PUSH(&grid.panels, {rank, {first, end - first < PANEL ? end : first + PANEL}});
    }
    return grid;
}

void grid_free(Grid *grid) {
    free(grid->neighborhood.ranks.items);
    free(grid->panels.items);
}

/* Two ranks can compare each pair of owners, and they split the lower owner's documents at a panel
 * boundary. The halves may be unequal, so their assignment alternates. */
Range grid_get_comparison_range(const Grid *grid, const Panel *panel, int owner) {
    Range all = {grid->first_documents[owner], grid->first_documents[owner + 1]};
    if (owner == panel->owner)
        return (Range){all.first, panel->documents.end};
    const size_t *halved = &grid->first_documents[owner < panel->owner ? owner : panel->owner];
    size_t middle = halved[0] + ((halved[1] - halved[0]) / PANEL + 1) / 2 * PANEL;
    bool row_has_first_half = (owner + panel->owner + owner / grid->width + panel->owner / grid->width) % 2;
    if (owner < panel->owner)
        return row_has_first_half ? (Range){all.first, middle} : (Range){middle, all.end};
    return (panel->documents.first < middle) != row_has_first_half ? all : (Range){all.first, all.first};
}
