/* cmocka, with the headers that it needs first. */
#ifndef FASTCLOCK_TESTS_TESTING_H
#define FASTCLOCK_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/ns.h"
#include "random.h"

/* cmocka's own range is unsigned. */
#define assert_between(value, least, most) \
    check_between((int64_t)(value), (int64_t)(least), (int64_t)(most), #value, __FILE__, __LINE__)

static inline void check_between(int64_t value, int64_t least, int64_t most, const char *text,
                                 const char *file, int line)
{
    if (value < least || value > most) {
        print_error("%s is %lld, not from %lld to %lld\n", text, (long long)value, (long long)least,
                    (long long)most);
        _fail(file, line);
    }
}

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

static inline void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part)) {
        print_error("\"%s\" lacks \"%s\"\n", text, part);
        _fail(file, line);
    }
}

/* Call it before skip(), which takes no reason. scripts/totals.sh fails a skip that has none. */
static inline void say_why_skipped(const char *reason)
{
    printf("# skipping: %s\n", reason);
    fflush(stdout);
}

/* A test takes no state, and is registered by being defined. */
#define TEST(name)                                                 \
    static void name(void);                                        \
    static void run_##name(void **state)                           \
    {                                                              \
        (void)state;                                               \
        name();                                                    \
    }                                                              \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        register_test(#name, run_##name);                          \
    }                                                              \
    static void name(void)

void register_test(const char *name, CMUnitTestFunction test);

/* Runs after the current test, however that ends. */
void after_test(void (*clean_up)(void));

#endif
