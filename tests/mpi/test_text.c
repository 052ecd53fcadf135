#include "tests/support/testing.h"

#include "apps/lib/text/directory_reader.h"
#include "apps/lib/text/ngrams.h"
#include "harness/util/files.h"
#include "harness/util/random.h"

#include <fcntl.h>
#include <setjmp.h>
#include <unistd.h>
#include <utf8proc.h>

static void add_character(Bytes *text, int32_t code) {
    uint8_t bytes[4];
    bytes_append(text, bytes, (size_t)utf8proc_encode_char(code, bytes));
}

/* Runs of one script, mixed with characters whose folding is a special case. */
static Bytes generate_text(Random *random, size_t characters) {
    static const int32_t scripts[][2] = {{0, 0x80},        {'a', 26},      {'A', 58},       {0x80, 0x780},
                                         {0x391, 0x39},    {0x400, 0x60},  {0x2000, 0x200}, {0x4e00, 0x5000},
                                         {0xe000, 0x2000}, {0x800, 0x800}, {0x10400, 0x50}, {0x1f100, 0x600}};
    static const int32_t special_cases[] = {' ',   ' ',   ' ',    '.',   '\'',   0x3a3,
                                            0x130, 0x23a, 0x212a, 0x301, 0x3000, 0xfeff};
    Bytes text = {};
    RESERVE(&text, 1);
    for (const int32_t *script = scripts[0]; characters--;) {
        if (!random_generate_below(random, 50))
            script = scripts[random_generate_below(random, COUNT_OF(scripts))];
        add_character(&text, random_generate_below(random, 6)
                                 ? script[0] + (int32_t)random_generate_below(random, script[1])
                                 : special_cases[random_generate_below(random, COUNT_OF(special_cases))]);
    }
    return text;
}

static void join_tokens(void *joined, const Tokens *tokens) {
    EACH (token, tokens) {
        bytes_append(joined, tokens->text + token->start, token->end - token->start);
        bytes_append(joined, " ", 1);
    }
}

/* Tokenizes a copy of the exact size, so that a sanitizer sees any read past the end. */
static size_t append_tokenized_text(Tokenizer *tokenizer, const Bytes *text, Bytes *joined) {
    char *exact = memcpy(memory_reallocate(nullptr, text->count, 1), text->items, text->count);
    Tokens tokens;
    size_t valid = tokenizer_split_text(tokenizer, exact, text->count, &tokens);
    join_tokens(joined, &tokens);
    free(exact);
    return valid;
}

static void assert_equal_and_free(Bytes *actual, Bytes *expected) {
    assert_int_equal(actual->count, expected->count);
    assert_memory_equal(actual->items, expected->items, actual->count);
    free(actual->items);
    free(expected->items);
}

static size_t measure_valid_prefix(const Bytes *text) {
    size_t at = 0, step;
    for (int32_t code;
         at < text->count && (step = character_decode(text->items + at, text->count - at, &code));)
        at += step;
    return at;
}

static void corrupt_text(Random *random, Bytes *text) {
    static const char *const bad[] = {"\x80",
                                      "\xc0\xaf",
                                      "\xc1\xbf",
                                      "\xe0\x82\xa9",
                                      "\xed\xa0\x80",
                                      "\xf0\x8f\xbf\xbf",
                                      "\xf4\x90\x80\x80",
                                      "\xf8\x88\x80\x80",
                                      "\xff",
                                      "\xe4\xb8",
                                      "\xc3"};
    const char *bytes = bad[random_generate_below(random, COUNT_OF(bad))];
    size_t at = random_generate_below(random, text->count + 1);
    if (at + strlen(bytes) <= text->count && random_generate_below(random, 4))
        memcpy(text->items + at, bytes, strlen(bytes)); /* NOLINT(bugprone-not-null-terminated-result) */
    else
        text->count = at;
}

