/* The pair search against brute force, and the choice of the top terms against a full sort. */
#include "apps/dedup/pairs.h"
#include "apps/dedup/top.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    size_t documents, columns;
    uint64_t *counts;
} Dense;

/* Sparse and full rows, empty and constant ones, copies, near copies, multiples and large offsets. */
static Dense generate_counts(Random *random, size_t documents, size_t columns) {
    Dense dense = {documents, columns, memory_allocate(documents * columns, sizeof(uint64_t))};
    for (size_t document = 0; document < documents; document++) {
        uint64_t *row = dense.counts + document * columns, kind = random_generate_below(random, 10);
        const uint64_t *earlier = dense.counts + random_generate_below(random, document) * columns;
        double density = pow(random_generate_fraction(random), 2),
               noise = random_generate_fraction(random) / 8;
        uint64_t offset = random_generate_below(random, 3) ? 3 : 1 << 30;
        for (size_t column = 0; column < columns; column++) {
            uint64_t fresh = random_generate_fraction(random) < density
                                 ? (uint64_t)(1 / (random_generate_fraction(random) + 0.01))
                                 : 0;
            uint64_t near = earlier[column] + (random_generate_fraction(random) < noise);
            uint64_t kinds[] = {0,    5,    earlier[column], earlier[column] % 1000 * 7,
                                near, near, offset + fresh};
            row[column] = kind < COUNT_OF(kinds) ? kinds[kind] : fresh;
        }
    }
    return dense;
}

static double *compute_all_scores(const Dense *dense, Similarity similarity) {
    size_t documents = dense->documents, columns = dense->columns;
    double *vectors = memory_allocate(documents * columns, sizeof *vectors);
    for (size_t document = 0; document < documents; document++) {
        const uint64_t *row = dense->counts + document * columns;
        double *vector = vectors + document * columns, sum = 0, squares = 0;
        size_t term_count = 0;
        for (size_t column = 0; column < columns; column++) {
            sum += (double)row[column];
            term_count += row[column] > 0;
        }
        if (term_count < 5 && term_count < columns)
            sum = NAN;
        for (size_t column = 0; column < columns; column++) {
            vector[column] = (double)(row[column] * columns) - sum;
            squares += vector[column] * vector[column];
        }
        for (size_t column = 0; column < columns; column++)
            vector[column] =
                similarity == SIMILARITY_DOT ? (double)row[column] / sum : vector[column] / sqrt(squares);
    }
    double *scores = memory_allocate(documents * documents, sizeof *scores);
    for (size_t pair = 0; pair < documents * documents; pair++)
        for (size_t column = 0; column < columns; column++)
            scores[pair] +=
                vectors[pair / documents * columns + column] * vectors[pair % documents * columns + column];
    free(vectors);
    return scores;
}

/* Workers read runs of the cells, so documents are cut anywhere. With an even number of documents the runs
 * are uneven, and whole documents must move to their owners too. */
static uint64_t get_partition_start(const Dense *dense, uint64_t worker, uint64_t workers) {
    uint64_t cells = dense->documents * dense->columns;
    return dense->documents % 2 ? partition_get_start(cells, worker, workers)
                                : partition_get_start(cells, worker * worker, workers * workers);
}

static Matrix distribute_matrix(const Dense *dense, Similarity similarity, int threads) {
    Matrix matrix = {.group = worker_group_create(MPI_COMM_WORLD, threads),
                     .documents = dense->documents,
                     .columns = dense->columns,
                     .similarity = similarity};
    Bytes *runs = memory_allocate((size_t)threads, sizeof *runs);
    RowBuilder builder = row_builder_create(dense->columns);
    uint64_t workers = (uint64_t)matrix.group.workers;
    for (int thread = 0; thread < threads; thread++) {
        uint64_t worker = (uint64_t)matrix.group.first + (uint64_t)thread;
        uint64_t end = get_partition_start(dense, worker + 1, workers);
        for (uint64_t cell = get_partition_start(dense, worker, workers); cell < end; cell++) {
            if (dense->counts[cell])
                row_builder_add(&builder, (uint32_t)(cell % dense->columns), dense->counts[cell]);
            if (((cell + 1) % dense->columns == 0 || cell + 1 == end) && builder.next > builder.columns)
                row_builder_finish(&builder, cell / dense->columns, &runs[thread]);
        }
    }
    row_builder_free(&builder);
    matrix_fill(&matrix, runs);
    free(runs);
    return matrix;
}

