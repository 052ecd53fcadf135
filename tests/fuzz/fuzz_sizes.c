/* Sizes, lists of them, and counts. */
#include "harness/util/units.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

/* The formatted `size` parses to the same value, within its three significant digits. */
static void check_format_round_trip(uint64_t size) {
    uint64_t parsed;
    REQUIRE(parse_size("size", format_bytes(size).text, &parsed) == STATUS_OK);
    REQUIRE(fabs((double)parsed - (double)size) <= 0.006 * (double)size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = copy_to_string(data, size);
    Sizes sizes;
    Status status = parse_sizes("--sizes", text, &sizes);
    require_success_or_input_error(status);
    REQUIRE(!status == (sizes.count > 0));
    for (size_t i = 0; i < sizes.count; i++)
        REQUIRE(sizes.items[i] <= 1ULL << 50 && (!i || sizes.items[i - 1] < sizes.items[i]));
    if (sizes.count)
        check_format_round_trip(sizes.items[sizes.count - 1]);
    free(sizes.items);

    require_success_or_input_error(parse_counts("--ranks", text, 1024, &sizes));
    EACH (count, &sizes)
        REQUIRE(*count >= 1 && *count <= 1024);
    free(sizes.items);

    double number;
    if (parse_number("--timeout", text, -1e300, 1e300, &number) == STATUS_OK)
        REQUIRE(fabs(strtod(format_number(number).text, nullptr) - number) <= 0.006 * fabs(number) + 1e-320);
    int64_t integer;
    if (parse_integer("--launches", text, 1, 100, &integer) == STATUS_OK)
        REQUIRE((double)integer == strtod(text, nullptr));
    free(text);
    return 0;
}
