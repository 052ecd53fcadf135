#include "harness/runner/host_state.h"

#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <math.h>

static constexpr double DEFAULT_BUSY_SHARE = 0.2;
/* A shorter launch counts as this long, so that a few time slices of a daemon do not flag it. */
static constexpr double MIN_ELAPSED_SECONDS = 0.1;

static Status read_busy_share(double *share) {
    const char *text = getenv("MPIMETER_BUSY_SHARE");
    *share = text_equals(text, "inf") ? INFINITY : DEFAULT_BUSY_SHARE;
    return !text || isinf(*share) ? STATUS_OK : parse_number("MPIMETER_BUSY_SHARE", text, 0, 1, share);
}

/* An unknown value is NAN, which fmax ignores. */
Status host_state_reduce_ranks(LaunchRecord *launch, const RankStates *rank_states) {
    AUTO(string_map_free) StringMap host_indexes = {};
    EACH (host, &launch->hosts)
        string_map_intern(&host_indexes, host->name);
    /* Ranks that share a core preempt each other, which a rank cannot distinguish from other load. */
    bool shares_cores = launch->flags & (FLAG_OVERSUBSCRIBED | FLAG_SHARED_CORES);
    double max_lost_share = NAN;
    for (size_t rank = 0; rank < launch->placement.count && rank < rank_states->count; rank++) {
        ptrdiff_t host_index = string_map_find(&host_indexes, launch->placement.items[rank].host);
        if (host_index < 0)
            continue;
        HostInfo *host = &launch->hosts.items[host_index];
        const RankState *state = &rank_states->items[rank];
        host->control.compute = fmax(host->control.compute, state->control.compute);
        if (shares_cores)
            continue;
        host->control.cache_line = fmax(host->control.cache_line, state->control.cache_line);
        double lost_cores = state->lost_seconds / state->elapsed_seconds;
        if (isfinite(lost_cores))
            host->load = fmax(host->load, 0) + lost_cores;
        max_lost_share = fmax(max_lost_share, state->max_thread_lost_seconds /
                                                  fmax(state->elapsed_seconds, MIN_ELAPSED_SECONDS));
    }
    EACH (host, &launch->hosts) {
        host->load = round(host->load * 1000) / 1000;
        if (host->control.compute == 0)
            host->control = (ControlTimes){};
    }
    double busy_share;
    TRY(read_busy_share(&busy_share));
    if (max_lost_share >= busy_share)
        launch->flags |= FLAG_BUSY_HOST;
    return STATUS_OK;
}
