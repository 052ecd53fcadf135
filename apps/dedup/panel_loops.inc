/* The loops of panel.h for vectors of VECTOR_BYTES. NAMED gives each function its name and target. */

NAMED(Candidate *, screen_documents)(const Screen *screen, const float *sketches, size_t first, size_t end,
                                     Candidate *out) {
    typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
    typedef int32_t Flags __attribute__((vector_size(VECTOR_BYTES)));
    /* Eight sums at once keep the multipliers busy. */
    enum { LANES = VECTOR_BYTES / sizeof(float), VECTORS = PANEL / LANES, ROWS = SCREEN_OVERRUN / VECTORS };
    const Floats *panel = (const Floats *)screen->panel;
    const size_t groups = screen->groups;
    const float limit = screen->limit;
    for (; first < end; first += ROWS, sketches += ROWS * groups) {
        Floats sums[SCREEN_OVERRUN];
#pragma GCC unroll 16
        for (size_t i = 0; i < SCREEN_OVERRUN; i++)
            sums[i] = (Floats){};
        for (size_t group = 0; group < groups; group++)
#pragma GCC unroll 16
            for (size_t i = 0; i < SCREEN_OVERRUN; i++)
                sums[i] += sketches[i / VECTORS * groups + group] * panel[group * VECTORS + i % VECTORS];

        /* Bit i of a lane says that sums[i] reached the limit there. */
        Flags reached = {};
#pragma GCC unroll 16
        for (size_t i = 0; i < SCREEN_OVERRUN; i++)
            reached |= (sums[i] >= limit) & (1 << i);
        uint64_t words[VECTOR_BYTES / sizeof(uint64_t)], any = 0;
        memcpy(words, &reached, sizeof words);
#pragma GCC unroll 16
        for (size_t i = 0; i < COUNT_OF(words); i++)
            any |= words[i];
        any |= any >> 32;
        for (size_t row = 0; any && row < ROWS && first + row < end; row++) {
            if (!(any >> row * VECTORS & ((1u << VECTORS) - 1)))
                continue;
            uint32_t lanes = 0;
#pragma GCC unroll 16
            for (size_t lane = 0; lane < PANEL; lane++)
                lanes |= (uint32_t)(reached[lane % LANES] >> (row * VECTORS + lane / LANES) & 1) << lane;
            *out++ = (Candidate){(uint32_t)(first + row), lanes};
        }
    }
    return out;
}

NAMED(void, multiply_row)(const double *panel, const Row *row, double sums[PANEL]) {
    typedef double Float64Vector __attribute__((vector_size(VECTOR_BYTES)));
    enum { VECTORS = PANEL * sizeof(double) / VECTOR_BYTES, CELLS = 8 / VECTORS };
    const Float64Vector *columns = (const Float64Vector *)panel;
    Float64Vector parts[CELLS * VECTORS];
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = (Float64Vector){};
    const Cell *cell = row->cells, *end = cell + row->size;
    for (; end - cell >= CELLS; cell += CELLS)
#pragma GCC unroll 16
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            Cell next = cell[i / VECTORS];
            parts[i] += (double)next.count * columns[(size_t)next.column * VECTORS + i % VECTORS];
        }
    for (; cell < end; cell++)
#pragma GCC unroll 16
        for (size_t i = 0; i < VECTORS; i++)
            parts[i] += (double)cell->count * columns[(size_t)cell->column * VECTORS + i];
#pragma GCC unroll 16
    for (size_t i = VECTORS; i < COUNT_OF(parts); i++)
        parts[i % VECTORS] += parts[i];
#pragma GCC unroll 16
    for (size_t i = 0; i < VECTORS; i++)
        memcpy(sums + i * (PANEL / VECTORS), &parts[i], VECTOR_BYTES);
}

#undef VECTOR_BYTES
#undef NAMED
