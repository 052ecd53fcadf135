#include "apps/dedup/pairs.h"

#include "apps/dedup/grid.h"
#include "apps/dedup/sketch.h"
#include "harness/meter.h"

/* A panel, and where its candidates end. */
typedef struct {
    const Panel *panel;
    size_t end;
} Batch;

/* The state of one thread, which processes the panels round-robin. */
typedef struct {
    size_t next_panel;
    VECTOR(Candidate) candidates;
    VECTOR(Batch) batches;
    double *counts; /* of the panel being scored, and otherwise zero */
    SortItems found;
} Searcher;

typedef struct {
    Matrix *matrix;
    const PairSearch *options;
    Grid grid;
    int ranks;
    PanelLoops loops;
    size_t groups;
    Length *own_sketches;
    ReceiveBuffer sketches; /* the neighbours' */
    float *row_sketches;    /* of the grid row's documents */
    Searcher *searchers;
} Search;

static const Length *get_sketch(const Search *search, int owner, size_t document) {
    const ReceiveBuffer *sent = &search->sketches;
    const Length *first = owner == search->grid.rank ? search->own_sketches
                                                     : (const Length *)(sent->data + sent->starts[owner]);
    return first + (document - search->grid.first_documents[owner]) * search->groups;
}

static void exchange_sketches(Search *search) {
    const Grid *grid = &search->grid;
    const size_t *first_documents = grid->first_documents, groups = search->groups;
    search->own_sketches = sketch_local_rows(search->matrix, groups);
    ByteView *to_rank = memory_allocate((size_t)search->ranks, sizeof *to_rank);
    EACH (rank, &grid->neighborhood.ranks)
        to_rank[*rank] =
            (ByteView){search->own_sketches, (first_documents[grid->rank + 1] - first_documents[grid->rank]) *
                                                 groups * sizeof(Length)};
    search->sketches = neighborhood_shuffle(&grid->neighborhood, to_rank);
    free(to_rank);

    int end = grid->first_in_row + grid->width;
    float *out = search->row_sketches = huge_pages_allocate(
        (first_documents[end] - first_documents[grid->first_in_row] + SCREEN_OVERRUN) * groups, sizeof *out);
    for (int owner = grid->first_in_row; owner < end; owner++) {
        const Length *lengths = get_sketch(search, owner, first_documents[owner]);
        size_t count = (first_documents[owner + 1] - first_documents[owner]) * groups;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            out[i] = lengths[i];
        out += count;
    }
    memset(out, 0, SCREEN_OVERRUN * groups * sizeof *out);
}

/* Clears the lanes past the panel's end, and those that would pair its own documents twice. */
static Candidate *clear_invalid_lanes(Range panel, Candidate *candidates, const Candidate *end) {
    Candidate *out = candidates;
    for (; candidates < end; candidates++) {
        size_t lane = candidates->document - panel.first, size = panel.end - panel.first;
        uint32_t allowed = (1u << size) - (lane < size ? 2u << lane : 1);
        *out = (Candidate){candidates->document, candidates->lanes & allowed};
        out += out->lanes != 0;
    }
    return out;
}

static void screen_panel(const Search *search, const Panel *panel, Searcher *searcher) {
    const Grid *grid = &search->grid;
    Range documents = panel->documents;
    size_t groups = search->groups;
    alignas(64) float lanes[MAX_GROUPS * PANEL] = {};
    const Length *lengths = get_sketch(search, panel->owner, documents.first);
    for (size_t lane = 0; lane < documents.end - documents.first; lane++)
        for (size_t group = 0; group < groups; group++)
            lanes[group * PANEL + lane] = *lengths++;

    Screen screen = {lanes, groups, sketch_compute_limit(search->options->cutoff)};
    const size_t *row_firsts = grid->first_documents + grid->first_in_row;
    RESERVE(&searcher->candidates, row_firsts[grid->width] - row_firsts[0]);
    Candidate *start = searcher->candidates.items + searcher->candidates.count, *end = start;
    for (int owner = grid->first_in_row; owner < grid->first_in_row + grid->width; owner++) {
        Range range = grid_get_comparison_range(grid, panel, owner);
        const float *sketches = search->row_sketches + (range.first - row_firsts[0]) * groups;
        end = search->loops.screen_documents(&screen, sketches, range.first, range.end, end);
    }
    end = clear_invalid_lanes(documents, start, end);
    searcher->candidates.count += (size_t)(end - start);
    if (end > start)
        PUSH(&searcher->batches, {panel, searcher->candidates.count});
}

