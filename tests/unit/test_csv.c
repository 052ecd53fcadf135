#include "harness/csv/csv.h"
#include "harness/csv/number.h"
#include "harness/util/files.h"
#include "harness/util/random.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static Status open_text(const char *text, size_t size, const CsvOptions *options, CsvFile *file) {
    char path[] = "/tmp/mpimeter-csv-XXXXXX";
    int descriptor = mkstemp(path);
    assert_true(descriptor >= 0 && file_write_all(descriptor, text, size));
    close(descriptor);
    Status status = csv_open_file(path, options, file);
    unlink(path);
    return status;
}

static void append_cell(Bytes *table, const char *text, bool last) {
    bytes_append(table, text, strlen(text));
    PUSH(table, last ? '/' : '|');
}

/* The file as "a|b/1|2/" with numbers respelled, or the message of its failure. */
static char *summarize_file(const char *text, const CsvOptions *options) {
    CsvFile file;
    if (open_text(text, strlen(text), options, &file))
        return text_copy(error_get_message());
    Bytes table = {};
    size_t columns = file.names.count;
    for (size_t i = 0; i < columns; i++)
        append_cell(&table, file.names.items[i], i + 1 == columns);
    CsvReader reader = csv_reader_create(&file);
    while (csv_read_row(&reader))
        for (size_t i = 0; i < columns; i++) {
            double value;
            char *cell = csv_read_number(&reader, (int)i, &value) ? text_copy(reader.fields.items[i])
                                                                  : text_format("%.10g", value);
            append_cell(&table, cell, i + 1 == columns);
            free(cell);
        }
    PUSH(&table, '\0');
    char *result = text_copy(csv_reader_finish(&reader) ? error_get_message() : table.items);
    free(table.items);
    csv_close_file(&file);
    return result;
}

static void assert_summary_with_options(const CsvOptions *options, const char *text, const char *expected) {
    char *got = summarize_file(text, options);
    if (text_ends_with(expected, "/") ? !text_equals(got, expected) : !strstr(got, expected))
        fail_msg("%s\ngave %s\nnot %s", text, got, expected);
    free(got);
}

static void assert_summary(const char *text, const char *expected) {
    assert_summary_with_options(nullptr, text, expected);
}

