/* A process keeps the segment that it first finds, so each of these tests runs in a new one. */
#ifndef FASTCLOCK_TESTS_PROCESS_H
#define FASTCLOCK_TESTS_PROCESS_H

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

void run_with_host(void (*body)(void));
void in_child(void (*body)(void));
/* For a machine that forbids what the test needs. */
void skip_process(void);

/* Waits, since a busy machine can make the daemon miss an epoch at any moment. */
void await_reason(enum fastclock_reason reason);
void start_and_attach(const char *flag);

/* Each of our clocks lies between two reads of the kernel's, give or take the stated bound. */
void expect_kernels_time(void);

#endif
