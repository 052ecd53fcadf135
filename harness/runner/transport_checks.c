#include "harness/runner/transport_checks.h"

#include "harness/model/link_rate.h"
#include "harness/system/adapters.h"
#include "harness/util/scope.h"

#include <hwloc.h>
#include <math.h>

static bool have_common_cpu(const char *cpu_list_a, const char *cpu_list_b) {
    hwloc_bitmap_t a = hwloc_bitmap_alloc(), b = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(a, cpu_list_a);
    hwloc_bitmap_list_sscanf(b, cpu_list_b);
    bool intersects = hwloc_bitmap_intersects(a, b);
    hwloc_bitmap_free(a);
    hwloc_bitmap_free(b);
    return intersects;
}

/* A kernel that fills its hosts always has far ranks, so it gets no flag. */
static void record_adapters(LaunchRecord *launch, const Fabric *fabric) {
    EACH (host, &launch->hosts) {
        const AdapterInfo *adapter = fabric_find_adapter(fabric, host->name);
        if (adapter)
            host->adapter_name = adapter->name;
    }
    EACH (binding, &launch->placement) {
        const AdapterInfo *adapter = fabric_find_adapter(fabric, binding->host);
        if (!adapter || !*adapter->near_cpus)
            continue;
        binding->locality = have_common_cpu(adapter->near_cpus, binding->cpus) ? LOCALITY_NEAR : LOCALITY_FAR;
        if (binding->locality == LOCALITY_FAR && launch->identity.kind != KIND_KERNEL)
            launch->flags |= FLAG_FAR_FROM_ADAPTER;
    }
}

/* The rate of the fastest path between two of the launch's hosts; 0 if it is unknown. */
static double compute_link_rate(const LaunchRecord *launch, const Fabric *fabric) {
    double fallback = fabric->link_rate > 0 ? fabric->link_rate : INFINITY, fastest = 0, second_fastest = 0;
    EACH (host, &launch->hosts) {
        const AdapterInfo *adapter = fabric_find_adapter(fabric, host->name);
        double rate = adapter && !adapter->is_bonded && adapter->rate > 0 ? adapter->rate : fallback;
        second_fastest = fmax(second_fastest, fmin(fastest, rate));
        fastest = fmax(fastest, rate);
    }
    return isinf(second_fastest) ? 0 : second_fastest;
}

static bool is_above_link_rate(const LaunchRecord *launch, const Measurement *measurement) {
    size_t count = measurement->samples.count;
    if (!count)
        return false;
    AUTO_FREE double *sorted = memory_allocate(count, sizeof(double));
    memcpy(sorted, measurement->samples.items, count * sizeof *sorted);
    doubles_sort(sorted, count);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 < link_rate_get_min_seconds(launch, measurement);
}

Status launch_check_transport(LaunchRecord *launch, const Fabric *fabric) {
    if (!fabric->expected_transport || launch->identity.ranks < 2)
        return STATUS_OK;
    if (fabric->adapter && launch->hosts.count == 1)
        launch->flags |= FLAG_ONE_HOST;
    if (adapters_get_sysfs_override())
        launch->flags |= FLAG_STAGED_COUNTERS;
    record_adapters(launch, fabric);
    launch->link_rate = compute_link_rate(launch, fabric);
    Verification verdict = launch->traffic.verdict;
    EACH (measurement, &launch->measurements) {
        measurement->verification = verdict == VERIFICATION_NONE ? VERIFICATION_UNVERIFIED : verdict;
        if (is_above_link_rate(launch, measurement))
            measurement->flags |= FLAG_ABOVE_LINK_RATE;
    }
    if (verdict != VERIFICATION_CONTRADICTED)
        return STATUS_OK;
    const char *detected = launch->traffic.detected_transport;
    return FAILURE(
        STATUS_FAILED,
        "the counters contradict the fabric: %s did not carry the payload%s%s; look for a setting or "
        "a route that sends it elsewhere (the launch's `proof` has the counts)",
        fabric->adapter, *detected ? ", which went over " : "", detected);
}
