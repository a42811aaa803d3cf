#include "cmocka.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdlib.h>

enum outcome {
    PASSED,
    FAILED,
    SKIPPED
};

static jmp_buf end_of_test;
static const char *filter = "*";

// NOLINTBEGIN(bugprone-reserved-identifier): cmocka's names
void _fail(const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed\n", file, line);
    if (getenv("CMOCKA_TEST_ABORT"))
        abort();
    longjmp(end_of_test, FAILED);
}

void skip(void)
{
    longjmp(end_of_test, SKIPPED);
}

void cmocka_set_test_filter(const char *pattern)
{
    filter = pattern;
}

static enum outcome run_test(const struct CMUnitTest *test)
{
    switch (setjmp(end_of_test)) {
    case FAILED:
        return FAILED;
    case SKIPPED:
        return SKIPPED;
    default:
        test->test_func(NULL);
        return PASSED;
    }
}

int _cmocka_run_group_tests(const char *name, const struct CMUnitTest *tests, size_t count,
                            void *setup, void *teardown)
{
    int failures = 0;

    (void)name, (void)setup, (void)teardown;
    for (const struct CMUnitTest *test = tests; test < tests + count; test++) {
        if (fnmatch(filter, test->name, 0) != 0)
            continue;
        const enum outcome outcome = run_test(test);
        test->teardown_func(NULL);
        printf("%s - %s%s\n", outcome == FAILED ? "not ok" : "ok", test->name,
               outcome == SKIPPED ? " # SKIP" : "");
        fflush(stdout);
        failures += outcome == FAILED;
    }
    return failures;
}
// NOLINTEND(bugprone-reserved-identifier)
