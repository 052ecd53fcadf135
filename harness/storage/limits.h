/* Reads a limits file. A line is "pingpong fabric=ib bytes=8 latency <= 2 us". */
#pragma once

#include "harness/model/limit.h"

/* Appends to `limits`; free them after a failure too. */
[[nodiscard]] Status limits_read_file(const char *path, const char *encoding, Limits *limits);
