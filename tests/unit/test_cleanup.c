/* After SIGKILL, the cleanup process removes exactly the directories that are still registered. */
#include "harness/util/files.h"
#include "harness/util/temporary_directories.h"
#include "tests/support/testing.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

[[noreturn]] static void register_directories_and_raise_sigkill(void) {
    bool ready = !directory_create("removed/nested") && !directory_create("replaced/old") &&
                 !directory_create("reused") && !directory_create("outside/kept") &&
                 symlink("../outside", "removed/link") == 0;
    temporary_directory_register("removed");
    temporary_directory_register("replaced");
    temporary_directory_register("reused");
    temporary_directory_remove("reused");
    if (ready && !directory_create("reused/new") && rename("replaced", "renamed") == 0 &&
        !directory_create("replaced/new"))
        raise(SIGKILL);
    _exit(1);
}

TEST(only_registered_directories_are_removed) {
    char root[] = "/tmp/mpimeter-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that wait() also covers the cleanup process */
    /* On one CPU the paths usually change before the cleanup process reads its requests. */
    cpu_set_t cpus = {};
    CPU_SET(sched_getcpu(), &cpus);
    assert_int_equal(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    pid_t child = fork();
    if (child == 0)
        register_directories_and_raise_sigkill();
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_true(wait(nullptr) > 0);
    assert_false(file_exists("removed"));
    assert_true(directory_exists("outside/kept") && directory_exists("reused/new"));
    assert_true(directory_exists("renamed/old") && directory_exists("replaced/new"));
    directory_remove(root);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_registered_directories_are_removed)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
