#include "harness/system/adapters.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* Port counters count words, whatever the number of lanes. */
static constexpr int WORD_BYTES = 4;
/* The kernel's limit on nested interfaces. */
static constexpr int MAX_INTERFACE_DEPTH = 8;

typedef struct {
    char text[64];
} Attribute;

/* The first line of a sysfs file, or "" if it is unreadable, which is normal and sets no error. */
static Attribute read_attribute(const char *directory, const char *name) {
    Attribute value = {""};
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, value.text, sizeof value.text - 1) > 0)
        value.text[strcspn(value.text, "\n")] = '\0';
    return value;
}

const char *adapters_get_sysfs_override(void) {
    const char *root = getenv("MPIMETER_SYSFS");
    return root && *root ? root : nullptr;
}

static const char *get_sysfs_root(void) {
    const char *root = adapters_get_sysfs_override();
    return root ? root : "/sys";
}

static void add_interfaces(const char *root, Adapters *adapters) {
    AUTO_FREE char *class_directory = text_format("%s/class/net", root);
    AUTO(strings_free) Strings names = directory_list(class_directory);
    EACH (name, &names) {
        AUTO_FREE char *directory = text_format("%s/%s", class_directory, *name);
        long type = strtol(read_attribute(directory, "type").text, nullptr, 10);
        AdapterKind kind = type == ARPHRD_LOOPBACK     ? ADAPTER_LOOPBACK
                           : type == ARPHRD_INFINIBAND ? ADAPTER_IPOIB
                                                       : ADAPTER_TCP;
        if (type)
            PUSH(adapters,
                 (Adapter){.name = text_copy(*name), .directory = text_copy(directory), .kind = kind});
    }
}

/* Omni-Path calls its link layer InfiniBand. iWARP and usNIC share RoCE's, but are no channel adapters. */
static AdapterKind read_port_kind(const char *device, const char *directory) {
    Attribute layer = read_attribute(directory, "link_layer"),
              node = read_attribute(directory, "../../node_type");
    if (text_starts_with(device, "hfi") || text_starts_with(device, "opa") || strstr(node.text, "NIC"))
        return ADAPTER_OTHER_RDMA;
    return text_equals(layer.text, "InfiniBand") ? ADAPTER_IB
           : text_equals(layer.text, "Ethernet") ? ADAPTER_ROCE
                                                 : ADAPTER_OTHER_RDMA;
}

/* The administrator chooses a device's name and may change its node_desc, but only rxe has a `parent`. */
static bool is_software_device(const char *directory) {
    return *read_attribute(directory, "parent").text || text_starts_with(strrchr(directory, '/'), "/siw") ||
           text_starts_with(read_attribute(directory, "node_desc").text, "Software iWARP");
}

static void add_ports(const char *class_directory, const char *device, Adapters *adapters) {
    AUTO_FREE char *device_directory = text_format("%s/%s", class_directory, device);
    AUTO_FREE char *ports = text_format("%s/ports", device_directory);
    Attribute parent = read_attribute(device_directory, "parent");
    AUTO(strings_free) Strings numbers = directory_list(ports);
    EACH (number, &numbers) {
        char *directory = text_format("%s/%s", ports, *number);
        PUSH(adapters, (Adapter){.name = text_format("%s:%s", device, *number),
                                 .directory = directory,
                                 .kind = read_port_kind(device, directory),
                                 .is_software = is_software_device(device_directory),
                                 .parent = *parent.text ? text_copy(parent.text) : nullptr});
    }
}

Adapters adapters_list(void) {
    const char *root = get_sysfs_root();
    Adapters adapters = {};
    add_interfaces(root, &adapters);
    AUTO_FREE char *class_directory = text_format("%s/class/infiniband", root);
    AUTO(strings_free) Strings devices = directory_list(class_directory);
    EACH (device, &devices)
        add_ports(class_directory, *device, &adapters);
    return adapters;
}

void adapters_free(Adapters *adapters) {
    EACH (adapter, adapters) {
        free(adapter->name);
        free(adapter->directory);
        free(adapter->parent);
    }
    free(adapters->items);
}

static void read_ipv4_address(AdapterInfo *info) {
    struct ifaddrs *addresses;
    if (getifaddrs(&addresses) != 0)
        return;
    const struct ifaddrs *entry = addresses;
    while (entry && !(entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
                      text_equals(entry->ifa_name, info->name)))
        entry = entry->ifa_next;
    if (entry) {
        info->address = ntohl(((struct sockaddr_in *)entry->ifa_addr)->sin_addr.s_addr);
        info->netmask = ntohl(((struct sockaddr_in *)entry->ifa_netmask)->sin_addr.s_addr);
    }
    freeifaddrs(addresses);
}

/* A virtual interface, such as a veth, reports a speed that limits nothing. A VLAN or a bridge has that of
 * its physical interfaces, which are added to `lower_interfaces`. A bond reports the sum of its active links.
 */
