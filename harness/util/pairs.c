#include "harness/util/pairs.h"

#include "harness/util/memory.h"
#include "harness/util/scope.h"

#include <math.h>

size_t pairs_count_rounds(size_t endpoint_count) {
    return endpoint_count % 2 ? endpoint_count : endpoint_count - 1;
}

/* Round-robin by the circle method: two endpoints are paired in the round that is their sum. The one that is
 * left over in a round is paired with the last endpoint if the count is even. */
size_t pairs_get_partner(size_t endpoint_count, size_t round, size_t endpoint) {
    size_t circle = pairs_count_rounds(endpoint_count), left_over = round * ((circle + 1) / 2) % circle;
    if (endpoint == circle)
        return left_over;
    if (endpoint == left_over)
        return circle < endpoint_count ? circle : endpoint;
    return (round + circle - endpoint) % circle;
}

static double compute_lower_median(const double *values, size_t count) {
    AUTO_FREE Doubles known = {};
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            PUSH(&known, values[i]);
    doubles_sort(known.items, known.count);
    return known.count ? known.items[(known.count - 1) / 2] : NAN;
}

double pairs_compute_typical_time(const double *times, size_t endpoint_count) {
    AUTO_FREE double *medians = memory_allocate(endpoint_count, sizeof *medians);
    for (size_t endpoint = 0; endpoint < endpoint_count; endpoint++)
        medians[endpoint] = compute_lower_median(times + endpoint * endpoint_count, endpoint_count);
    return compute_lower_median(medians, endpoint_count);
}
