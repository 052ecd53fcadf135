/* The fabrics that may use shared memory: shm, and auto, which leaves the transport to MPI. */
#include "harness/fabrics/backend.h"
#include "harness/launchers/host_discovery.h"
#include "harness/system/host.h"

static Status configure_cross_memory(Cluster *cluster, Fabric *fabric) {
    bool is_allowed = !cluster_is_local(cluster) || host_allows_cross_memory();
    if (!cluster_is_local(cluster))
        TRY(cluster_discover_hosts(cluster));
    EACH (host, &cluster->discovered_hosts)
        is_allowed &= host->allows_cross_memory;
    const MpiImplementation *mpi = mpi_get_implementation();
    if (!is_allowed && mpi->disable_cross_memory)
        mpi->disable_cross_memory(&fabric->settings);
    return STATUS_OK;
}

static Status open_shm(const char *, Cluster *cluster, Fabric *fabric) {
    fabric->one_host = true;
    TRY(backend_pin_transport(fabric, "shm", nullptr));
    return configure_cross_memory(cluster, fabric);
}

static Status open_auto(const char *, Cluster *cluster, Fabric *fabric) {
    fabric->expected_transport = "auto";
    return configure_cross_memory(cluster, fabric);
}

const FabricBackend shm_backend = {.transport = TRANSPORT_SHARED_MEMORY, .open = open_shm};
const FabricBackend auto_backend = {.open = open_auto};
