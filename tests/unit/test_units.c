#include "tests/support/testing.h"

#include "harness/util/random.h"
#include "harness/util/text.h"
#include "harness/util/units.h"

#include <math.h>

TEST(sizes_are_powers_of_two_in_any_spelling) {
    static const char *const spellings[] = {"1536", "1.5K", "1.5k", "1.5 KiB", "1.5KB", "1536 B"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        uint64_t bytes = 0;
        assert_ok(parse_size("size", spellings[i], &bytes));
        assert_int_equal(bytes, 1536);
    }
}

TEST(ranges_double_and_keep_both_ends) {
    static const uint64_t expected[] = {0, 1, 2, 4, 6, 1024, (uint64_t)3 << 30};
    Sizes sizes;
    assert_ok(parse_sizes("sizes", "3G, 0:6,1K,4", &sizes));
    assert_int_equal(sizes.count, COUNT_OF(expected));
    assert_memory_equal(sizes.items, expected, sizeof expected);
    free(sizes.items);
}

TEST(invalid_size_is_rejected) {
    static const char *const wrong[] = {"",   "-1",  "1.5",   "0x10",  "1e3", "8:4",
                                        "4X", "nan", "9999T", "1:2:3", "K"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Sizes sizes;
        assert_int_equal(parse_sizes("sizes", wrong[i], &sizes), STATUS_BAD_INPUT);
    }
}

TEST(printed_sizes_parse_back_to_three_digits) {
    Random random = {1};
    for (int i = 0; i < 5000; i++) {
        uint64_t bytes = random_generate(&random) >> (16 + random_generate_below(&random, 48)), parsed = 0;
        assert_ok(parse_size("size", format_bytes(bytes).text, &parsed));
        assert_true(fabs((double)parsed - (double)bytes) <= (bytes < 100000 ? 0 : 0.005 * (double)bytes));
    }
}

TEST(units_change_after_rounding) {
    assert_string_equal(format_seconds(1.234e-6).text, "1.23 µs");
    assert_string_equal(format_seconds(999.7e-6).text, "1.00 ms");
    assert_string_equal(format_seconds(12804.66).text, "12805 s");
    assert_string_equal(format_rate(118e6).text, "118 MB/s");
    assert_string_equal(format_bytes(4 << 20).text, "4 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes_are_powers_of_two_in_any_spelling),
                                       cmocka_unit_test(ranges_double_and_keep_both_ends),
                                       cmocka_unit_test(invalid_size_is_rejected),
                                       cmocka_unit_test(printed_sizes_parse_back_to_three_digits),
                                       cmocka_unit_test(units_change_after_rounding)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
