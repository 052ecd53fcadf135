#include "harness/model/host_info.h"

#include "harness/util/scope.h"

const char *const adapter_kind_names[ADAPTER_KINDS + 1] = {"loopback", "tcp", "ipoib", "ib", "roce", "rdma"};

AdapterKind adapter_parse_kind(const char *name) {
    AdapterKind kind = ADAPTER_LOOPBACK;
    while (kind < ADAPTER_KINDS && !text_equals(adapter_kind_names[kind], name))
        kind++;
    return kind;
}

const HostInfo *host_infos_find(const HostInfos *hosts, const char *name) {
    EACH (host, hosts)
        if (text_equals(host->name, name))
            return host;
    return nullptr;
}

void host_info_free(HostInfo *host) {
    EACH (adapter, &host->adapters)
        strings_free(&adapter->lower_interfaces);
    free(STEAL(host->adapters).items);
}

void host_infos_free(HostInfos *hosts) {
    EACH (host, hosts)
        host_info_free(host);
    free(STEAL(*hosts).items);
}
