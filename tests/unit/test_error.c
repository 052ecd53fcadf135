/* Thread-local error messages, and their transfer to the thread that reports them. */
#include "harness/util/error.h"
#include "tests/support/testing.h"

#include <pthread.h>

static pthread_barrier_t both_failed;

/* Fails with the status that `slot` holds, and saves the error only after the other thread has failed too. */
static void *fail_concurrently(void *slot) {
    SavedError *error = slot;
    Status status = FAILURE(error->status, "failed with %d", error->status);
    pthread_barrier_wait(&both_failed);
    *error = error_save(status);
    return nullptr;
}

TEST(concurrent_failures_keep_their_own_messages) {
    SavedError errors[] = {{}, {.status = STATUS_BAD_INPUT}, {.status = STATUS_FAILED}};
    pthread_t threads[2];
    error_set("main thread");
    pthread_barrier_init(&both_failed, nullptr, 2);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, fail_concurrently, &errors[i + 1]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], nullptr);
    pthread_barrier_destroy(&both_failed);

    assert_string_equal(error_get_message(), "main thread");
    assert_string_equal(errors[2].message, "failed with 4");
    assert_int_equal(error_restore_first(errors, 3), STATUS_BAD_INPUT);
    assert_string_equal(error_get_message(), "failed with 2");
    assert_null(errors[2].message);
}

TEST(restoring_successes_keeps_the_message) {
    error_set("earlier");
    SavedError error = error_save(STATUS_OK);
    assert_null(error.message);
    assert_int_equal(error_restore_first(&error, 1), STATUS_OK);
    assert_string_equal(error_get_message(), "earlier");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(concurrent_failures_keep_their_own_messages),
                                       cmocka_unit_test(restoring_successes_keeps_the_message)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
