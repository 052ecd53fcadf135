#include "tests/support/testing.h"

#include "harness/credentials/credentials.h"
#include "harness/credentials/user_key.h"
#include "harness/util/scope.h"

#include <string.h>

/* Words are separated by '|'. */
static char *redact_command(const char *command) {
    Strings words = strings_split(command, "|"), redacted = credentials_redact_words(&words, nullptr);
    char *joined = strings_join(&redacted, "|");
    strings_free(&redacted);
    strings_free(&words);
    return joined;
}

static void assert_redacted(const char *command, const char *expected) {
    char *once = redact_command(command), *twice = redact_command(once);
    assert_string_equal(once, expected);
    assert_string_equal(twice, expected);
    free(twice);
    free(once);
}

TEST(credentials_are_redacted_in_each_spelling) {
    /* The text before and after the credential. */
    static const char *const CONTEXTS[][2] = {
        {"--token=", ""},
        {"--token|", "|in.dat"},
        {"-password|", ""},
        {"--api-key|", ""},
        {"--apiKey=", ""},
        {"--pass|", ""},
        {"-Ddb.password=", ""},
        {"--client_secret|", ""},
        {"env|PGPASSWORD=", "|psql"},
        {"AWS_SECRET_ACCESS_KEY=", ""},
        {"SECRET_KEY_BASE=", ""},
        {"--mca|x_password|", ""},
        {"OMPI_MCA_mca_base_env_list=A=1;HF_TOKEN=", ";B=2"},
        {"--db=postgres://ann:", "@db:5432/x"},
        {"redis://:", "@db"},
        {"ann:", "@tcp(db)/x"},
        {"https://host/p?n=5&access_token=", "&m=6"},
        {"Server=db;Pwd=", ";Uid=ann"},
        {"-H|Authorization: Bearer ", ""},
        {"-H|X-Api-Key: ", ""},
        {"curl|-u|ann:", ""},
        {"mysql|-p", "|db"},
        {"sshpass|-p|", "|ssh"},
        {"{\"n\": 5, \"password\": \"", "\", \"m\": 6}"},
        {"sh|-c|./p --password \\\n  ", " --n 5"},
        {"python|-c|os.environ['HF_TOKEN']='", "'"},
        {"python|-c|os.environ[\"HF_TOKEN\"] = \"", "\"; main()"},
        {"env|SSHPASS=", "|sshpass|-e"},
        {"--api-keys=", ""},
        {"sqlplus|scott/", "@orcl"},
        {"jdbc:oracle:thin:scott/", "@db:1521"},
        {"https://hooks.slack.com/services/", ""},
        {"<db><password>", "</password></db>"},
        {"--set|password|", ""},
        {"sh|-c|aws configure set aws_secret_access_key ", ""},
        {"sh|-c|TOKEN=", " ./p --n 5"},
        {"sh|-c|./p --password '", "' --n 5"},
        {"bash|-lc|./p --token ", " && true"},
        {"sh|-c|curl -H \"Authorization: Basic ", "\" url"},
    };
    for (size_t i = 0; i < COUNT_OF(CONTEXTS); i++) {
        char *command = text_format("%smade-up%s", CONTEXTS[i][0], CONTEXTS[i][1]),
             *expected = text_format("%s" REDACTED_MARKER "%s", CONTEXTS[i][0], CONTEXTS[i][1]);
        assert_redacted(command, expected);
        free(expected);
        free(command);
    }
}

