/* cmocka, with the headers that must come before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "harness/util/random.h"

#define TEST(name) static void name(void **state [[maybe_unused]])

/* Stops the test unless the call succeeds, in a way that the static analyser understands. */
#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        if ((call) != STATUS_OK) {                                                                           \
            fail_msg("%s", error_get_message());                                                             \
            __builtin_unreachable();                                                                         \
        }                                                                                                    \
    } while (0)

/* In [0, 1). */
static inline double random_generate_fraction(Random *random) {
    return (double)(random_generate(random) >> 11) * 0x1p-53;
}