static double read_interface_bit_rate(const char *directory, const char *name, int depth,
                                      Strings *lower_interfaces) {
    AUTO(strings_free) Strings entries = directory_list(directory);
    bool hardware = strings_contain(&entries, "device");
    if (hardware && depth)
        strings_add(lower_interfaces, name);
    double bit_rate = 0;
    EACH (entry, &entries)
        if (!hardware && depth < MAX_INTERFACE_DEPTH && text_starts_with(*entry, "lower_")) {
            AUTO_FREE char *lower = text_format("%s/%s", directory, *entry);
            bit_rate +=
                read_interface_bit_rate(lower, *entry + strlen("lower_"), depth + 1, lower_interfaces);
        }
    if (hardware || strings_contain(&entries, "bonding"))
        bit_rate = 1e6 * (double)strtol(read_attribute(directory, "speed").text, nullptr, 10);
    return bit_rate > 0 ? bit_rate : 0;
}

/* A RoCE port's table of GIDs holds the IPv4 addresses of its interfaces. Without one it is up, but usually
 * has no route. */
static bool has_ipv4_gid(const char *directory) {
    AUTO_FREE char *table = text_format("%s/gids", directory);
    AUTO(strings_free) Strings entries = directory_list(table);
    bool found = false;
    for (size_t i = 0; i < entries.count && !found; i++)
        found =
            text_starts_with(read_attribute(table, entries.items[i]).text, "0000:0000:0000:0000:0000:ffff:");
    return found;
}

/* "2.5 Gb/sec (1X SDR)". Read as two integers, because a user's program may have set the locale. */
static double read_port_bit_rate(const char *directory) {
    Attribute rate = read_attribute(directory, "rate");
    char *rest;
    double whole = (double)strtol(rate.text, &rest, 10);
    return 1e9 * whole + (text_starts_with(rest, ".5") ? 5e8 : 0);
}

AdapterInfo adapter_describe(const Adapter *adapter) {
    bool is_port = adapter_is_port(adapter->kind);
    Attribute state_line = read_attribute(adapter->directory, is_port ? "state" : "operstate");
    const char *state =
        state_line.text + strspn(state_line.text, "0123456789: "); /* a port's is "4: ACTIVE" */
    AdapterInfo info = {.name = text_intern(adapter->name),
                        .kind = adapter->kind,
                        .state = text_intern(state),
                        .is_up = is_port ? text_equals(state, "ACTIVE")
                                         : text_equals(state, "up") || text_equals(state, "unknown"),
                        .is_bonded = is_port && strstr(adapter->name, "bond"),
                        .is_unconfigured = adapter->kind == ADAPTER_ROCE && !has_ipv4_gid(adapter->directory),
                        .is_software = adapter->is_software,
                        .near_cpus = ""};
    double bit_rate =
        is_port ? read_port_bit_rate(adapter->directory)
                : read_interface_bit_rate(adapter->directory, adapter->name, 0, &info.lower_interfaces);
    /* A software port reports a constant that limits nothing. */
    if (!info.is_software && info.is_up && bit_rate > 0)
        info.rate = bit_rate / 8;
    if (!is_port)
        read_ipv4_address(&info);
    return info;
}

static uint64_t read_counter(const Adapter *adapter, const char *name) {
    Attribute counter = read_attribute(adapter->directory, name);
    return isdigit((unsigned char)*counter.text) ? strtoull(counter.text, nullptr, 10) : COUNTER_UNKNOWN;
}

uint64_t adapter_read_sent_bytes(const Adapter *adapter) {
    if (!adapter_is_port(adapter->kind))
        return read_counter(adapter, "statistics/tx_bytes");
    uint64_t count = read_counter(adapter, "counters/port_xmit_data");
    /* Without extended counters a port's have 32 bits, and stay at their largest value. */
    return count == UINT32_MAX || count > UINT64_MAX / WORD_BYTES ? COUNTER_UNKNOWN : count * WORD_BYTES;
}

uint64_t adapter_read_sent_packets(const Adapter *adapter) {
    return read_counter(adapter, adapter->parent ? "hw_counters/sent_pkts" : "statistics/tx_packets");
}

RdmaUsage adapters_find_rdma_usage(const char *maps_path) {
    RdmaUsage usage = {};
    FILE *maps = fopen(maps_path, "re");
    if (!maps)
        return usage;
    char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        const char *node = strstr(line, "/dev/infiniband/uverbs");
        if (!node)
            continue;
        node = strrchr(node, '/') + 1;
        const char *root = get_sysfs_root();
        AUTO_FREE char *verbs =
            text_format("%s/class/infiniband_verbs/%.*s", root, (int)strcspn(node, " \n"), node);
        AUTO_FREE char *device =
            text_format("%s/class/infiniband/%s", root, read_attribute(verbs, "ibdev").text);
        *(is_software_device(device) ? &usage.software : &usage.hardware) = true;
    }
    free(line);
    fclose(maps);
    return usage;
}
