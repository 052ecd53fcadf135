/* Verification and selection of software RDMA ports, on a sysfs tree modelled on Linux 6.1. */
#include "harness/fabrics/adapter_selection.h"
#include "harness/fabrics/fabric.h"
#include "harness/system/host.h"
#include "harness/system/verification.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "tests/support/mock_sysfs.h"
#include "tests/support/testing.h"

#define RXE "class/infiniband/any0/"
#define MLX "class/infiniband/mlx5_0/"
#define ETH "class/net/eth0/"

#define WRITE_ROCE_PORT(device)                                                                              \
    (write_attribute(device "ports/1/link_layer", "Ethernet"),                                               \
     write_attribute(device "ports/1/state", "4: ACTIVE"),                                                   \
     write_attribute(device "ports/1/rate", "100 Gb/sec (4X EDR)"),                                          \
     write_attribute(device "ports/1/gids/1", "0000:0000:0000:0000:0000:ffff:c000:0201"))

static int create_tree(void **) {
    directory_remove(root);
    write_attribute(ETH "type", "1");
    write_attribute(RXE "parent", "eth0");
    WRITE_ROCE_PORT(RXE);
    return 0;
}

typedef struct {
    const char *roce_packets, *interface_packets, *interface_bytes;
} CounterValues;

static void write_counters(CounterValues values) {
    write_attribute(RXE "ports/1/hw_counters/sent_pkts", values.roce_packets);
    write_attribute(ETH "statistics/tx_packets", values.interface_packets);
    write_attribute(ETH "statistics/tx_bytes", values.interface_bytes);
}

/* For two hosts that each sent a payload of 1 MB. */
static Verification evaluate_counters(const char *transport, const char *adapter, CounterValues values) {
    write_counters((CounterValues){"0", "0", "0"});
    TrafficCounters counters = traffic_counters_start();
    write_counters(values);
    Traffic traffic = {.payload = 2e6, .rank_count = 2};
    traffic_counters_accumulate(&counters, adapter, &traffic);
    traffic_counters_accumulate(&counters, adapter, &traffic);
    traffic_counters_free(&counters);
    return verification_evaluate(transport, &traffic);
}

TEST(packet_counts_separate_soft_roce_from_tcp_on_one_interface) {
    static const struct {
        CounterValues values;
        Verification roce, tcp;
    } cases[] = {
        {{"300", "310", "1100000"}, VERIFICATION_VERIFIED, VERIFICATION_UNVERIFIED},
        {{"0", "100", "1100000"}, VERIFICATION_CONTRADICTED, VERIFICATION_VERIFIED},
        /* Few large TCP segments, beside RoCE's connection set-up. */
        {{"20", "40", "1100000"}, VERIFICATION_CONTRADICTED, VERIFICATION_VERIFIED},
        /* Enough RoCE packets to hold the payload, but most packets are others. */
        {{"300", "60000", "6000000"}, VERIFICATION_UNVERIFIED, VERIFICATION_VERIFIED},
        {{"N/A", "310", "1100000"}, VERIFICATION_UNVERIFIED, VERIFICATION_VERIFIED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(evaluate_counters("roce", "any0:1", cases[i].values), cases[i].roce);
        assert_int_equal(evaluate_counters("tcp", "eth0", cases[i].values), cases[i].tcp);
    }
}

static HostInfos discover_two_hosts(void) {
    HostInfos hosts = {};
    PUSH(&hosts, host_discover());
    PUSH(&hosts, host_discover());
    hosts.items[1].name = "second host";
    return hosts;
}

static AdapterSelection select_roce_ports(const HostInfos *hosts) {
    AdapterSelection selection;
    assert_ok(adapter_select_for_hosts(hosts, &(AdapterQuery){.kind = ADAPTER_ROCE, .noun = ""}, &selection));
    return selection;
}

TEST(software_port_has_no_rate_and_ranks_below_hardware) {
    AUTO(host_infos_free) HostInfos software_hosts = discover_two_hosts();
    AUTO_FREE AdapterSelection software = select_roce_ports(&software_hosts);
    assert_true(adapter_selection_has_software(&software));
    assert_true(software.items[1]->rate == 0);
    WRITE_ROCE_PORT(MLX);
    AUTO(host_infos_free) HostInfos mixed_hosts = discover_two_hosts();
    AUTO_FREE AdapterSelection hardware = select_roce_ports(&mixed_hosts);
    assert_false(adapter_selection_has_software(&hardware));
}

TEST(soft_roce_is_the_last_default_fabric) {
    AUTO(host_infos_free) HostInfos hosts = discover_two_hosts();
    for (size_t i = 0; i < hosts.count; i++)
        PUSH(&hosts.items[i].adapters,
             (AdapterInfo){.name = "eth1", .kind = ADAPTER_TCP, .is_up = true, .address = 1 + (int)i});
    AUTO(strings_free) Strings names = fabric_list_networks(&hosts);
    assert_int_equal(names.count, 2);
    assert_string_equal(names.items[0], "tcp");
    assert_string_equal(names.items[1], "roce");
}

static RdmaUsage find_usage(const char *maps) {
    write_attribute("maps", maps);
    char *path = text_format("%s/maps", root);
    RdmaUsage usage = adapters_find_rdma_usage(path);
    free(path);
    return usage;
}

TEST(memory_map_shows_which_rdma_devices_are_in_use) {
    write_attribute("class/infiniband_verbs/uverbs0/ibdev", "any0");
    write_attribute("class/infiniband_verbs/uverbs1/ibdev", "mlx5_0");
    write_attribute("class/infiniband_verbs/uverbs2/ibdev", "any1");
    write_attribute("class/infiniband/any1/node_desc", "Software iWARP stack");
    RdmaUsage usage = find_usage("7f00-7f10 r-xp 0 00:05 9 /usr/lib/libibverbs.so.1");
    assert_false(usage.software || usage.hardware);
    usage = find_usage("7f00-7f10 rw-s 0 00:05 9 /dev/infiniband/uverbs0");
    assert_true(usage.software && !usage.hardware);
    usage = find_usage("7f00-7f10 -w-s 0 00:05 9 /dev/infiniband/uverbs1");
    assert_true(!usage.software && usage.hardware);
    assert_true(find_usage("7f00-7f10 rw-s 0 00:05 9 /dev/infiniband/uverbs2").software);
}

int main(void) {
    if (!mkdtemp(root) || setenv("MPIMETER_SYSFS", root, 1) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(packet_counts_separate_soft_roce_from_tcp_on_one_interface, create_tree),
        cmocka_unit_test_setup(software_port_has_no_rate_and_ranks_below_hardware, create_tree),
        cmocka_unit_test_setup(soft_roce_is_the_last_default_fabric, create_tree),
        cmocka_unit_test_setup(memory_map_shows_which_rdma_devices_are_in_use, create_tree)};
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    directory_remove(root);
    return failed;
}
