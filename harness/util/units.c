#include "harness/util/units.h"

#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const double MAX_SIZE = 0x1p50;
enum { MAX_LIST_ITEMS = 4096 };

Status parse_number(const char *subject, const char *text, double low, double high, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !(*value >= low && *value <= high))
        return FAILURE(STATUS_BAD_INPUT, "%s needs a number from %g to %g, not '%s'", subject, low, high,
                       text);
    return STATUS_OK;
}

Status parse_integer(const char *subject, const char *text, int64_t low, int64_t high, int64_t *value) {
    char *end;
    *value = strtoll(text, &end, 10);
    if (end == text || *end || *value < low || *value > high)
        return FAILURE(STATUS_BAD_INPUT, "%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                       subject, low, high, text);
    return STATUS_OK;
}

Status parse_size(const char *subject, const char *text, uint64_t *bytes) {
    static const char prefixes[] = "KMGT";
    char *unit;
    double value = strtod(text, &unit);
    bool decimal = isdigit((unsigned char)*text) && unit <= text + strspn(text, "0123456789.");
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : nullptr;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
    }
    if (!decimal || (*unit && strcasecmp(unit, "B") != 0) || (!prefix && value != floor(value)))
        return FAILURE(STATUS_BAD_INPUT, "%s: '%s' is not a size; write it like 8, 4K or 2M", subject, text);
    if (value > MAX_SIZE)
        return FAILURE(STATUS_BAD_INPUT, "%s: '%s' is above the limit of 1024T", subject, text);
    *bytes = (uint64_t)round(value);
    return STATUS_OK;
}

static Status add_range(const char *subject, char *text, Sizes *sizes) {
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '\0';
    uint64_t first, last;
    TRY(parse_size(subject, text_trim(text), &first));
    TRY(parse_size(subject, colon ? text_trim(colon + 1) : text, &last));
    if (first > last)
        return FAILURE(STATUS_BAD_INPUT, "%s: the range from %s runs backwards; put the smaller end first",
                       subject, text);
    for (uint64_t size = first; size < last; size = size ? size * 2 : 1)
        PUSH(sizes, size);
    PUSH(sizes, last);
    if (sizes->count > MAX_LIST_ITEMS)
        return FAILURE(STATUS_BAD_INPUT, "%s lists more than the limit of %d values", subject,
                       MAX_LIST_ITEMS);
    return STATUS_OK;
}

static int compare_sizes(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

Status parse_sizes(const char *subject, const char *text, Sizes *sizes) {
    AUTO(strings_free) Strings pieces = strings_split(text, ",");
    AUTO_FREE Sizes all = {};
    *sizes = (Sizes){};
    EACH (piece, &pieces)
        TRY(add_range(subject, *piece, &all));
    if (!all.count)
        return FAILURE(STATUS_BAD_INPUT, "%s is empty; list values like 1,2,4 or a range like 1:8", subject);
    qsort(all.items, all.count, sizeof *all.items, compare_sizes);
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || all.items[i] != all.items[i - 1])
            PUSH(sizes, all.items[i]);
    return STATUS_OK;
}

Status parse_counts(const char *subject, const char *text, uint64_t max, Sizes *counts) {
    if (parse_sizes(subject, text, counts) == STATUS_OK && counts->items[0] >= 1 &&
        counts->items[counts->count - 1] <= max)
        return STATUS_OK;
    free(counts->items);
    *counts = (Sizes){};
    return FAILURE(STATUS_BAD_INPUT,
                   "%s needs whole numbers from 1 to %" PRIu64 ", like 1,2,4 or 1:16, not '%s'", subject, max,
                   text);
}

Formatted format_number(double value) {
    Formatted out;
    double size = fabs(value);
    if (size == 0 || size < 1e-4 || size >= 1e12 || !isfinite(value))
        snprintf(out.text, sizeof out.text, "%.3g", value);
    else
        snprintf(out.text, sizeof out.text, "%.*f", (int)fmax(0, 2 - floor(log10(size / 0.9995))), value);
    return out;
}

static Formatted format_with_unit(double value, double step, const char *const *units, size_t count) {
    size_t unit = 0;
    for (; unit + 1 < count && fabs(value) >= step * 0.9995; unit++)
        value /= step;
    Formatted out;
    snprintf(out.text, sizeof out.text, "%.24s %.8s", format_number(value).text, units[unit]);
    return out;
}

Formatted format_seconds(double seconds) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return format_with_unit(seconds * 1e9, 1000, units, COUNT_OF(units));
}

Formatted format_rate(double bytes_per_second) {
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s"};
    return format_with_unit(bytes_per_second, 1000, units, COUNT_OF(units));
}

Formatted format_bytes(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    uint64_t whole = bytes;
    for (; unit + 1 < COUNT_OF(units) && whole >= 1024 && whole % 1024 == 0; unit++)
        whole /= 1024;
    /* Small sizes stay exact, so that 4095 and 4096 never share a name. */
    if (whole >= (unit ? 1024 : 100000))
        return format_with_unit((double)bytes, 1024, units, COUNT_OF(units));
    Formatted out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", whole, units[unit]);
    return out;
}
