/* The few calls of cmocka that the client's tests use, for the musl build: Debian has cmocka for
 * glibc only. Like cmocka, it prints TAP. */
#ifndef FASTCLOCK_TESTS_MUSL_CMOCKA_H
#define FASTCLOCK_TESTS_MUSL_CMOCKA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void (*CMUnitTestFunction)(void **state);

struct CMUnitTest {
    const char *name;
    CMUnitTestFunction test_func;
    int (*teardown_func)(void **state);
};

// NOLINTBEGIN(bugprone-reserved-identifier): cmocka's names
_Noreturn void _fail(const char *file, int line);
int _cmocka_run_group_tests(const char *name, const struct CMUnitTest *tests, size_t count,
                            void *setup, void *teardown);
// NOLINTEND(bugprone-reserved-identifier)
_Noreturn void skip(void);
void cmocka_set_test_filter(const char *pattern);

#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define assert_true(condition) ((condition) ? (void)0 : _fail(__FILE__, __LINE__))
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_ptr_not_equal(a, b) assert_true((a) != (b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

#endif
