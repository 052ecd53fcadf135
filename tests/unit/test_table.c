#include "harness/report/page.h"
#include "harness/report/renderers/document.h"
#include "harness/report/renderers/escape.h"
#include "harness/report/text_layout.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <jansson.h>
#include <string.h>

static char *escape_text(Escape language, const char *text) {
    char *written;
    size_t size;
    FILE *out = open_memstream(&written, &size);
    escape_write_text(out, language, text);
    fclose(out);
    return written;
}

static void assert_text_equal(char *actual, const char *expected) {
    assert_string_equal(actual, expected);
    free(actual);
}

TEST(escape_handles_each_language) {
    assert_text_equal(escape_text(ESCAPE_XML, "<a href=\"x\">&"), "&lt;a href=&quot;x&quot;&gt;&amp;");
    assert_text_equal(escape_text(ESCAPE_CSV, "=SUM(1,\"2\")"), "\"'=SUM(1,\"\"2\"\")\"");
    assert_text_equal(escape_text(ESCAPE_MARKDOWN, "a|b_c\n"), "a\\|b\\_c ");
    assert_text_equal(escape_text(ESCAPE_LATEX, "5% µs_é中"), "5\\% $\\mu$s\\_\\'{e}{[}U+4E2D{]}");
    assert_text_equal(escape_text(ESCAPE_GNUPLOT, "4 KiB `a`\"12"), "\"4 KiB \\140a\\140\\042\\061\\062\"");
    assert_text_equal(escape_text(ESCAPE_TERMINAL, "\033[2J\xff"), " [2J\xef\xbf\xbd");
}

TEST(escape_keeps_random_bytes_inside_quotes) {
    Random random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        char text[24] = "";
        for (size_t i = 0, length = random_generate_below(&random, sizeof text); i < length; i++)
            text[i] = (char)(1 + random_generate_below(&random, trial % 2 ? 127 : 255));
        char *plot = escape_text(ESCAPE_GNUPLOT, text), *xml = escape_text(ESCAPE_XML, text),
             *shortened = text_shorten(text, 8);
        assert_ptr_equal(strpbrk(plot + 1, "\"`'\n\r@"), plot + strlen(plot) - 1);
        assert_null(strpbrk(xml, "<>\"\n\033"));
        assert_in_range(text_measure_width(shortened), 0, 8);
        free(plot);
        free(xml);
        free(shortened);
    }
}

TEST(format_estimate_uses_unit_of_value) {
    assert_string_equal(format_estimate((Estimate){2e-6, 1.9e-6, 2.2e-6}, UNIT_SECONDS).text,
                        "2.00 µs [1.90, 2.20]");
    assert_string_equal(format_estimate((Estimate){1e-6, 9e-7, 1.1e-6}, UNIT_SECONDS).text,
                        "1.00 µs [900 ns, 1.10 µs]");
    assert_string_equal(format_estimate(estimate_create_point(0.628), UNIT_PERCENT).text, "62.8%");
}

static char *write_sample_table(Format format) {
    Page page = {};
    Table *table = page_add_table(&page, "T");
    TABLE_COLUMNS(table, "name", "time");
    table_add_text(table, "-µ");
    table_add_estimate(table, (Estimate){2, 1, 3}, UNIT_SECONDS);
    table_add_text(table, "long name");
    table_add_number(table, 10, UNIT_SECONDS);
    table_add_footnote(table, "Odd.");
    char *written;
    size_t size;
    FILE *out = open_memstream(&written, &size);
    table_write(table, format, out);
    fclose(out);
    page_free(&page);
    return written;
}

TEST(table_writes_terminal_csv_and_json) {
    assert_text_equal(write_sample_table(FORMAT_TERMINAL), "T\n"
                                                           "  name          time\n"
                                                           "  -µ          2.00 s [1.00, 3.00]\n"
                                                           "  long name   10.0 s (a)\n"
                                                           "  (a) Odd.\n");
    assert_text_equal(
        write_sample_table(FORMAT_CSV),
        "name,time (s),time low (s),time high (s),notes,table\n'-µ,2,1,3,,T\nlong name,10,,,Odd.,T\n");
    char *text = write_sample_table(FORMAT_JSON);
    json_t *table = json_loads(text, 0, nullptr);
    double high = 0;
    assert_int_equal(json_unpack(table, "{s[[{}{sF}]]}", "rows", "high", &high), 0);
    assert_true(high == 3);
    json_decref(table);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escape_handles_each_language),
        cmocka_unit_test(escape_keeps_random_bytes_inside_quotes),
        cmocka_unit_test(format_estimate_uses_unit_of_value),
        cmocka_unit_test(table_writes_terminal_csv_and_json),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