TEST(reads_all_dialects_equally) {
    const char *const forms[] = {
        "name,x,y\n\"a, b\",1.5,1234\nc,-2.25,7\n",
        "\xEF\xBB\xBFname,x,y\r\n\"a, b\",1.5,1234\r\nc,-2.25,7",
        "name,x,y\r\"a, b\",1.5,1234\rc,-2.25,7\r",
        "name;x;y\na, b;1,5;1.234\nc;-2,25;7\n",
        "name;x;y\na, b;1,5;1\u00a0234\nc;\u22122,25;7\n",
        "name\tx\ty\na, b\t1.5\t1,234\nc\t-2.25\t7\n",
        "sep=|\nname|x|y\na, b|1.5|1234\nc|-2.25|7\n",
        "Report\n\nname,x,y\n\"a, b\",1.5,1234\n\n  \nc,-2.25,7\n,,\n,,\n",
        "Report,,\nDate,2024-01-01,\n,,\nname,x,y\n\"a, b\",1.5,1234\nc,-2.25,7\n",
        "Report, March\nname,x,y\n\"a, b\",1.5,1234\nc,-2.25,7\n",
        "name, x, y\n\"a, b\", 1.5, 1234\nc, \"-2.25\", 7\n",
        "name ,x ,y ,\n\"a, b\",1.5,1234,\nc,-2.25,7,\n",
        "name,x,y\n\"a, b\",1.5,1234,\nc,-2.25,7,\n",
        "\"name\",\"x\",\"y\"\n\"a, b\",\"1,5\",\"1234\"\n\"c\",\"-2,25\",\"7\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_summary(forms[i], "name|x|y/a, b|1.5|1234/c|-2.25|7/");
}

TEST(reads_irregular_files) {
    assert_summary("a,b\n5\" disk,\"x\"\"\ny\"\n", "a|b/5\" disk|x\"\ny/");
    assert_summary(",a,a\n0,NA,inf\n", "Unnamed: 0|a|a.1/0|nan|inf/");
    assert_summary("only\nx\n\ny\n", "only/x/y/");
    assert_summary("a,b", "a|b/");
    assert_summary("a,b\nx, y\n", "a|b/x| y/");
    assert_summary_with_options(&(CsvOptions){.encoding = "latin1"}, "a,b\n\xe9,1\n", "a|b/é|1/");
    assert_summary_with_options(&(CsvOptions){.expected = "seconds"}, "By,me\n\nranks,Seconds\n1,2\n",
                                "ranks|Seconds/1|2/");
    assert_summary_with_options(&(CsvOptions){.decimal = ','}, "a;b\n1,234;2\n", "a|b/1.234|2/");
}

TEST(reports_line_and_cause_of_errors) {
    assert_summary("", "is empty");
    assert_summary("a,b\r\n1,2\r\n3\r\n4,5\r\n", "line 3 has 1 field, but the header has 2");
    assert_summary("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 fields");
    assert_summary("x\n1,5\n2,5\n", "line 2 has 2 fields");
    assert_summary("a,b\n1,2\n3,\"x\n5,6\n", "line 3: a quote in this row is never closed");
    assert_summary("a,b\n1,2\n3,\"x\"y\n", "line 3: text follows a closing quote");
    assert_summary("a,b\n1,\xe9\n", "byte offset 6 (line 2); name its encoding with --encoding");
    CsvNumber number;
    assert_int_equal(csv_parse_number((CsvField){(char[80]){"1,234"}, 5}, 0, &number), CSV_AMBIGUOUS);
}

static void assert_equals_strtod(const char *text) {
    char padded[200];
    memset(padded, '7', sizeof padded);
    size_t size = strlen(text);
    *stpcpy(padded, text) = '7';
    char *end;
    double expected = strtod(text, &end);
    CsvNumber number;
    bool numeric = csv_parse_number((CsvField){padded, size}, '.', &number) <= CSV_FLOAT64;
    if (numeric != (size && !*end) ||
        (numeric && (number.float64 != expected || !signbit(number.float64) != !signbit(expected))))
        fail_msg("%s gave %.17g", text, number.float64);
}

TEST(parses_numbers_as_strtod) {
    Strings edges = strings_split(
        "9007199254740993 9007199254740992.5 4503599627370497.5 4503599627370496.50 -0 -0.0 1e400 "
        "4.9e-324 9223372036854775808 -9223372036854775808 18446744073709551616 "
        "0.000000000000000000001 1e23 8.5e-27 . - 1e +.5 5. 1e99999999999 -Inf",
        " ");
    EACH (edge, &edges)
        assert_equals_strtod(*edge);
    strings_free(&edges);
    Random random = {1};
    for (int i = 0; i < 200000; i++) {
        char text[100] = {};
        double value = (random_generate_fraction(&random) - 0.5) *
                       pow(10, (double)random_generate_below(&random, 50) - 25);
        int digits = (int)random_generate_below(&random, 21);
        snprintf(text, sizeof text, i % 2 ? "%.*g" : "%.*f", digits, value);
        assert_equals_strtod(text);
        memset(text, 0, sizeof text);
        for (int k = 0; k < digits / 2; k++)
            text[k] = "0123456789..-+e"[random_generate_below(&random, 15)];
        assert_equals_strtod(text);
    }
}

/* Frees the text, and returns how many fields of its first column csv_parse_float64_column took. */
static size_t check_column(Bytes *text) {
    CsvFile file;
    assert_ok(open_text(text->items, text->count, &(CsvOptions){.separator = ',', .expected = "a"}, &file));
    CsvScanner scanner = csv_scanner_create(&file, file.body, file.size);
    static double reals[50000];
    size_t total = 0;
    while (csv_scan_batch(&scanner))
        for (size_t row = 0; row < scanner.rows.count; row++)
            for (size_t i = 0, run = csv_parse_float64_column(&scanner, 0, row, '.', reals); i < run;
                 i++, row++, total++) {
                CsvNumber number;
                CsvField field = csv_get_field(&scanner, row, 0);
                assert_true(csv_parse_number(field, '.', &number) <= CSV_MISSING);
                assert_memory_equal(&reals[i], &number.float64, sizeof(double));
                assert_true(!field.size || reals[i] == strtod(field.text, nullptr));
            }
    csv_scanner_free(&scanner);
    csv_close_file(&file);
    free(text->items);
    return total;
}

TEST(parses_columns_as_single_fields) {
    Random random = {3};
    Bytes text = {};
    bytes_append(&text, "a,b\n", 4);
    for (int row = 0; row < 50000; row++) {
        uint64_t size = random_generate_below(&random, row > 25000 ? 32 : row % 50 ? 9 : 12);
        uint64_t point = random_generate_below(&random, row > 25000 ? 24 : 12),
                 zeros = row % 7 ? 0 : size / 2;
        for (uint64_t i = 0; i < size; i++) {
            char usual = (char)(i == point      ? '.'
                                : !i && row % 3 ? '-'
                                                : '0' + random_generate_below(&random, i < zeros ? 1 : 10));
            PUSH(&text, random_generate_below(&random, 300) ? usual : ".-+e x"[row % 6]);
        }
        bytes_append(&text, ",1\n", 3);
    }
    assert_true(check_column(&text) > 35000);
}

/* The middle between two doubles is the hardest to round, and its first 19 digits come next. */
TEST(rounds_columns_as_strtod_near_ties) {
    Random random = {4};
    Bytes text = {};
    bytes_append(&text, "a,b\n", 4);
    for (int row = 0; row < 100000; row++) {
        double value = ldexp(random_generate_fraction(&random), (int)random_generate_below(&random, 80) - 16);
        long double middle = ((long double)value + nextafter(value, row % 2 ? 0 : INFINITY)) / 2;
        char *line =
            text_format("%.*Lg,1\n", 19 - (int)random_generate_below(&random, 4), row % 3 ? middle : -middle);
        bytes_append(&text, line, strlen(line));
        free(line);
    }
    assert_int_equal(check_column(&text), 100000);
}

static void append_random_field(Random *random, Bytes *file, Bytes *cells) {
    bool quoted = random_generate_below(random, 2);
    bytes_append(file, quoted ? "\"x" : "x", 1 + quoted);
    PUSH(cells, 'x');
    for (uint64_t left = random_generate_below(random, random_generate_below(random, 8) ? 6 : 150); left;
         left--) {
        char byte = "ab \",\n\r"[random_generate_below(random, quoted ? 7 : 4)];
        bytes_append(file, (char[]){byte, byte}, 1 + (quoted && byte == '"'));
        PUSH(cells, byte);
    }
    bytes_append(file, "\"", quoted);
    PUSH(cells, '|');
}

TEST(scans_same_fields_for_any_partition) {
    Random random = {2};
    for (int round = 0; round < 200; round++) {
        Bytes text = {}, expected = {}, got = {};
        bytes_append(&text, "a,b,c", 5);
        for (uint64_t i = 0, fields = 3 * (1 + random_generate_below(&random, 100)); i < fields; i++) {
            const char *before = i % 3 ? "," : round % 2 ? "\r\n" : "\n";
            bytes_append(&text, before, strlen(before));
            append_random_field(&random, &text, &expected);
        }
        CsvFile file;
        assert_ok(open_text(text.items, text.count, &(CsvOptions){.separator = ','}, &file));
        for (size_t at = file.body; at < file.size;) {
            size_t end = at + 1 + random_generate_below(&random, 700);
            CsvScanner scanner = csv_scanner_create(&file, at, end < file.size ? end : file.size);
            scanner.batch_bytes = 1 + random_generate_below(&random, 400);
            while (csv_scan_batch(&scanner))
                for (size_t i = 0; i < 3 * scanner.rows.count; i++) {
                    CsvField field = csv_get_field(&scanner, i / 3, i % 3);
                    bytes_append(&got, field.text, field.size);
                    PUSH(&got, '|');
                }
            assert_ok(csv_scanner_get_status(&scanner));
            at = scanner.position;
            csv_scanner_free(&scanner);
        }
        assert_int_equal(got.count, expected.count);
        assert_memory_equal(got.items, expected.items, got.count);
        csv_close_file(&file);
        free(text.items), free(expected.items), free(got.items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_all_dialects_equally),
        cmocka_unit_test(reads_irregular_files),
        cmocka_unit_test(reports_line_and_cause_of_errors),
        cmocka_unit_test(parses_numbers_as_strtod),
        cmocka_unit_test(parses_columns_as_single_fields),
        cmocka_unit_test(rounds_columns_as_strtod_near_ties),
        cmocka_unit_test(scans_same_fields_for_any_partition),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