TEST(simd_tokenizers_match_portable_tokenizer) {
    Random random = {(uint64_t)exchange_get_rank(MPI_COMM_WORLD)};
    for (TokenRule rule = TOKENS_WORDS; rule <= TOKENS_SKLEARN; rule++) {
        Tokenizer *portable = tokenizer_create(rule, SIMD_PORTABLE);
        for (SimdLevel level = SIMD_PORTABLE; level <= simd_get_level(); level++) {
            Tokenizer *vector = tokenizer_create(rule, level);
            for (int round = 0; round < 1000; round++) {
                Bytes text = generate_text(&random, random_generate_below(&random, 400)), actual = {},
                      expected = {};
                if (round % 2)
                    corrupt_text(&random, &text);
                assert_int_equal(append_tokenized_text(portable, &text, &expected),
                                 measure_valid_prefix(&text));
                assert_int_equal(append_tokenized_text(vector, &text, &actual), measure_valid_prefix(&text));
                assert_equal_and_free(&actual, &expected);
                free(text.items);
            }
            tokenizer_free(vector);
        }
        tokenizer_free(portable);
    }
}

TEST(token_rules_match_documentation) {
    static const char sample[] = "Don't  STOP_it, a 3.14 ΟΔΟΣ İz";
    static const char *const expected[] = {"dont stopit a 314 οδος i\u0307z ", "don stop_it 14 οδος "};
    for (TokenRule rule = TOKENS_WORDS; rule <= TOKENS_SKLEARN; rule++) {
        Tokenizer *tokenizer = tokenizer_create(rule, simd_get_level());
        Bytes joined = {};
        append_tokenized_text(tokenizer, &(Bytes){(char *)sample, strlen(sample), 0}, &joined);
        PUSH(&joined, '\0');
        assert_string_equal(joined.items, expected[rule]);
        free(joined.items);
        tokenizer_free(tokenizer);
    }
}

static Corpus create_corpus(const Bytes *text, char *path) {
    int file = mkstemp(path);
    assert_true(file_write_all(file, text->items, text->count));
    close(file);
    Corpus corpus;
    assert_ok(corpus_open(MPI_COMM_SELF, path, nullptr, &corpus));
    return corpus;
}

TEST(split_at_any_offset_preserves_tokens) {
    Random random = {(uint64_t)exchange_get_rank(MPI_COMM_WORLD)};
    Bytes text = generate_text(&random, 200);
    /* Tokens longer than a read, each ended by a three-byte space. */
    for (int length = 120; length < 132; length++)
        for (int i = length; i >= 0; i--)
            add_character(&text, !i ? 0x3000 : i == 1 && length % 2 ? 'x' : 0x3a3);
    char path[] = "/tmp/mpimeter-test-XXXXXX";
    Corpus corpus = create_corpus(&text, path);
    for (TokenRule rule = TOKENS_WORDS; rule <= TOKENS_SKLEARN; rule++) {
        for (size_t cut = 0; cut <= text.count; cut += cut < 800 ? 1 : 7) {
            Scanner scanner = scanner_create(&corpus, rule, false);
            Bytes actual = {}, expected = {};
            append_tokenized_text(scanner.tokenizer, &text, &expected);
            scanner.block_bytes = 1 + random_generate_below(&random, 1000);
            size_t second = cut + random_generate_below(&random, 4);
            second = second < text.count ? second : text.count;
            DocumentRange ranges[] = {{0, 0, cut}, {0, cut, second}, {0, second, text.count}};
            size_t preloaded = random_generate_below(&random, COUNT_OF(ranges) + 1);
            scanner_preload(&scanner, &(DocumentRanges){ranges + preloaded, preloaded < COUNT_OF(ranges), 0});
            for (size_t i = 0; i < COUNT_OF(ranges); i++)
                assert_ok(scanner_read_tokens(&scanner, ranges[i], join_tokens, &actual));
            assert_equal_and_free(&actual, &expected);
            scanner_free(&scanner);
        }
    }
    corpus_close(&corpus);
    unlink(path);
    free(text.items);
}

TEST(truncated_file_is_reported) {
    char path[] = "/tmp/mpimeter-test-XXXXXX";
    Corpus corpus = create_corpus(&(Bytes){"some words", 10, 0}, path);
    assert_int_equal(truncate(path, 4), 0);
    Scanner scanner = scanner_create(&corpus, TOKENS_WORDS, false);
    scanner_preload(&scanner, &(DocumentRanges){&(DocumentRange){0, 0, 10}, 1, 0});
    assert_int_equal(scanner_read_tokens(&scanner, corpus_get_document_range(&corpus, 0), nullptr, nullptr),
                     STATUS_BAD_INPUT);
    assert_non_null(strstr(error_get_message(), path));
    scanner_free(&scanner);
    corpus_close(&corpus);
    unlink(path);
}

