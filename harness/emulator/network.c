#include "harness/emulator/network.h"

#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* What fits in a shaper's bucket passes at once, so the bucket is small: just large enough to make up for
 * a timer that fires late. The queue is long, so that nothing is dropped. */
static constexpr double MIN_BUCKET_BYTES = 2200;
static constexpr double BUCKET_SECONDS = 30e-6;
static constexpr int QUEUE_BYTES = 16 << 20;
static constexpr int FRAME_BYTES = 1514;
/* Equal indexes at the two ends of a veth pair make the kernel delay its link-up by a second. */
static constexpr int FIRST_PORT_INDEX = 100;

#define SWITCH_NAMESPACE EMULATOR_DIRECTORY "/switch"
#define HOST_NAMESPACE EMULATOR_DIRECTORY "/host.%s"
/* From the range that RFC 2544 sets aside for benchmarks. */
#define ADDRESS "198.18.0.%zu"
#define HARDWARE_ADDRESS "02:00:00:00:00:%02zx"

Status emulator_write_file(const char *path, const char *text) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (file < 0 || !file_write_all(file, text, strlen(text)) || close(file) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    return STATUS_OK;
}

static Status write_lines(const char *path, const Strings *lines) {
    AUTO_FREE char *joined = strings_join(lines, "\n");
    AUTO_FREE char *text = text_format("%s\n", joined);
    return emulator_write_file(path, text);
}

/* Runs ip or tc on `lines`. Both are in sbin, which a user's PATH may lack. */
static Status run_batch(const char *tool, const Strings *lines) {
    TRY(write_lines(EMULATOR_DIRECTORY "/batch", lines));
    static const char *const DIRECTORIES[] = {"", "/usr/sbin/", "/sbin/"};
    AUTO_FREE char *path = nullptr;
    for (size_t i = 0; i < COUNT_OF(DIRECTORIES) && !path; i++) {
        AUTO_FREE char *name = text_format("%s%s", DIRECTORIES[i], tool);
        path = program_find(name);
    }
    if (!path)
        return FAILURE(STATUS_FAILED, "%s is missing; install the package iproute2", tool);
    AUTO_FREE char *output = nullptr;
    ProcessResult result;
    TRY(process_run(&(Process){.argv = (char *[]){path, "-batch", EMULATOR_DIRECTORY "/batch", nullptr},
                               .capture = &output},
                    &result));
    if (result.exit_status)
        return FAILURE(STATUS_FAILED, "%s says \"%.*s\"; the kernel needs veth, bridge, sch_tbf and sch_htb",
                       tool, (int)strcspn(output, "\n"), output);
    return STATUS_OK;
}