/* Returns whether any rank has panels left. */
static bool run_screening_round(Search *search) {
    const WorkerGroup *group = &search->matrix->group;
    size_t panels = search->grid.panels.count;
    EACH_THREAD(thread, group) {
        Searcher searcher = search->searchers[thread];
        searcher.candidates.count = searcher.batches.count = 0;
        for (; searcher.next_panel < panels && searcher.candidates.count < search->options->max_candidates;
             searcher.next_panel += (size_t)group->threads)
            screen_panel(search, &search->grid.panels.items[searcher.next_panel], &searcher);
        search->searchers[thread] = searcher;
    }
    int more = 0;
    for (int thread = 0; thread < group->threads; thread++)
        more |= search->searchers[thread].next_panel < panels;
    exchange_reduce(group->comm, &more, 1, MPI_INT, MPI_MAX);
    return more;
}

static uint32_t get_used_lanes(const Candidate *candidates, const Candidate *end) {
    uint32_t lanes = 0;
    for (; candidates < end; candidates++)
        lanes |= candidates->lanes;
    return lanes;
}

/* Sends to_rank[r] to each neighbour r, and frees them all. */
static ReceiveBuffer shuffle_and_free_buffers(const Search *search, Bytes *to_rank) {
    ByteView *buffers = memory_allocate((size_t)search->ranks, sizeof *buffers);
    EACH (rank, &search->grid.neighborhood.ranks)
        buffers[*rank] = (ByteView){to_rank[*rank].items, to_rank[*rank].count};
    ReceiveBuffer received = neighborhood_shuffle(&search->grid.neighborhood, buffers);
    EACH (rank, &search->grid.neighborhood.ranks)
        free(to_rank[*rank].items);
    free(to_rank);
    free(buffers);
    return received;
}

static void request_row(Matrix *matrix, uint32_t document, Bytes *requests) {
    static const Row pending_row;
    if (matrix->rows[document])
        return;
    matrix->rows[document] = &pending_row;
    bytes_append(&requests[matrix_find_owner(matrix, document)], &document, sizeof document);
}

static ReceiveBuffer request_rows(const Search *search) {
    Bytes *requests = memory_allocate((size_t)search->ranks, sizeof *requests);
    for (int thread = 0; thread < search->matrix->group.threads; thread++) {
        const Searcher *searcher = &search->searchers[thread];
        const Candidate *candidates = searcher->candidates.items;
        size_t start = 0;
        EACH (batch, &searcher->batches) {
            for (uint32_t lanes = get_used_lanes(candidates + start, candidates + batch->end); lanes;
                 lanes &= lanes - 1)
                request_row(search->matrix,
                            (uint32_t)batch->panel->documents.first + (uint32_t)__builtin_ctz(lanes),
                            requests);
            for (; start < batch->end; start++)
                request_row(search->matrix, candidates[start].document, requests);
        }
    }
    return shuffle_and_free_buffers(search, requests);
}

/* A fetched row is kept, so none is sent to a rank twice. */
static void fetch_rows(const Search *search) {
    Matrix *matrix = search->matrix;
    ReceiveBuffer requests = request_rows(search);
    Bytes *replies = memory_allocate((size_t)search->ranks, sizeof *replies);
    EACH (rank, &search->grid.neighborhood.ranks) {
        for (size_t at = requests.starts[*rank]; at < requests.starts[*rank + 1]; at += sizeof(uint32_t)) {
            uint32_t document = *(const uint32_t *)(requests.data + at);
            Row header = *matrix->rows[document];
            header.document = document; /* empty documents share one row */
            bytes_append(&replies[*rank], &header, sizeof header);
            bytes_append(&replies[*rank], matrix->rows[document]->cells, header.size * sizeof(Cell));
        }
    }
    receive_buffer_free(&requests);
    ReceiveBuffer fetched = shuffle_and_free_buffers(search, replies);
    const Row *end = (const Row *)(fetched.data + fetched.starts[search->ranks]);
    for (const Row *row = (const Row *)fetched.data; row < end; row = row_get_next(row))
        matrix->rows[row->document] = row;
    PUSH(&matrix->buffers, fetched.data);
    free(fetched.starts);
}

