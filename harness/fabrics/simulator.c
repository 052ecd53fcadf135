/* The fabrics sim:NAME and sim:FILE.xml: the workers run inside SimGrid's SMPI, and only time is simulated.
 */
#include "harness/fabrics/backend.h"
#include "harness/system/topology.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

/* Simulated seconds of samples at a point. A simulated network has no noise to average away. */
static const char BUDGET[] = "budget=1e-5";

/* For every platform. */
static const char *const SETTINGS[] = {
    "smpi/privatization:dlopen",
    "surf/precision:1e-9",
    "network/model:SMPI",
    "smpi/host-speed:1Gf", /* so that a platform's 1Gf is one core of this machine */
    "network/TCP-gamma:0", /* no window limit or acknowledgements beyond the platform's figures */
    "network/crosstraffic:0",
    "network/weight-S:0",
    "smpi/coll-selector:mpich", /* the default is linear in the ranks, and Open MPI's is very slow to simulate
                                 */
    "smpi/barrier:ompi_bruck",
    "smpi/test:1e-7", /* by default each MPI_Test sleeps 100 µs, and longer every time */
    "smpi/grow-injected-times:no",
    "smpi/errors-are-fatal:no",
};

static const char *get_unsupported_reason(const LaunchRequest *request) {
    if (request->is_user_program || request->is_python)
        return "only mpimeter's C benchmarks can be simulated";
    return request->threads > 1 ? "threads are not simulated" : nullptr;
}

static void add_simulator_command(const Fabric *fabric, const LaunchRequest *request,
                                  Invocation *invocation) {
    Strings *command = &invocation->command;
    AUTO_FREE char *pin = path_resolve_installed("libexec/mpimeter/pin");
    AUTO_FREE char *relative =
        text_format("libexec/mpimeter/simulated/%s", basename(request->program.items[0]));
    AUTO_FREE char *worker = path_resolve_installed(relative);
    STRINGS_ADD(command, pin, "1", "host", "--", SMPIMAIN, worker, "--log=root.thres:warning");
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        strings_addf(command, "--cfg=%s", SETTINGS[i]);
    strings_extend(command, &fabric->platform_arguments);
    strings_addf(command, "--cfg=smpi/np:%d", request->ranks);
    /* Otherwise this machine's scheduling jitter between MPI calls would count as simulated time. */
    if (!request->times_computation)
        strings_add(command, "--cfg=smpi/simulate-computation:no");
    strings_add(command, fabric->platform);
    if (!request->has_budget)
        strings_add(command, BUDGET);
    strings_extend(command, &request->arguments);
}

/* SMPI's default factors would scale the platform's bandwidths and latencies, so those that it omits are 1.
 */
static Status read_platform(Fabric *fabric) {
    static const char *const FACTORS[] = {"smpi/bw-factor", "smpi/lat-factor"};
    AUTO_FREE char *text = nullptr;
    TRY(file_read(fabric->platform, 64 << 20, &text, nullptr));
    if (!strstr(text, "<platform"))
        return FAILURE(STATUS_BAD_INPUT, "%s is not a SimGrid platform; `mpimeter platform` makes one",
                       fabric->platform);
    for (size_t i = 0; i < COUNT_OF(FACTORS); i++)
        if (!strstr(text, FACTORS[i]))
            strings_addf(&fabric->platform_arguments, "--cfg=%s:0:1", FACTORS[i]);
    return STATUS_OK;
}

static Status open_simulator(const char *platform, Cluster *, Fabric *fabric) {
    fabric->source = SOURCE_SIMULATED;
    if (text_ends_with(platform, ".xml")) {
        fabric->platform = path_make_absolute(platform);
    } else {
        AUTO_FREE char *relative = text_format("share/mpimeter/platforms/%s.xml", platform);
        fabric->platform = path_resolve_installed(relative);
        if (!file_exists(fabric->platform))
            return FAILURE(STATUS_BAD_INPUT,
                           "'%s' is not a platform; use sim:crill-ib, sim:crill-ge or sim:FILE.xml",
                           platform);
    }
    if (!file_exists(SMPIMAIN))
        fabric->unavailable = text_copy("it needs SimGrid; install libsimgrid-dev and build again");
    return read_platform(fabric);
}

static int get_simulator_capacity(const Fabric *, const Cluster *) {
    return topology_count_allowed_cores();
}

const FabricBackend sim_backend = {.open = open_simulator,
                                   .get_unsupported_reason = get_unsupported_reason,
                                   .add_command = add_simulator_command,
                                   .get_capacity = get_simulator_capacity};
