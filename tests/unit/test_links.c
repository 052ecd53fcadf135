#include "harness/analysis/links.h"
#include "harness/util/pairs.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <math.h>

enum { MAX_ENDPOINTS = 24, LARGE_BYTES = 1 << 20 };

typedef struct {
    size_t endpoint_count;
    double times[MAX_ENDPOINTS * MAX_ENDPOINTS];
} Cluster;

static void set_link_time(Cluster *cluster, size_t a, size_t b, double time) {
    cluster->times[a * cluster->endpoint_count + b] = cluster->times[b * cluster->endpoint_count + a] =
        a == b ? NAN : time;
}

static Cluster create_healthy_cluster(size_t endpoint_count, Random *random) {
    Cluster cluster = {.endpoint_count = endpoint_count};
    for (size_t a = 0; a < endpoint_count; a++)
        for (size_t b = a; b < endpoint_count; b++)
            set_link_time(&cluster, a, b, 0.9 + 0.2 * random_generate_fraction(random));
    return cluster;
}

static void degrade_endpoint(Cluster *cluster, size_t end) {
    for (size_t other = 0; other < cluster->endpoint_count; other++)
        set_link_time(cluster, end, other, 1.5);
}

/* `expected` holds two endpoints for each outlier. */
static void assert_outliers(const Cluster *cluster, uint64_t bytes, size_t count, const size_t *expected) {
    LinkVerdict verdict = links_evaluate(cluster->times, cluster->endpoint_count, bytes);
    assert_int_equal(verdict.outliers.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(verdict.outliers.items[i].end, expected[2 * i]);
        assert_int_equal(verdict.outliers.items[i].other, expected[2 * i + 1]);
    }
    free(verdict.outliers.items);
}

TEST(schedule_contains_every_pair_once) {
    for (size_t endpoint_count = 2; endpoint_count <= MAX_ENDPOINTS; endpoint_count++) {
        int pairing_counts[MAX_ENDPOINTS][MAX_ENDPOINTS] = {};
        assert_int_equal(pairs_count_rounds(endpoint_count), endpoint_count - 1 + endpoint_count % 2);
        for (size_t round = 0; round < pairs_count_rounds(endpoint_count); round++)
            for (size_t end = 0; end < endpoint_count; end++) {
                size_t partner = pairs_get_partner(endpoint_count, round, end);
                assert_int_equal(pairs_get_partner(endpoint_count, round, partner), end);
                pairing_counts[end][partner]++;
            }
        for (size_t a = 0; a < endpoint_count; a++)
            for (size_t b = 0; b < a; b++)
                assert_int_equal(pairing_counts[a][b], 1);
    }
}

TEST(single_fault_is_the_only_outlier) {
    Random random = {7};
    for (int i = 0; i < 500; i++) {
        size_t endpoint_count = MIN_ENDPOINTS + random_generate_below(&random, MAX_ENDPOINTS - MIN_ENDPOINTS);
        size_t b = 1 + random_generate_below(&random, endpoint_count - 1),
               a = random_generate_below(&random, b);
        Cluster cluster = create_healthy_cluster(endpoint_count, &random);
        assert_outliers(&cluster, LARGE_BYTES, 0, nullptr);
        set_link_time(&cluster, a, b, 1.5);
        assert_outliers(&cluster, LARGE_BYTES, 1, (size_t[]){a, b});
        degrade_endpoint(&cluster, b);
        assert_outliers(&cluster, LARGE_BYTES, 1, (size_t[]){b, b});
    }
}

TEST(several_faults_are_distinguished) {
    Cluster cluster = create_healthy_cluster(10, &(Random){1});
    degrade_endpoint(&cluster, 2);
    degrade_endpoint(&cluster, 7);
    set_link_time(&cluster, 0, 4, 3);
    set_link_time(&cluster, 0, 5, 3);
    assert_outliers(&cluster, LARGE_BYTES, 4, (size_t[]){2, 2, 7, 7, 0, 4, 0, 5});
}

TEST(missing_or_fast_pair_does_not_hide_slow_host) {
    Cluster cluster = create_healthy_cluster(6, &(Random){1});
    degrade_endpoint(&cluster, 3);
    set_link_time(&cluster, 3, 0, NAN);
    set_link_time(&cluster, 3, 1, 1);
    assert_outliers(&cluster, LARGE_BYTES, 1, (size_t[]){3, 3});
}

TEST(latency_has_larger_tolerance_than_bandwidth) {
    Cluster cluster = create_healthy_cluster(6, &(Random){1});
    set_link_time(&cluster, 1, 2, 1.6);
    assert_outliers(&cluster, 8, 0, nullptr);
    set_link_time(&cluster, 1, 2, 2.5);
    assert_outliers(&cluster, 8, 1, (size_t[]){1, 2});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(schedule_contains_every_pair_once),
        cmocka_unit_test(single_fault_is_the_only_outlier),
        cmocka_unit_test(several_faults_are_distinguished),
        cmocka_unit_test(missing_or_fast_pair_does_not_hide_slow_host),
        cmocka_unit_test(latency_has_larger_tolerance_than_bandwidth),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
