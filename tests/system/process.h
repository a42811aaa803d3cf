/* A process keeps the segment that it first finds, so each of these tests runs in a new one. */
#ifndef FASTCLOCK_TESTS_PROCESS_H
#define FASTCLOCK_TESTS_PROCESS_H

#include <fastclock/embedded.h>
#include <signal.h>
#include <unistd.h>

#include "daemon.h"
#include "testing.h"

/* Prepared, but not started. */
extern struct test_daemon host;

#define PROCESS_TEST(name)          \
    static void name##_body(void);  \
    TEST(name)                      \
    {                               \
        run_with_host(name##_body); \
    }                               \
    static void name##_body(void)

#define TEST_WITH_AND_WITHOUT_DAEMON(name) \
    static void name(void);                \
    PROCESS_TEST(name##_with_no_daemon)    \
    {                                      \
        name();                            \
    }                                      \
    PROCESS_TEST(name##_with_a_daemon)     \
    {                                      \
        start_and_attach(NULL);            \
        name();                            \
    }                                      \
    PROCESS_TEST(name##_when_embedded)     \
    {                                      \
        embed_and_wait();                  \
        name();                            \
    }                                      \
    static void name(void)

void run_with_host(void (*body)(void));
void in_child(void (*body)(void));
/* Skips the test on a machine that has none. */
void need_namespaces(void);
/* For this process's children. */
void make_time_namespace(const char *offsets);

/* Waits, since a busy machine can make the daemon miss an epoch at any moment. */
void await_reason(enum fastclock_reason reason);
void start_and_attach(const char *flag);
/* These skip the test if the kernel does not run on the counter. */
void need_counter_clocksource(void);
void embed_and_wait(void);

/* Whether the inline reads are open, without a read that would open them. */
static inline uint32_t open_epoch_cycles(void)
{
    return (uint32_t)FASTCLOCK_LOAD(fastclock_process_window.gate);
}

static inline bool is_ticking(void)
{
    int64_t ns;

    return fastclock_window_read_coarse(&fastclock_process_window, FASTCLOCK_REALTIME, &ns);
}

/* How many mappings of the segment this process has, each of which must be read-only. */
int mappings_of_segment(void);

/* Each of our clocks lies between two reads of the kernel's, give or take the stated bound. */
void expect_kernels_time(void);

#endif
