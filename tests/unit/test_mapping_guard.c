/* A truncated mapping ends in a message, and every other SIGBUS stays the program's own. */
#include "harness/csv/csv.h"
#include "harness/util/files.h"
#include "harness/util/mapping_guard.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FILE_BYTES = 1 << 18, OWN_HANDLER_STATUS = 42 };

typedef struct {
    int descriptor;
    const volatile char *data;
    MappingGuard *guard;
} Mapping;

static Mapping map_new_file(const char *guarded_path) {
    Mapping mapping = {.descriptor = memfd_create("mapping", MFD_CLOEXEC)};
    assert_int_equal(ftruncate(mapping.descriptor, FILE_BYTES), 0);
    void *data = mmap(nullptr, FILE_BYTES, PROT_READ, MAP_PRIVATE, mapping.descriptor, 0);
    if (data == MAP_FAILED)
        abort();
    mapping.data = data;
    if (guarded_path)
        mapping.guard = mapping_guard_create(guarded_path, mapping.descriptor, data, FILE_BYTES);
    return mapping;
}

static void read_after_truncation(Mapping mapping) {
    _exit(ftruncate(mapping.descriptor, 0) == 0 ? mapping.data[FILE_BYTES - 1] : 1);
}

static void exit_from_own_handler(int) {
    _exit(OWN_HANDLER_STATUS);
}

/* Returns the child's wait status, and its standard error in `output`. */
static int run_in_child(void (*body)(void), char output[static 256]) {
    int log = memfd_create("log", MFD_CLOEXEC), status = 0;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){});
        signal(SIGBUS, SIG_DFL);
        dup2(log, STDERR_FILENO);
        body();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    memset(output, 0, 256);
    assert_true(pread(log, output, 255, 0) >= 0);
    close(log);
    return status;
}

static void fault_in_guarded_file(void) {
    signal(SIGBUS, exit_from_own_handler);
    Mapping first = map_new_file("first.csv");
    mapping_guard_destroy(map_new_file("closed.csv").guard);
    map_new_file("last.csv");
    read_after_truncation(first);
}

static void fault_in_other_file(void) {
    map_new_file("guarded.csv");
    read_after_truncation(map_new_file(nullptr));
}

static void fault_in_other_file_with_handler(void) {
    signal(SIGBUS, exit_from_own_handler);
    fault_in_other_file();
}

TEST(truncation_exits_with_the_file_name) {
    char output[256];
    assert_int_equal(run_in_child(fault_in_guarded_file, output), W_EXITCODE(STATUS_BAD_INPUT, 0));
    assert_true(text_starts_with(output, "mpimeter: first.csv was truncated"));
}

TEST(other_faults_keep_their_disposition) {
    char output[256];
    int status = run_in_child(fault_in_other_file, output);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
    assert_int_equal(run_in_child(fault_in_other_file_with_handler, output),
                     W_EXITCODE(OWN_HANDLER_STATUS, 0));
    assert_string_equal(output, "");
}

TEST(last_guard_restores_the_handler) {
    sighandler_t original = signal(SIGBUS, exit_from_own_handler);
    Mapping first = map_new_file("a"), second = map_new_file("b");
    mapping_guard_destroy(first.guard);
    mapping_guard_destroy(second.guard);
    assert_true(signal(SIGBUS, original) == exit_from_own_handler);
}

/* Opens a CSV file, removes `removed_bytes` from its end, and reads every row. */
static Status read_truncated_csv(size_t removed_bytes) {
    int descriptor = memfd_create("table", MFD_CLOEXEC);
    dprintf(descriptor, "x,y\n");
    for (int row = 0; row < FILE_BYTES / 8; row++)
        dprintf(descriptor, "1,23456\n");
    char *path = text_format("/proc/self/fd/%d", descriptor);
    CsvFile file;
    assert_ok(csv_open_file(path, nullptr, &file));
    assert_int_equal(ftruncate(descriptor, (off_t)(file.size - removed_bytes)), 0);
    CsvReader reader = csv_reader_create(&file);
    while (csv_read_row(&reader)) {
    }
    Status status = csv_reader_finish(&reader);
    csv_close_file(&file);
    close(descriptor);
    free(path);
    return status;
}

static void read_halved_csv(void) {
    _exit(read_truncated_csv(FILE_BYTES / 2) ? 1 : 0);
}

TEST(csv_reader_reports_truncation) {
    assert_ok(read_truncated_csv(0));
    assert_int_equal(read_truncated_csv(2), STATUS_BAD_INPUT); /* inside the last page, so without a signal */
    assert_non_null(strstr(error_get_message(), "was truncated"));
    char output[256];
    assert_int_equal(run_in_child(read_halved_csv, output), W_EXITCODE(STATUS_BAD_INPUT, 0));
    assert_non_null(strstr(output, "was truncated"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(truncation_exits_with_the_file_name),
        cmocka_unit_test(other_faults_keep_their_disposition),
        cmocka_unit_test(last_guard_restores_the_handler),
        cmocka_unit_test(csv_reader_reports_truncation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
