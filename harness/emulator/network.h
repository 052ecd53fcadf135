/* The emulated hosts, each in a network namespace, and the shaped links that connect them to one switch. */
#pragma once

#include "harness/util/text.h"

#include <stdint.h>

/* A private file system, inside the emulator's own /proc so that it shadows no user file. */
#define EMULATOR_DIRECTORY "/proc/fs"

typedef struct {
    const char *name;
    uint64_t bit_rate; /* a second, each way */
} EmulatedHost;

/* A path that is slower than the links of its endpoints. */
typedef struct {
    size_t endpoints[2];
    uint64_t bit_rate;
} ThrottledPath;

typedef struct {
    VECTOR(EmulatedHost) hosts;
    VECTOR(ThrottledPath) paths;
} Network;

/* Needs private mount and network namespaces, and EMULATOR_DIRECTORY. The caller's network becomes the
 * switch. */
[[nodiscard]] Status network_build(const Network *network);
/* Moves this process to a host: its network, its name and its view of /sys. */
[[nodiscard]] Status network_enter_host(const char *host);
/* Creates or replaces a small file. */
[[nodiscard]] Status emulator_write_file(const char *path, const char *text);