static Status bind_network_namespace(const char *path) {
    TRY(emulator_write_file(path, ""));
    if (mount("/proc/self/ns/net", path, nullptr, MS_BIND, nullptr) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot keep a network namespace");
    return STATUS_OK;
}

static Status enter_network_namespace(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || setns(file, CLONE_NEWNET) != 0 || close(file) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot enter %s", path);
    return STATUS_OK;
}

static Status apply_to_host_namespace(const char *name, Status (*operation)(const char *path)) {
    AUTO_FREE char *path = text_format(HOST_NAMESPACE, name);
    return operation(path);
}

static double get_bucket_bytes(uint64_t bit_rate) {
    return fmax(MIN_BUCKET_BYTES, (double)bit_rate / 8 * BUCKET_SECONDS);
}

static void add_shaper(Strings *lines, const char *device, const char *parent, uint64_t bit_rate) {
    strings_addf(lines, "qdisc add dev %s %s tbf rate %" PRIu64 "bit burst %.0f limit %d", device, parent,
                 bit_rate, get_bucket_bytes(bit_rate), QUEUE_BYTES);
}

/* A switch port limits what its host receives. Below that, each throttled path has a class of its
 * own, and the rest passes unclassified. */
static void shape_port(const Network *network, size_t host, Strings *lines) {
    AUTO_FREE char *port = text_format("port%zu", host);
    add_shaper(lines, port, "root handle 1:", network->hosts.items[host].bit_rate);
    size_t class_count = 0;
    EACH (path, &network->paths) {
        if (path->endpoints[0] != host && path->endpoints[1] != host)
            continue;
        if (!class_count++)
            strings_addf(lines, "qdisc add dev %s parent 1:1 handle 2: htb direct_qlen %d", port,
                         QUEUE_BYTES / FRAME_BYTES);
        AUTO_FREE char *parent = text_format("parent 2:%zx", class_count);
        strings_addf(
            lines, "class add dev %s parent 2: classid 2:%zx htb rate 1tbit burst 1m cburst 1m quantum 1514",
            port, class_count);
        add_shaper(lines, port, parent, path->bit_rate);
        strings_addf(lines,
                     "filter add dev %s parent 2: protocol ip u32 match ip src " ADDRESS " flowid 2:%zx",
                     port, path->endpoints[0] + path->endpoints[1] - host + 1, class_count);
    }
}

static Status build_switch(const Network *network) {
    AUTO(strings_free) Strings links = {};
    AUTO(strings_free) Strings shapers = {};
    STRINGS_ADD(&links, "link add switch type bridge mcast_snooping 0", "link set switch addrgenmode none",
                "link set switch up");
    for (size_t i = 0; i < network->hosts.count; i++) {
        strings_addf(
            &links,
            "link add port%zu index %zu master switch type veth peer name eth0 address " HARDWARE_ADDRESS
            " netns " HOST_NAMESPACE,
            i, FIRST_PORT_INDEX + i, i + 1, network->hosts.items[i].name);
        strings_addf(&links, "link set port%zu addrgenmode none\nlink set port%zu up", i, i);
    }
    TRY(run_batch("ip", &links));
    for (size_t i = 0; i < network->hosts.count; i++)
        shape_port(network, i, &shapers);
    return run_batch("tc", &shapers);
}

/* A rank's own core forwards each packet that it sends, which delays its reads. With the default receive
 * buffer its peer would stall, and two-way traffic would become half duplex. Kernels before 4.15 lack the
 * setting here. */
static Status enlarge_receive_buffers(void) {
    static const char SIZES[] = "/proc/sys/net/ipv4/tcp_rmem";
    return file_exists(SIZES) ? emulator_write_file(SIZES, "4096 268435456 268435456") : STATUS_OK;
}

/* Neighbour entries are static, because the kernel's table of dynamic ones is small and shared by all
 * namespaces. */
static Status build_host(const Network *network, size_t host) {
    TRY(apply_to_host_namespace(network->hosts.items[host].name, enter_network_namespace));
    TRY(enlarge_receive_buffers());
    AUTO(strings_free) Strings links = {};
    AUTO(strings_free) Strings shapers = {};
    STRINGS_ADD(&links, "link set lo up", "link set eth0 addrgenmode none", "link set eth0 up");
    strings_addf(&links, "address add " ADDRESS "/24 dev eth0", host + 1);
    /* A shaper that must segment large packets stays far below its rate. */
    strings_addf(&links, "link set eth0 gso_max_segs %.0f",
                 ceil(get_bucket_bytes(network->hosts.items[host].bit_rate) / (3 * FRAME_BYTES)));
    /* Every kernel has Reno, which adds no pacing of its own. */
    strings_add(&links, "route replace 198.18.0.0/24 dev eth0 congctl reno");
    for (size_t other = 1; other <= network->hosts.count; other++)
        strings_addf(&links, "neighbour add " ADDRESS " lladdr " HARDWARE_ADDRESS " dev eth0", other, other);
    TRY(run_batch("ip", &links));
    add_shaper(&shapers, "eth0", "root", network->hosts.items[host].bit_rate);
    return run_batch("tc", &shapers);
}

static Status mount_hosts_file(const Network *network) {
    AUTO(strings_free) Strings lines = {};
    strings_add(&lines, "127.0.0.1 localhost");
    for (size_t i = 0; i < network->hosts.count; i++)
        strings_addf(&lines, ADDRESS " %s", i + 1, network->hosts.items[i].name);
    TRY(write_lines(EMULATOR_DIRECTORY "/hosts", &lines));
    if (file_exists("/etc/hosts") &&
        mount(EMULATOR_DIRECTORY "/hosts", "/etc/hosts", nullptr, MS_BIND, nullptr) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot mount a private /etc/hosts");
    return STATUS_OK;
}

Status network_build(const Network *network) {
    TRY(mount_hosts_file(network));
    TRY(bind_network_namespace(SWITCH_NAMESPACE));
    EACH (host, &network->hosts) {
        if (unshare(CLONE_NEWNET) != 0)
            return FAILURE_ERRNO(STATUS_FAILED, "cannot make a network namespace");
        TRY(apply_to_host_namespace(host->name, bind_network_namespace));
    }
    TRY(enter_network_namespace(SWITCH_NAMESPACE));
    TRY(build_switch(network));
    for (size_t i = 0; i < network->hosts.count; i++)
        TRY(build_host(network, i));
    return enter_network_namespace(SWITCH_NAMESPACE);
}

Status network_enter_host(const char *host) {
    TRY(apply_to_host_namespace(host, enter_network_namespace));
    if (unshare(CLONE_NEWNS | CLONE_NEWUTS) != 0 || sethostname(host, strlen(host)) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot give the host %s its name", host);
    /* Only a sysfs that is mounted from inside a network shows its interfaces. */
    if (mount("sysfs", "/sys", "sysfs", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot mount a private /sys");
    return STATUS_OK;
}
