/* The fabrics tcp, ipoib, ib and roce. */
#include "harness/fabrics/backend.h"

static Status open_tcp(const char *interface, Cluster *cluster, Fabric *fabric) {
    if (!interface && cluster->hosts.count < 2)
        return backend_pin_transport(fabric, "tcp", "lo");
    return backend_open_network(interface, cluster, fabric);
}

const FabricBackend tcp_backend = {.transport = TRANSPORT_SOCKETS,
                                   .adapter_kind = ADAPTER_TCP,
                                   .adapter_noun = "Ethernet interface",
                                   .priority = 10,
                                   .open = open_tcp};

const FabricBackend ipoib_backend = {.transport = TRANSPORT_SOCKETS,
                                     .adapter_kind = ADAPTER_IPOIB,
                                     .adapter_noun = "IPoIB interface",
                                     .priority = 20,
                                     .open = backend_open_network};

const FabricBackend roce_backend = {.transport = TRANSPORT_VERBS,
                                    .adapter_kind = ADAPTER_ROCE,
                                    .adapter_noun = "RoCE port",
                                    .priority = 30,
                                    .open = backend_open_network};

const FabricBackend ib_backend = {.transport = TRANSPORT_VERBS,
                                  .adapter_kind = ADAPTER_IB,
                                  .adapter_noun = "InfiniBand port",
                                  .priority = 40,
                                  .open = backend_open_network};