/* Writes the counts of the rows in `lanes`, times `factor`. */
static void scatter_rows(const Row *const *rows, uint32_t lanes, double factor, double *counts) {
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes);
        for (const Cell *cell = rows[lane]->cells; cell < rows[lane]->cells + rows[lane]->size; cell++)
            counts[(size_t)cell->column * PANEL + lane] = (double)cell->count * factor;
    }
}

static void score_panel(const Search *search, size_t first, const Candidate *candidate, const Candidate *end,
                        Searcher *searcher) {
    const Matrix *matrix = search->matrix;
    const Row *const *panel = matrix->rows + first;
    double factor = matrix->similarity == SIMILARITY_PEARSON ? (double)matrix->columns : 1;
    double cutoff = search->options->cutoff, sums[PANEL];
    uint32_t in_use = get_used_lanes(candidate, end);
    scatter_rows(panel, in_use, factor, searcher->counts);
    for (; candidate < end; candidate++) {
        const Row *row = matrix->rows[candidate->document];
        search->loops.multiply_row(searcher->counts, row, sums);
        for (uint32_t lanes = candidate->lanes; lanes; lanes &= lanes - 1) {
            size_t lane = (size_t)__builtin_ctz(lanes);
            double score =
                (sums[lane] - row->offset * panel[lane]->offset) * (row->scale * panel[lane]->scale);
            if (score >= cutoff)
                PUSH(&searcher->found, pair_encode_item(candidate->document, first + lane, score));
        }
    }
    scatter_rows(panel, in_use, 0, searcher->counts);
}

static void run_scoring_round(const Search *search) {
    const WorkerGroup *group = &search->matrix->group;
    size_t cells = search->matrix->columns * PANEL;
    EACH_THREAD(thread, group) {
        Searcher searcher = search->searchers[thread];
        if (!searcher.counts && searcher.batches.count)
            searcher.counts = memset(huge_pages_allocate(cells, sizeof(double)), 0, cells * sizeof(double));
        const Candidate *start = searcher.candidates.items;
        EACH (batch, &searcher.batches) {
            const Candidate *end = searcher.candidates.items + batch->end;
            score_panel(search, batch->panel->documents.first, start, end, &searcher);
            start = end;
        }
        search->searchers[thread] = searcher;
    }
}

/* Both owners of a pair are neighbours of the rank that scored it. Frees the searchers. */
static SortItems sort_pairs_at_owners(const Search *search) {
    Bytes *to_rank = memory_allocate((size_t)search->ranks, sizeof *to_rank);
    for (Searcher *searcher = search->searchers; searcher < search->searchers + search->matrix->group.threads;
         searcher++) {
        EACH (item, &searcher->found)
            bytes_append(&to_rank[matrix_find_owner(search->matrix, pair_decode_item(*item).first)], item,
                         sizeof *item);
        free(searcher->found.items);
        free(searcher->candidates.items);
        free(searcher->batches.items);
        free(searcher->counts);
    }
    free(search->searchers);
    Bytes local = to_rank[search->grid.rank];
    ReceiveBuffer received = shuffle_and_free_buffers(search, to_rank);
    bytes_append(&local, received.data, received.starts[search->ranks]);
    receive_buffer_free(&received);
    SortItems pairs = {(SortItem *)local.items, local.count / sizeof(SortItem),
                       local.capacity / sizeof(SortItem)};
    sort_item_vector(&pairs);
    return pairs;
}

SortItems pairs_find(Matrix *matrix, const PairSearch *options) {
    meter_phase("screen");
    Search search = {.matrix = matrix,
                     .options = options,
                     .grid = grid_create(matrix),
                     .ranks = exchange_get_size(matrix->group.comm),
                     .loops = panel_select_loops(options->level),
                     .groups = sketch_choose_group_count(options->cutoff),
                     .searchers = memory_allocate((size_t)matrix->group.threads, sizeof(Searcher))};
    for (int thread = 0; thread < matrix->group.threads; thread++)
        search.searchers[thread].next_panel = (size_t)thread;
    exchange_sketches(&search);
    for (bool more = true; more;) {
        meter_phase("screen");
        more = run_screening_round(&search);
        meter_phase("score");
        if (search.ranks > 1)
            fetch_rows(&search);
        run_scoring_round(&search);
    }
    free(search.own_sketches);
    free(search.row_sketches);
    receive_buffer_free(&search.sketches);
    meter_phase("sort");
    SortItems pairs = sort_pairs_at_owners(&search);
    grid_free(&search.grid);
    return pairs;
}
