/* A real daemon on a private segment, for tests, the benchmark and the demonstration. */
#ifndef FASTCLOCK_TESTS_DAEMON_H
#define FASTCLOCK_TESTS_DAEMON_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "fastclock/layout.h"

#ifdef __cplusplus
extern "C" {
#endif

struct test_daemon {
    char directory[64];
    char segment_path[80];
    const char *standing_flag; /* given at every start */
    pid_t pid;                 /* 0 while none runs */
};

/* Makes the directory, and points FASTCLOCK_SEGMENT into it. */
void daemon_prepare(struct test_daemon *daemon);
/* `flag` may be null. The daemon dies with its parent. */
void daemon_spawn(struct test_daemon *daemon, const char *flag);
/* The same, and waits until it has published the present. False if it never does. */
bool daemon_start(struct test_daemon *daemon, const char *flag);
bool daemon_await_live(const struct test_daemon *daemon);
/* Returns its wait status. */
int daemon_end(struct test_daemon *daemon, int signal_number);
/* Kills it, and removes the directory. */
void daemon_clean(struct test_daemon *daemon);

/* A copy of the segment's first page; zeros if there is none. */
struct fastclock_segment daemon_segment(const struct test_daemon *daemon);

/* The number after `key` in /proc/PID/`file`. An empty key gives the file's first. */
int64_t process_figure(pid_t pid, const char *file, const char *key);

/* The CPU time of all its threads. */
int64_t process_cpu_ns(pid_t pid);

int64_t kernel_ns(int clock_id);
void sleep_ms(int64_t ms);

#ifdef __cplusplus
}
#endif

#endif
