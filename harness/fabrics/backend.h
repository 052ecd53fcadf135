/* A kind of fabric. To add one, define NAME_backend in a new file and list it in FABRIC_BACKENDS. */
#pragma once

#include "harness/fabrics/adapter_selection.h"
#include "harness/launchers/cluster.h"
#include "harness/launchers/invocation.h"
#include "harness/launchers/launch_request.h"
#include "harness/launchers/mpi_implementation.h"
#include "harness/model/launch_record.h"

/* Each backend's name and the syntax of its argument, in the order of the help text. */
/* clang-format off */
#define FABRIC_BACKENDS(ENTRY, SEPARATOR)     \
    ENTRY(shm, "") SEPARATOR                  \
    ENTRY(tcp, "[:IFACE]") SEPARATOR          \
    ENTRY(ib, "[:DEVICE:PORT]") SEPARATOR     \
    ENTRY(roce, "[:DEVICE:PORT]") SEPARATOR   \
    ENTRY(ipoib, "[:IFACE]") SEPARATOR        \
    ENTRY(auto, "") SEPARATOR                 \
    ENTRY(lab, "[:RATE]") SEPARATOR           \
    ENTRY(sim, ":PLATFORM")
/* clang-format on */

typedef struct FabricBackend FabricBackend;

typedef struct {
    const FabricBackend *backend;
    char *name;           /* as recorded */
    char *requested_name; /* as the user wrote it */
    Source source;
    Strings settings;               /* NAME=VALUE; these override the environment's */
    bool pinned;                    /* the environment's transport settings are dropped */
    bool one_host;                  /* it cannot connect hosts */
    char *unavailable;              /* why it must be skipped on this machine, or nullptr */
    double link_rate;               /* bytes a second, if the fabric itself sets it; otherwise 0 */
    const char *expected_transport; /* for harness/system/verification.h; nullptr if no counter applies */
    char *adapter;                  /* the first host's interface or port; nullptr unless it is a network */
    StringMap host_names;           /* of the discovered hosts, if adapters were selected */
    AdapterSelection adapters;      /* by index in `host_names` */
    char *platform;                 /* a simulated fabric's file */
    Strings platform_arguments;     /* the simulator's options for what that file omits */
    void *state;                    /* the backend's own */
} Fabric;

/* All functions except `open` are optional. */
struct FabricBackend {
    Transport transport;
    /* Of a physical network: its adapters, and its priority among the default fabrics (highest first). */
    AdapterKind adapter_kind;
    const char *adapter_noun;
    int priority; /* 0 unless it is a physical network */

    /* `argument` is the text after "NAME:", or nullptr. */
    Status (*open)(const char *argument, Cluster *cluster, Fabric *fabric);
    void (*free_state)(void *state);
    const char *(*get_unsupported_reason)(const LaunchRequest *request);
    /* For a fabric with its own hosts: builds the whole command, and gives the default rank count. */
    void (*add_command)(const Fabric *fabric, const LaunchRequest *request, Invocation *invocation);
    int (*get_capacity)(const Fabric *fabric, const Cluster *cluster);
};

/* For `open`: restricts MPI to the backend's transport, and to `adapter` unless that is nullptr. */
[[nodiscard]] Status backend_pin_transport(Fabric *fabric, const char *expected_transport,
                                           const char *adapter);
/* The `open` of a physical network. `requested_adapter` may be nullptr. */
[[nodiscard]] Status backend_open_network(const char *requested_adapter, Cluster *cluster, Fabric *fabric);
/* The default `add_command`: the launcher, pin and the program. Ranks are bound by their index in `scope`. */
void backend_add_mpi_command(const Fabric *fabric, const Cluster *cluster, const LaunchRequest *request,
                             RankScope scope, Invocation *invocation);
