#include "harness/storage/study_reader.h"
#include "harness/util/scope.h"
#include "tests/support/testing.h"

#include <math.h>
#include <sys/mman.h>

/* Reads a study that has a title and the JSON object members `fields`. */
static Status read_study(const char *fields, Study *study) {
    AUTO_CLOSE int descriptor = memfd_create("study", 0);
    assert_true(dprintf(descriptor, "{\"title\": \"T\", %s}", fields) > 0);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", descriptor);
    return study_read_file(path, study);
}

TEST(selector_distinguishes_empty_from_absent_patterns) {
    AUTO(study_free) Study study = {};
    assert_ok(read_study(
        "\"claims\": [{\"claim\": \"C\", \"over\": {\"parameters\": \"\"}, \"at_least\": 1}]", &study));
    const StudyClaim *claim = &study.claims.items[0];
    assert_string_equal(claim->divisor.patterns[SELECTOR_PARAMETERS], "");
    assert_null(claim->divisor.patterns[SELECTOR_VARIANT]);
    assert_false(study_selector_is_empty(&claim->divisor));
    assert_true(study_selector_is_empty(&claim->dividend));
    assert_true(claim->min == 1 && claim->max == INFINITY);
}

TEST(reader_rejects_invalid_studies) {
    static const char *const cases[][2] = {
        {"\"statistic\": \"average\"", "'statistic' must be one of median, mean, min"},
        {"\"claims\": [{\"claim\": \"C\", \"at_leest\": 1}]", "claim 1 has neither"},
        {"\"exhibits\": [{\"number\": \"F1\", \"title\": \"T\"}]", "F1 has none of"},
        {"\"exhibits\": [{\"number\": \"F1\", \"title\": \"T\", \"printed\": {\"columns\": [\"a\"], "
         "\"rows\": [[1, 2]]}}]",
         "2 values for 1 columns"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(study_free) Study study = {};
        assert_int_equal(read_study(cases[i][0], &study), STATUS_BAD_INPUT);
        assert_non_null(strstr(error_get_message(), cases[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selector_distinguishes_empty_from_absent_patterns),
        cmocka_unit_test(reader_rejects_invalid_studies),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