TEST(partition_above_word_limit_is_rejected) {
    char path[] = "/tmp/mpimeter-test-XXXXXX";
    Corpus corpus = create_corpus(&(Bytes){"a b c d e", 9, 0}, path);
    Scanner scanner = scanner_create(&corpus, TOKENS_WORDS, false);
    DocumentRanges ranges = {&(DocumentRange){0, 0, 9}, 1, 0};
    size_t original_limit = ngrams_max_words;
    KeyCountRun run;
    ngrams_max_words = 4;
    assert_int_equal(ngrams_count(&scanner, &ranges, 2, &run), STATUS_BAD_INPUT);
    assert_non_null(strstr(error_get_message(), "use more ranks or threads"));
    ngrams_max_words = 5;
    assert_ok(ngrams_count(&scanner, &ranges, 2, &run));
    ngrams_max_words = original_limit;
    key_count_run_free(&run);
    scanner_free(&scanner);
    corpus_close(&corpus);
    unlink(path);
}

TEST(token_above_size_limit_is_rejected_before_full_read) {
    static char letters[1 << 20];
    memset(letters, 'x', sizeof letters);
    char path[] = "/tmp/mpimeter-test-XXXXXX";
    Corpus corpus = create_corpus(&(Bytes){letters, sizeof letters, 0}, path);
    Scanner scanner = scanner_create(&corpus, TOKENS_WORDS, false);
    scanner.block_bytes = 1024;
    scanner.max_unbroken_bytes = 16 << 10;
    assert_int_equal(scanner_read_tokens(&scanner, corpus_get_document_range(&corpus, 0), nullptr, nullptr),
                     STATUS_BAD_INPUT);
    assert_non_null(strstr(error_get_message(), "has over 16 KiB without a space after byte offset 0"));
    assert_true(scanner.raw.count < 3 * scanner.max_unbroken_bytes);
    scanner_free(&scanner);
    corpus_close(&corpus);
    unlink(path);
}

static jmp_buf allocation_failed;

static void jump_to_test(void) {
    longjmp(allocation_failed, 1);
}

/* The message reports the size of the terms alone, which shows that no allocation was attempted. */
TEST(term_count_overflow_reports_out_of_memory) {
    static TermTable table;
    const size_t count = ((size_t)1 << 31) + 1;
    memory_set_failure_handler(jump_to_test);
    if (!setjmp(allocation_failed)) {
        terms_reserve(&table, count);
        fail();
    }
    memory_set_failure_handler(nullptr);
    char *bytes = text_format("out of memory while asking for %zu more", count * sizeof(Term));
    assert_non_null(strstr(error_get_message(), bytes));
    assert_null(table.items);
    free(bytes);
}

enum { FILE_COUNT = 900 };

/* Every seventh entry is a directory with one file. */
static char *format_entry_name(int number) {
    return text_format("%04d%0*d%s", number, number % 200, 0, number % 7 ? "" : "/inner");
}

static void create_large_directory(char *root) {
    assert_non_null(mkdtemp(root));
    for (int number = 0; number < FILE_COUNT; number++) {
        char *name = format_entry_name(number), *path = text_format("%s/%s", root, name);
        char *parent = text_format("%.*s", (int)(strrchr(path, '/') - path), path);
        assert_ok(directory_create(parent));
        assert_int_equal(close(creat(path, 0600)), 0);
        assert_int_equal(truncate(path, number), 0);
        free(parent);
        free(path);
        free(name);
    }
}

