/* Times between all pairs of n endpoints, as a symmetric n x n matrix with NAN where there is no time. */
#pragma once

#include <stddef.h>

/* The number of rounds that cover all pairs, when an endpoint is in one pair a round. */
size_t pairs_count_rounds(size_t endpoint_count);
/* The partner of `endpoint` in `round`, or `endpoint` itself if it is idle. */
size_t pairs_get_partner(size_t endpoint_count, size_t round, size_t endpoint);
/* The lower median over the endpoints of each endpoint's lower median. Unlike the median of all pairs, it is
 * unaffected when one endpoint in three or four is slow. NAN if there are no times. */
double pairs_compute_typical_time(const double *times, size_t endpoint_count);