/* Counts mismatches, since a rank that failed an assertion would leave the others blocked. */
static size_t count_mismatches(const Dense *dense, const double *scores, Similarity similarity, int threads,
                               PairSearch search) {
    Matrix matrix = distribute_matrix(dense, similarity, threads);
    SortItems found = pairs_find(&matrix, &search);
    int rank = exchange_get_rank(MPI_COMM_WORLD);
    size_t next = 0, mismatch_count = 0;
    for (size_t first = matrix.first_documents[rank]; first < matrix.first_documents[rank + 1]; first++) {
        for (size_t second = first + 1; second < dense->documents; second++) {
            double score = scores[first * dense->documents + second];
            if (score >= search.cutoff) {
                Pair pair = next < found.count ? pair_decode_item(found.items[next]) : (Pair){};
                mismatch_count +=
                    pair.first != first || pair.second != second || !(fabs(pair.score - score) < 1e-12);
                next++;
            }
        }
    }
    mismatch_count += next != found.count;
    free(found.items);
    matrix_free(&matrix);
    exchange_reduce(MPI_COMM_WORLD, &mismatch_count, 1, MPI_UINT64_T, MPI_SUM);
    return mismatch_count;
}

TEST(pair_search_matches_brute_force) {
    static const size_t documents[] = {1, 2, 5, 16, 17, 71, 150}, columns[] = {1, 2, 3, 47, 130, 400};
    Random random = {5};
    size_t listed = 0;
    for (size_t round = 0; round < COUNT_OF(documents) * COUNT_OF(columns); round++) {
        Dense dense = generate_counts(&random, documents[round % COUNT_OF(documents)],
                                      columns[round % COUNT_OF(columns)]);
        Similarity similarity = random_generate_below(&random, 3) ? SIMILARITY_PEARSON : SIMILARITY_DOT;
        double *scores = compute_all_scores(&dense, similarity);
        size_t pairs = dense.documents * dense.documents;
        /* A threshold on some pair's own score leaves the bound no slack. */
        double on_a_pair = fmin(scores[random_generate_below(&random, pairs)], 1);
        double thresholds[] = {1, 0.95, on_a_pair, round % 2 ? -1 : 0, random_generate_fraction(&random)};
        for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
            PairSearch search = {thresholds[i] - 1e-11,
                                 (SimdLevel)random_generate_below(&random, simd_get_level() + 1),
                                 random_generate_below(&random, 4) ? PAIRS_MAX_CANDIDATES : 100};
            assert_int_equal(count_mismatches(&dense, scores, similarity,
                                              random_generate_below(&random, 8) ? 1 : 3, search),
                             0);
        }
        for (size_t pair = 0; pair < pairs; pair++)
            listed += pair / dense.documents < pair % dense.documents && scores[pair] >= 0.95;
        free(scores);
        free(dense.counts);
    }
    assert_true(listed > 1000);
}

typedef struct {
    char name[8];
    uint64_t count;
} Counted;

static int compare_counted_terms(const void *a, const void *b) {
    const Counted *left = a, *right = b;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return strcmp(left->name, right->name);
}

TEST(top_terms_match_full_sort) {
    enum { TERMS = 600, THREADS = 2 };
    static const size_t sizes[] = {1, 7, 150, 400, 1000};
    WorkerGroup group = worker_group_create(MPI_COMM_WORLD, THREADS);
    Random random = {9};
    Counted all[TERMS];
    TermTable tables[THREADS] = {};
    size_t counted = 0;
    for (int i = 0; i < TERMS; i++) {
        all[i].count = random_generate(&random) >> (i % 2 ? 62 : 1 + random_generate_below(&random, 63));
        counted += all[i].count > 0;
        int size = snprintf(all[i].name, sizeof all[i].name, "t%d", i);
        int thread = (int)random_generate_below(&random, (uint64_t)group.workers) - group.first;
        if (thread >= 0 && thread < THREADS)
            terms_add(&tables[thread], all[i].name, (size_t)size, all[i].count);
    }
    qsort(all, TERMS, sizeof *all, compare_counted_terms);
    for (const size_t *requested_count = sizes; requested_count < sizes + COUNT_OF(sizes);
         requested_count++) {
        TermTable top = top_select_terms(&group, tables, *requested_count);
        assert_int_equal(top.count, *requested_count < counted ? *requested_count : counted);
        for (size_t index = 0; index < top.count; index++)
            assert_int_equal(terms_find(&top, all[index].name, strlen(all[index].name)), index);
        terms_free(&top);
    }
    for (int thread = 0; thread < THREADS; thread++)
        terms_free(&tables[thread]);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pair_search_matches_brute_force),
        cmocka_unit_test(top_terms_match_full_sort),
    };
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failed;
}