TEST(ranks_list_large_directory_in_parallel) {
    char root[] = "/tmp/mpimeter-test-XXXXXX";
    bool is_root = exchange_get_rank(MPI_COMM_WORLD) == 0;
    if (is_root)
        create_large_directory(root);
    MPI_Bcast(root, sizeof root, MPI_CHAR, 0, MPI_COMM_WORLD);
    Corpus corpus;
    assert_ok(corpus_open(MPI_COMM_WORLD, root, nullptr, &corpus));
    assert_int_equal(corpus.count, FILE_COUNT);
    for (int number = 0; number < FILE_COUNT; number++) {
        char *name = format_entry_name(number);
        assert_string_equal(corpus.items[number].name, name);
        assert_int_equal(corpus.items[number].size, number);
        free(name);
    }

    DirectoryPath directory = {corpus.prefix, ""};
    Bytes whole = {}, none = {};
    assert_ok(directory_read_range(directory, DIRECTORY_START, DIRECTORY_END, &whole));
    for (uint64_t parts = 2; parts < 3000; parts *= 11) {
        Bytes joined = {};
        for (uint64_t part = 0; part < parts; part++)
            assert_ok(directory_read_range(
                directory, directory_find_partition_start(directory, part, parts),
                part + 1 < parts ? directory_find_partition_start(directory, part + 1, parts) : DIRECTORY_END,
                &joined));
        assert_int_equal(joined.count, whole.count);
        assert_memory_equal(joined.items, whole.items, whole.count);
        free(joined.items);
    }
    /* An offset from another host's copy of the directory. */
    assert_int_equal(directory_read_range(directory, DIRECTORY_START, 0x1234567812345678, &none),
                     STATUS_BAD_INPUT);
    free(none.items);
    free(whole.items);
    corpus_close(&corpus);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_root)
        directory_remove(root);
}

/* The empty key, keys that differ only in trailing zero bytes, and sizes on both sides of the inline limit.
 */
static size_t generate_key(char *key, uint32_t number) {
    size_t size = number % 50;
    memset(key, 0, 64);
    if (size >= sizeof number)
        memcpy(key + size - sizeof number, &(uint32_t){number / 50}, sizeof number);
    return size;
}

TEST(term_table_assigns_dense_ids_to_binary_keys) {
    enum { KEYS = 20000 };
    TermTable batched = {}, single = {};
    Random random = {1};
    char keys[TERM_BATCH][64];
    assert_int_equal(terms_find(&single, "", 0), TERM_ABSENT);
    for (int round = 0; round < 600; round++) {
        Term terms[TERM_BATCH];
        uint32_t ids[TERM_BATCH];
        for (size_t i = 0; i < TERM_BATCH; i++)
            term_init_view(&terms[i], keys[i],
                           generate_key(keys[i], (uint32_t)random_generate_below(&random, KEYS)), i);
        terms_add_batch(&batched, terms, TERM_BATCH, ids);
        for (size_t i = 0; i < TERM_BATCH; i++) {
            assert_int_equal(terms_add(&single, keys[i], term_get_size(&terms[i]), i), ids[i]);
            assert_int_equal(term_get_size(&batched.items[ids[i]]), term_get_size(&terms[i]));
            assert_memory_equal(term_get_bytes(&batched.items[ids[i]]), keys[i], term_get_size(&terms[i]));
        }
    }
    assert_int_equal(terms_find(&batched, "absent", 6), TERM_ABSENT);
    free(terms_sort(&batched));
    EACH (term, &batched) {
        assert_int_equal(single.items[terms_find(&single, term_get_bytes(term), term_get_size(term))].count,
                         term->count);
        if (term == batched.items)
            continue;
        size_t size = term_get_size(term), before = term_get_size(term - 1);
        int order = memcmp(term_get_bytes(term - 1), term_get_bytes(term), before < size ? before : size);
        assert_true(order < 0 || (order == 0 && before < size));
    }
    terms_free(&batched);
    terms_free(&single);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simd_tokenizers_match_portable_tokenizer),
        cmocka_unit_test(token_rules_match_documentation),
        cmocka_unit_test(split_at_any_offset_preserves_tokens),
        cmocka_unit_test(truncated_file_is_reported),
        cmocka_unit_test(partition_above_word_limit_is_rejected),
        cmocka_unit_test(token_above_size_limit_is_rejected_before_full_read),
        cmocka_unit_test(term_count_overflow_reports_out_of_memory),
        cmocka_unit_test(ranks_list_large_directory_in_parallel),
        cmocka_unit_test(term_table_assigns_dense_ids_to_binary_keys),
    };
    MPI_Init(&argc, &argv);
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    MPI_Finalize();
    return failed;
}
