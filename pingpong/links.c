/* Ping-pong between all pairs of hosts: in parallel rounds, and then each slow pair again alone. */
#include "pingpong/pingpong.h"

#include "harness/util/pairs.h"
#include "harness/util/text.h"

#include <math.h>
#include <unistd.h>

/* Below the ratio at which a report calls a pair slow, so that such a pair has been measured alone. */
static constexpr double OUTLIER_RATIO = 1.2;
enum { CONTROL_PAIRS = 3, RETRY_COUNT = 3, POLL_MICROSECONDS = 500 };
/* With more endpoints, measuring every pair alone would take minutes. */
enum { MAX_ISOLATED_ENDPOINTS = 64 };

typedef struct {
    const Trial *trial;
    Strings names;    /* of the endpoints */
    size_t own_index; /* this rank's endpoint, or names.count if it has none */
    double *times;    /* as in harness/util/pairs.h */
} AllPairs;

/* The endpoints are the first rank of each host or, on a single host, all ranks. */
static void find_endpoints(AllPairs *all_pairs) {
    const Trial *trial = all_pairs->trial;
    char (*hosts)[MPI_MAX_PROCESSOR_NAME] = memory_allocate((size_t)trial->ranks, sizeof *hosts);
    int length;
    bool is_first_on_host = false;
    MPI_Get_processor_name(hosts[trial->rank], &length);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, hosts, sizeof *hosts, MPI_CHAR, trial->comm);
    for (int rank = 0; rank < trial->ranks; rank++) {
        if (rank == trial->rank) {
            all_pairs->own_index = all_pairs->names.count;
            is_first_on_host = !strings_contain(&all_pairs->names, hosts[rank]);
        }
        strings_add_unique(&all_pairs->names, hosts[rank]);
    }
    if (all_pairs->names.count == 1) {
        strings_free(&all_pairs->names);
        all_pairs->names = (Strings){};
        for (int rank = 0; rank < trial->ranks; rank++)
            strings_addf(&all_pairs->names, "%s rank %d", hosts[rank], rank);
        all_pairs->own_index = (size_t)trial->rank;
    } else if (!is_first_on_host) {
        all_pairs->own_index = all_pairs->names.count;
    }
    free(hosts);
}

/* A barrier that sleeps, because hosts may be emulated on the cores of the pair that is being measured. */
static void wait_for_ranks(MPI_Comm comm) {
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    for (int done; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(POLL_MICROSECONDS);
}

/* Collective. Measures this rank's endpoint against `partner` and returns the time, or 0 if `partner`
 * is own_index. */
static double measure_pair(const AllPairs *all_pairs, size_t partner) {
    size_t own_index = all_pairs->own_index, low = own_index < partner ? own_index : partner,
           high = own_index + partner - low;
    double seconds = 0;
    MPI_Comm pair;
    MPI_Comm_split(all_pairs->trial->comm, partner == own_index ? MPI_UNDEFINED : (int)low, 0, &pair);
    if (low < high && high < all_pairs->names.count) {
        char **names = all_pairs->names.items;
        seconds = bench_measure(all_pairs->trial, pair, (const char *[]){names[low], names[high], nullptr});
        MPI_Comm_free(&pair);
    }
    wait_for_ranks(all_pairs->trial->comm);
    return seconds;
}

static void measure_rounds(AllPairs *all_pairs) {
    size_t endpoint_count = all_pairs->names.count, own_index = all_pairs->own_index;
    for (size_t round = 0; round < pairs_count_rounds(endpoint_count); round++) {
        size_t partner =
            own_index < endpoint_count ? pairs_get_partner(endpoint_count, round, own_index) : own_index;
        double seconds = measure_pair(all_pairs, partner);
        if (partner != own_index)
            all_pairs->times[own_index * endpoint_count + partner] = seconds;
    }
    MPI_Allreduce(MPI_IN_PLACE, all_pairs->times, (int)(endpoint_count * endpoint_count), MPI_DOUBLE, MPI_MAX,
                  all_pairs->trial->comm);
    for (size_t endpoint = 0; endpoint < endpoint_count; endpoint++)
        all_pairs->times[endpoint * endpoint_count + endpoint] = NAN;
}

/* Collective: replaces the pair's time, and returns the new one. */
static double measure_isolated_pair(const AllPairs *all_pairs, size_t a, size_t b) {
    size_t endpoint_count = all_pairs->names.count, own_index = all_pairs->own_index;
    double seconds = measure_pair(all_pairs, own_index == a ? b : own_index == b ? a : own_index);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, all_pairs->trial->comm);
    return all_pairs->times[a * endpoint_count + b] = all_pairs->times[b * endpoint_count + a] = seconds;
}

static void remeasure_outliers(const AllPairs *all_pairs, double reference_seconds) {
    size_t endpoint_count = all_pairs->names.count;
    for (size_t a = 0; a < endpoint_count; a++)
        for (size_t b = a + 1; b < endpoint_count; b++)
            if (all_pairs->times[a * endpoint_count + b] > OUTLIER_RATIO * reference_seconds)
                measure_isolated_pair(all_pairs, a, b);
}

/* Pairs that share an uplink or a processor slow each other in every round, which would hide a slow pair
 * among them. A few pairs measured in isolation give the reference time for the rest. */
static double measure_reference_time(const AllPairs *all_pairs) {
    size_t endpoint_count = all_pairs->names.count;
    double reference_seconds = pairs_compute_typical_time(all_pairs->times, endpoint_count);
    if (endpoint_count < 4 || endpoint_count > MAX_ISOLATED_ENDPOINTS)
        return reference_seconds;
    for (size_t pair = 0; pair < CONTROL_PAIRS && pair < endpoint_count / 2; pair++)
        reference_seconds =
            fmin(reference_seconds, measure_isolated_pair(all_pairs, pair, endpoint_count - 1 - pair));
    return reference_seconds;
}

static Status measure_all_pairs(Trial *trial) {
    AllPairs all_pairs = {.trial = trial};
    find_endpoints(&all_pairs);
    all_pairs.times = memory_allocate(all_pairs.names.count * all_pairs.names.count, sizeof *all_pairs.times);
    measure_rounds(&all_pairs);
    remeasure_outliers(&all_pairs, measure_reference_time(&all_pairs));
    /* Transient noise may affect one isolated measurement, but rarely all retries. */
    for (int retry = 0; retry < RETRY_COUNT; retry++)
        remeasure_outliers(&all_pairs, pairs_compute_typical_time(all_pairs.times, all_pairs.names.count));
    free(all_pairs.times);
    strings_free(&all_pairs.names);
    return STATUS_OK;
}

const Benchmark links_benchmark = {
    .name = "links",
    .variant = "c",
    .summary = "ping-pong between all pairs of hosts, to find a slow host or path",
    .version = 1,
    .kind = BENCH_GROUP,
    .flags = BENCH_PER_HOST,
    .sizes = "8,256K",
    .survey = measure_all_pairs,
    .setup = pingpong_setup_pair,
    .run = pingpong_run_round_trips,
    .invalidate = pair_clear_received,
    .verify = pair_verify_received,
    .teardown = pair_free_buffers,
};
