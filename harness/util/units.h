/* Numbers as users type and read them. `subject` names the option or field in a failure's message. */
#pragma once

#include "harness/util/error.h"
#include "harness/util/memory.h"

#include <stdint.h>

typedef VECTOR(uint64_t) Sizes;

[[nodiscard]] Status parse_number(const char *subject, const char *text, double low, double high,
                                  double *value);
[[nodiscard]] Status parse_integer(const char *subject, const char *text, int64_t low, int64_t high,
                                   int64_t *value);
/* "8", "4K", "1.5 MiB". K, M and G are powers of two. */
[[nodiscard]] Status parse_size(const char *subject, const char *text, uint64_t *bytes);
/* Sizes and doubling ranges, such as "0:4M" or "8,1K:8K", sorted and without repeats. Free sizes->items. */
[[nodiscard]] Status parse_sizes(const char *subject, const char *text, Sizes *sizes);
/* The same for ranks or threads: "1,2,6" or "1:16", each from 1 to `max`. */
[[nodiscard]] Status parse_counts(const char *subject, const char *text, uint64_t max, Sizes *counts);

/* Returned by value, so that `printf("%s", format_seconds(t).text)` needs no buffer. */
typedef struct {
    char text[40];
} Formatted;

/* Three significant digits, and never an exponent for everyday values. */
Formatted format_number(double value);
Formatted format_seconds(double seconds);       /* 1.23 µs */
Formatted format_bytes(uint64_t bytes);         /* 4 KiB, 1.5 MiB */
Formatted format_rate(double bytes_per_second); /* 118 MB/s, in powers of ten */
