/* Traffic counters, fabric verification, adapter selection and host discovery, on a mock sysfs tree. */
#include "harness/fabrics/adapter_selection.h"
#include "harness/launchers/slurm.h"
#include "harness/protocol/discovery.h"
#include "harness/system/host.h"
#include "harness/system/verification.h"
#include "harness/util/files.h"
#include "harness/util/random.h"
#include "harness/util/scope.h"
#include "tests/support/mock_sysfs.h"
#include "tests/support/testing.h"

#include <string.h>

#define PORT "class/infiniband/mlx5_0/ports/1/"

/* Two identical hosts, whose port counter went from `before` to `after` while 8000 bytes crossed. */
static Traffic measure_port_traffic(const char *layer, const char *before, const char *after) {
    write_attribute(PORT "link_layer", layer);
    write_attribute(PORT "counters/port_xmit_data", before);
    TrafficCounters counters = traffic_counters_start();
    write_attribute(PORT "counters/port_xmit_data", after);
    Traffic traffic = {.payload = 8000, .rank_count = 2};
    traffic_counters_accumulate(&counters, "mlx5_0:1", &traffic);
    traffic_counters_accumulate(&counters, "mlx5_0:1", &traffic);
    traffic_counters_free(&counters);
    return traffic;
}

TEST(port_counters_count_words_and_may_be_unknown) {
    static const struct {
        const char *before, *after;
        Verification verdict;
    } cases[] = {{"5", "1005", VERIFICATION_VERIFIED},
                 {"5", "1004", VERIFICATION_UNVERIFIED},
                 {"5", "105", VERIFICATION_CONTRADICTED},
                 {"1152921504606846977", "1152921504606847977", VERIFICATION_VERIFIED},
                 {"4294967295", "4294967295", VERIFICATION_UNVERIFIED},
                 {"4294967290", "4294967295", VERIFICATION_UNVERIFIED},
                 {"4294967000", "4294968000", VERIFICATION_VERIFIED},
                 {"N/A (no PMA)", "N/A (no PMA)", VERIFICATION_UNVERIFIED},
                 {"N/A (no PMA)", "9000", VERIFICATION_UNVERIFIED},
                 {"0", "0", VERIFICATION_UNVERIFIED},
                 {"9000", "12", VERIFICATION_UNVERIFIED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Traffic traffic = measure_port_traffic("InfiniBand", cases[i].before, cases[i].after);
        assert_int_equal(verification_evaluate("ib", &traffic), cases[i].verdict);
    }
}

TEST(ethernet_port_is_roce_and_mock_counters_stay_unverified) {
    Traffic traffic = measure_port_traffic("Ethernet", "0", "1000");
    assert_int_equal(verification_evaluate("roce", &traffic), VERIFICATION_VERIFIED);
    TrafficEvidence evidence = verification_create_evidence("roce", &traffic);
    assert_string_equal(evidence.detected_transport, "roce");
    assert_int_equal(evidence.verdict, VERIFICATION_UNVERIFIED);
    assert_int_equal(evidence.counted, 8000);
    free(evidence.sent.items);
}

TEST(vlan_inherits_locality_of_its_physical_interface) {
    write_attribute("class/net/eth0/type", "1");
    write_attribute("class/net/eth0/device/vendor", "0");
    write_attribute("class/net/eth0.7/type", "1");
    write_attribute("class/net/eth0.7/lower_eth0/device/vendor", "0");
    setenv("HWLOC_XMLFILE", "tests/data/two-sockets.xml", 1);
    AUTO(host_info_free) HostInfo host = host_discover();
    unsetenv("HWLOC_XMLFILE");
    assert_string_equal(host.adapters.items[1].name, "eth0.7");
    assert_string_equal(host.adapters.items[1].near_cpus, "1");
}

TEST(tcp_is_contradicted_by_rdma_traffic) {
    Traffic traffic = {.payload = 1e6,
                       .selected_bytes = 900,
                       .bytes_by_kind[ADAPTER_IB] = 2e6,
                       .host_count = 2,
                       .rank_count = 2};
    assert_int_equal(verification_evaluate("tcp", &traffic), VERIFICATION_CONTRADICTED);
    assert_string_equal(verification_detect_transport(&traffic), "ib");
    assert_int_equal(verification_evaluate("auto", &traffic), VERIFICATION_VERIFIED);
    traffic.bytes_by_kind[ADAPTER_TCP] = 2e6;
    assert_int_equal(verification_evaluate("auto", &traffic), VERIFICATION_UNVERIFIED);
}

TEST(selected_adapter_is_unverified_if_another_sent_more) {
    Traffic traffic = {.payload = 2e4,
                       .selected_bytes = 3e4,
                       .bytes_by_kind[ADAPTER_TCP] = 3e4,
                       .host_count = 2,
                       .rank_count = 2};
    assert_int_equal(verification_evaluate("tcp", &traffic), VERIFICATION_VERIFIED);
    traffic.bytes_by_kind[ADAPTER_IB] = 9e4;
    assert_int_equal(verification_evaluate("tcp", &traffic), VERIFICATION_UNVERIFIED);
    assert_int_equal(verification_evaluate("ib", &traffic),
                     VERIFICATION_UNVERIFIED); /* the other rail was busier */
    traffic.selected_bytes = 9e4;
    assert_int_equal(verification_evaluate("ib", &traffic), VERIFICATION_VERIFIED);
}

TEST(ipoib_does_not_pass_as_native_infiniband) {
    Traffic traffic = {.payload = 1e6, .selected_bytes = 1.2e6, .host_count = 2, .rank_count = 2};
    traffic.bytes_by_kind[ADAPTER_IB] = 1.2e6;
    traffic.bytes_by_kind[ADAPTER_IPOIB] = 1.1e6;
    assert_int_equal(verification_evaluate("ib", &traffic), VERIFICATION_UNVERIFIED);
    assert_int_equal(verification_evaluate("ipoib", &traffic), VERIFICATION_VERIFIED);
    assert_string_equal(verification_detect_transport(&traffic), "ipoib");
}

TEST(background_traffic_never_contradicts_a_correct_launch) {
    static const char *const transports[] = {"shm", "auto", "tcp", "ipoib", "ib", "roce"};
    Random random = {3};
    for (int i = 0; i < 20000; i++) {
        const char *transport = transports[random_generate_below(&random, COUNT_OF(transports))];
        Traffic traffic = {.payload = (double)random_generate_below(&random, 1000000),
                           .host_count = 1 + (double)random_generate_below(&random, 3),
                           .kernel_count = (double)random_generate_below(&random, 2)};
        traffic.rank_count = traffic.host_count * (1 + (double)random_generate_below(&random, 2));
        for (int kind = 0; kind < ADAPTER_KINDS; kind++)
            traffic.bytes_by_kind[kind] =
                (double)(random_generate_below(&random, 2) * random_generate_below(&random, 9000000));
        double share = verification_is_network_fraction_known(&traffic) ? 1
                       : traffic.host_count == 1 ? 0
                                                 : (double)random_generate_below(&random, 5) / 4;
        traffic.selected_bytes = traffic.payload * share + (double)random_generate_below(&random, 1000);
        if (text_equals(transport, "tcp") || text_equals(transport, "ipoib"))
            traffic.bytes_by_kind[ADAPTER_LOOPBACK] += traffic.payload * (1 - share);
        assert_int_not_equal(verification_evaluate(transport, &traffic), VERIFICATION_CONTRADICTED);
    }
}

static void add_interface(HostInfo *host, const char *name, AdapterKind kind, int64_t subnet, int host_number,
                          double rate) {
    PUSH(&host->adapters, (AdapterInfo){.name = name,
                                        .kind = kind,
                                        .state = "up",
                                        .is_up = true,
                                        .rate = rate,
                                        .address = subnet << 8 | host_number,
                                        .netmask = 0xffffff00,
                                        .near_cpus = ""});
}

TEST(selection_prefers_fastest_network_that_connects_all_hosts) {
    AUTO(host_infos_free) HostInfos hosts = {};
    for (int number = 1; number <= 3; number++) {
        HostInfo host = {.name = (const char *[]){"n1", "n2", "n3"}[number - 1]};
        add_interface(&host, "bmc", ADAPTER_TCP, 1, 1, 9e9);
        add_interface(&host, "docker0", ADAPTER_TCP, 2, number, 9e9);
        add_interface(&host, "eno1", ADAPTER_TCP, 3, number, 1e8);
        add_interface(&host, number < 3 ? "ens1" : "ens9", ADAPTER_TCP, 4, number, 1e9);
        if (number != 2)
            add_interface(&host, "ib0", ADAPTER_IPOIB, 5, number, 9e9);
        PUSH(&hosts, host);
    }
    AUTO_FREE AdapterSelection selection = {};
    AdapterQuery ipoib = {.kind = ADAPTER_IPOIB, .noun = "IPoIB interface"};
    assert_int_equal(adapter_select_for_hosts(&hosts, &ipoib, &selection), STATUS_BAD_INPUT);
    assert_non_null(strstr(error_get_message(), "n2 has no working IPoIB interface"));
    assert_ok(adapter_select_for_hosts(&hosts, &(AdapterQuery){.kind = ADAPTER_TCP, .noun = ""}, &selection));
    assert_string_equal(selection.items[0]->name, "ens1");
    assert_string_equal(selection.items[2]->name, "ens9");
}

TEST(discovery_parser_tolerates_other_output_and_missing_hosts) {
    AUTO(host_info_free) HostInfo host = host_discover();
    add_interface(&host, "ib7", ADAPTER_IPOIB, 0xc0a801, 7, 9e9);
    AUTO(strings_free) Strings lines = discovery_format_lines(1, &host);
    AUTO(strings_free) Strings out_of_range = discovery_format_lines(2, &host);
    strings_extend(&lines, &out_of_range);
    AUTO_FREE char *output = strings_join(&lines, "\nWarning: other text\n[node] ");
    AUTO(host_infos_free) HostInfos hosts = discovery_parse_output(output, 2);
    assert_string_equal(hosts.items[0].name, "");
    assert_string_equal(hosts.items[1].name, host.name);
    assert_int_equal(hosts.items[1].allowed_core_count, host.allowed_core_count);
    AUTO_FREE char *expected = host_format_adapters(&host);
    AUTO_FREE char *actual = host_format_adapters(&hosts.items[1]);
    assert_non_null(strstr(actual, "ib7 (ipoib, 192.168.1.7, 72 Gbit/s)"));
    assert_string_equal(actual, expected);
}

TEST(adapter_is_near_its_own_package) {
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    assert_int_equal(hwloc_topology_set_xml(topology, "tests/data/two-sockets.xml"), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    char *port = host_find_cpus_near(topology, "mlx5_0:1"),
         *interface = host_find_cpus_near(topology, "eth0");
    assert_string_equal(port, "0");
    assert_string_equal(interface, "1");
    assert_null(host_find_cpus_near(topology, "mlx5:1"));
    free(port);
    free(interface);
    hwloc_topology_destroy(topology);
}

TEST(slurm_lists_repeat_their_counts) {
    static const int expected[] = {72, 72, 36, 1, 1, 1, 0};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(slurm_get_node_value("72(x2),36,1(x3)", i), expected[i]);
    assert_int_equal(
        slurm_get_node_value(nullptr, 0) + slurm_get_node_value("", 0) + slurm_get_node_value("(x", 1), 0);
}

int main(void) {
    if (!mkdtemp(root) || setenv("MPIMETER_SYSFS", root, 1) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(port_counters_count_words_and_may_be_unknown),
        cmocka_unit_test(ethernet_port_is_roce_and_mock_counters_stay_unverified),
        cmocka_unit_test(tcp_is_contradicted_by_rdma_traffic),
        cmocka_unit_test(selected_adapter_is_unverified_if_another_sent_more),
        cmocka_unit_test(ipoib_does_not_pass_as_native_infiniband),
        cmocka_unit_test(background_traffic_never_contradicts_a_correct_launch),
        cmocka_unit_test(selection_prefers_fastest_network_that_connects_all_hosts),
        cmocka_unit_test(adapter_is_near_its_own_package),
        cmocka_unit_test(vlan_inherits_locality_of_its_physical_interface),
        cmocka_unit_test(discovery_parser_tolerates_other_output_and_missing_hosts),
        cmocka_unit_test(slurm_lists_repeat_their_counts)};
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    directory_remove(root);
    return failed;
}