TEST(unusual_values_are_redacted_whole) {
    static const char *const CASES[][2] = {
        {"--password|a b;c&d=e|x", "--password|[redacted]|x"},
        {"--password=\"a b;c", "--password=[redacted]"},
        {"--password|1", "--password|[redacted]"},
        {"--password|-made-up", "--password|[redacted]"},
        {"ftp://ann:p@ss@host/x", "ftp://ann:[redacted]@host/x"},
        {"ftp://ann:p/ss#@host/x", "ftp://ann:[redacted]@host/x"},
        {"ftp://ann@lab.org:made-up@host", "ftp://ann@lab.org:[redacted]@host"},
        {"https://0a1b2c3d4e5f@host/x", "https://[redacted]@host/x"},
        {"scott/0a1b2c3d4e5f@orcl", "scott/[redacted]@orcl"},
        {"sh|-c|./p --password='it'\\''s made' x", "sh|-c|./p --password='[redacted]' x"},
        {"sh|-c|./p --password 'it'\"'\"'s' x", "sh|-c|./p --password '[redacted]' x"},
        {"--key|0a1b2c3d4e5f", "--key|[redacted]"},
        {"p|hf_madeUpMadeUpMadeUpMadeUp", "p|[redacted]"},
        {"-----BEGIN PRIVATE KEY-----\nAA\n-----END", "-----BEGIN PRIVATE KEY-----[redacted]-----END"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_redacted(CASES[i][0], CASES[i][1]);
}

TEST(non_credential_arguments_are_not_redacted) {
    static const char *const COMMANDS[] = {
        "--tokens|sklearn",
        "--max-tokens|100",
        "--max-token=4096",
        "--tokenizer=bpe|--eos-token|</s>|--token-dropout|0.1",
        "UCX_IB_PKEY=0x8001|OMPI_MCA_btl=self,vader|TOKENIZERS_PARALLELISM=false",
        "--key|customer_id|--sort-key=2|--keys|1000000",
        "--pass|2|--passes|3|--two-pass|in.dat|--bypass=cache",
        "--password-file|/etc/p|--token-file=t.txt|--credentials|./c.json",
        "--no-password|in.dat|--password|--verbose",
        "meta-llama/Llama-2-7b@main|actions/checkout@v4|--shared-keys|1000000|--dataset|secret|in.dat",
        "<name>solver</name>|usage: p <password> FILE",
        "--author|ann|--auth|munge",
        "-p|4|-u|1000:1000|--host|secret:2,ann@b:2",
        "http://host:8080/a@b|ssh://git@host/x|docker://ubuntu:22.04@sha256:ab",
        "sk-learn-benchmark-results|hf_Llama-2-7b-chat-weights",
        "sh|-c|./p --token $HF_TOKEN",
        "OMPI_MCA_mca_base_env_list=HF_TOKEN;A=1",
    };
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        assert_redacted(COMMANDS[i], COMMANDS[i]);
}

TEST(piped_password_is_redacted) {
    static const char *const CASES[][2] = {
        {"echo made-up | docker login --password-stdin", "echo [redacted] | docker login --password-stdin"},
        {"echo -n 'a|b;c' | p --password-stdin", "echo -n '[redacted]' | p --password-stdin"},
        {"echo \"$SECRET\" | p --password-stdin", "echo \"$SECRET\" | p --password-stdin"},
        {"echo start | tee log; p --password-stdin", "echo start | tee log; p --password-stdin"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_FREE char *once = credentials_redact_output(CASES[i][0], &(Strings){}),
                       *twice = credentials_redact_output(once, &(Strings){});
        assert_string_equal(once, CASES[i][1]);
        assert_string_equal(twice, CASES[i][1]);
    }
}

TEST(known_values_and_fragments_are_redacted_from_output) {
    Strings known = {};
    STRINGS_ADD(&known, "abc", "made-up-value-of-some-length");
    char *redacted =
        credentials_redact_output("of-some-length: abc is bad, abcd is not; token=other", &known);
    assert_string_equal(redacted, "[redacted]: [redacted] is bad, abcd is not; token=[redacted]");
    free(redacted);
    strings_free(&known);
}

TEST(ciphertext_decrypts_only_while_it_is_intact) {
    static const char PLAINTEXT[] = "--token\0made-up";
    AUTO_FREE Bytes first = user_key_encrypt_bytes(PLAINTEXT, sizeof PLAINTEXT),
                    second = user_key_encrypt_bytes(PLAINTEXT, sizeof PLAINTEXT),
                    decrypted = user_key_decrypt_bytes(first.items, first.count);
    assert_int_equal(decrypted.count, sizeof PLAINTEXT);
    assert_memory_equal(decrypted.items, PLAINTEXT, sizeof PLAINTEXT);
    assert_memory_not_equal(first.items, second.items, first.count);
    assert_null(memmem(first.items, first.count, "made-up", strlen("made-up")));
    for (size_t i = 0; i < first.count; i++) {
        AUTO_FREE Bytes truncated = user_key_decrypt_bytes(first.items, i);
        first.items[i] ^= 1;
        AUTO_FREE Bytes altered = user_key_decrypt_bytes(first.items, first.count);
        first.items[i] ^= 1;
        assert_int_equal(truncated.count + altered.count, 0);
    }
}

/* Stored digests are compared across releases and machines. The value is from Python's hashlib.blake2b. */
TEST(digest_matches_the_reference_value) {
    assert_int_equal(user_key_compute_digest("made-up", strlen("made-up")), 0x1514d61f3a10b2b8);
}

int main(void) {
    setenv("MPIMETER_SECRET_KEY", "test key", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_are_redacted_in_each_spelling),
        cmocka_unit_test(unusual_values_are_redacted_whole),
        cmocka_unit_test(non_credential_arguments_are_not_redacted),
        cmocka_unit_test(piped_password_is_redacted),
        cmocka_unit_test(known_values_and_fragments_are_redacted_from_output),
        cmocka_unit_test(ciphertext_decrypts_only_while_it_is_intact),
        cmocka_unit_test(digest_matches_the_reference_value),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
