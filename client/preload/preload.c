/* libfastclock-preload.so: libc's clock calls, served from the segment. It holds a private copy of
 * the client library, whose way to the kernel's clock is defined here.
 *
 * A script may start a musl program with a glibc build of this in its environment, so it refers
 * only to symbols that both C libraries have, and that glibc has had since 2.17. */
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "client/core/attach.h"
#include "client/gettime.h"
#include "client/loading.h"
#include "client/next_gettime.h"
#include "client/process.h"
#include "common/preload.h"
#include "counting.h"

/* Before glibc 2.34 these are in libdl, which an image may lack. A program that has not loaded
 * libdl has no other library that replaces libc's functions either. */
FROM_ANY_LIBC(dlsym);
FROM_ANY_LIBC(dlerror);

/* Under names of our own, because libc declares that some arguments are never null, and the
 * compiler would drop the checks that hand those calls on. */
FASTCLOCK_EXPORT int our_clock_gettime(clockid_t clock_id,
                                       struct timespec *time) __asm__("clock_gettime");
FASTCLOCK_EXPORT int our_gettimeofday(struct timeval *time, void *zone) __asm__("gettimeofday");
FASTCLOCK_EXPORT int our_timespec_get(struct timespec *time, int base) __asm__("timespec_get");

static int ask_kernel(clockid_t clock_id, struct timespec *time)
{
    return (int)syscall(SYS_clock_gettime, clock_id, time);
}

/* These stand in for libc's functions until dlsym has found them, if it does. It cannot be called
 * at once, since it may call back into an allocator that is starting up. The vDSO sets no errno. */
static int early_clock_gettime(clockid_t clock_id, struct timespec *time)
{
    return time && FASTCLOCK_LOAD(fastclock_system_vdso_gettime)(clock_id, time) == 0
               ? 0
               : ask_kernel(clock_id, time);
}

static int early_gettimeofday(struct timeval *time, void *zone)
{
    struct timespec now;

    if (zone || !time || early_clock_gettime(CLOCK_REALTIME, &now) != 0)
        return (int)syscall(SYS_gettimeofday, time, zone);
    *time = (struct timeval){now.tv_sec, now.tv_nsec / NS_PER_US};
    return 0;
}

static int early_timespec_get(struct timespec *time, int base)
{
    return base == TIME_UTC && early_clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

int (*fastclock_system_gettime)(clockid_t, struct timespec *) = early_clock_gettime;
int (*fastclock_system_vdso_gettime)(clockid_t, struct timespec *) = ask_kernel;

static struct {
    int (*gettimeofday)(struct timeval *, void *);
    int (*timespec_get)(struct timespec *, int);
} next = {early_gettimeofday, early_timespec_get};

enum way {
    BY_LIBC,
    BY_PLAIN_READ,
    BY_ORDERED_READ
};

/* How each clock is served, which is by libc until the constructor has run. These lie beside the
 * gate, which spares a server that has just woken a cache and TLB miss. */
static uint64_t *const ways = fastclock_process_window.reserved;

/* Through a hidden name, which cannot resolve to another library's clock_gettime. */
static int own_clock_gettime(clockid_t clock_id, struct timespec *time)
    __attribute__((alias("clock_gettime")));

/* Looks the function up at each call, because our constructor may not have run when a linked
 * program asks for this one. */
static int next_clock_gettime(clockid_t clock_id, struct timespec *time)
{
    return FASTCLOCK_LOAD(fastclock_system_gettime)(clock_id, time);
}

fastclock_gettime_function *fastclock_preload_beneath(fastclock_gettime_function *function)
{
    return function == own_clock_gettime ? next_clock_gettime : function;
}

/* AddressSanitizer ends a program that loads any library before it, lest that replace malloc. This
 * one does not. A program's own default options take the place of these. */
FASTCLOCK_EXPORT const char *default_asan_options(void) __asm__("__asan_default_options");

const char *default_asan_options(void)
{
    return "verify_asan_link_order=0";
}

static void after_fork(void)
{
    count_afresh_after_fork();
    fastclock_process_after_fork();
}

/* glibc's pthread_atfork is a static wrapper round this function, which musl lacks. */
typedef int register_function(void (*)(void), void (*)(void), void (*)(void), void *library);
extern register_function register_with_glibc __asm__("__register_atfork")
    __attribute__((weak, visibility("default")));

static void watch_forks(void)
{
    register_function *function = register_with_glibc;

    /* musl's ignores the last argument. */
    if (!function && dlsym)
        memcpy(&function, &(void *){dlsym(RTLD_DEFAULT, "pthread_atfork")}, sizeof function);
    if (function)
        function(NULL, NULL, after_fork, NULL);
}

static void find_next(const char *name, void *function)
{
    void *symbol = dlsym ? dlsym(RTLD_NEXT, name) : NULL;

    if (symbol)
        FASTCLOCK_STORE(*(void **)function, symbol);
}

/* With no segment now there will never be one, so every call is left to libc. */
static void choose_ways(void)
{
    const enum reads reads = reads_in_force();

    if (state_of(load_gate(own)) == DETACHED || !reads_are_served(reads, segment_of(own)))
        return;
    /* The program may have had libc's time already, which ours must not go back from. */
    FASTCLOCK_STORE(own->has_returned_time, true);
    fastclock_reader_reason(own); /* joins, so that the program's first call is fast */
    for (enum fastclock_clock clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        FASTCLOCK_STORE(ways[clock],
                        reads_are_ordered(reads, clock) ? BY_ORDERED_READ : BY_PLAIN_READ);
}

/* This is the library's only look for the segment. Later, the program may have a filter that kills
 * it for an open. */
__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;

    fastclock_use_vdso();
    find_next("clock_gettime", &fastclock_system_gettime);
    find_next("gettimeofday", &next.gettimeofday);
    find_next("timespec_get", &next.timespec_get);
    watch_forks();
    start_counting();
    if (dlerror)
        dlerror(); /* a failed look-up of ours is not the program's to find */
    fastclock_try_attach(own);
    choose_ways();
    errno = saved_errno;
}

static inline __attribute__((always_inline)) int serve(enum fastclock_clock clock,
                                                       struct timespec *time)
{
    const int result = FASTCLOCK_LOAD(ways[clock]) == BY_ORDERED_READ
                           ? serve_gettime(clock, true, time)
                           : serve_gettime(clock, false, time);

    count_call(clock);
    return result;
}

/* The constructor sets the last clock's way last, and either all clocks are served or none is. */
static inline bool is_serving(void)
{
    return FASTCLOCK_LOAD(ways[FASTCLOCK_CLOCKS - 1]) != BY_LIBC;
}

static inline int leave_to_libc(clockid_t clock_id, struct timespec *time)
{
    enum fastclock_clock clock;

    count_call(clock_for_id(clock_id, &clock)    ? clock
               : clock_id == CLOCK_MONOTONIC_RAW ? RAW_CLOCK
                                                 : OTHER_CLOCKS);
    (void)clock;
    return next_clock_gettime(clock_id, time);
}

int our_clock_gettime(clockid_t clock_id, struct timespec *time)
{
    enum fastclock_clock clock;

    if (!is_serving() || FASTCLOCK_UNLIKELY(!time))
        return leave_to_libc(clock_id, time);
    /* The two usual clocks get code of their own, with the clock folded in. */
    if (FASTCLOCK_LIKELY(clock_id == CLOCK_REALTIME))
        return serve(FASTCLOCK_REALTIME, time);
    if (FASTCLOCK_LIKELY(clock_id == CLOCK_MONOTONIC))
        return serve(FASTCLOCK_MONOTONIC, time);
    return clock_for_id(clock_id, &clock) ? serve(clock, time) : leave_to_libc(clock_id, time);
}

int our_gettimeofday(struct timeval *time, void *zone)
{
    struct timespec now;

    if (!is_serving() || FASTCLOCK_UNLIKELY(!time)) {
        count_call(FASTCLOCK_REALTIME);
        return FASTCLOCK_LOAD(next.gettimeofday)(time, zone);
    }
    /* libc fills the zone; the time is ours either way, so that it never goes back. */
    if (FASTCLOCK_UNLIKELY(zone) && FASTCLOCK_LOAD(next.gettimeofday)(time, zone) != 0)
        return -1;
    if (serve(FASTCLOCK_REALTIME, &now) != 0)
        return -1;
    time->tv_sec = now.tv_sec;
    time->tv_usec = (suseconds_t)((uint32_t)now.tv_nsec / NS_PER_US);
    return 0;
}

int our_timespec_get(struct timespec *time, int base)
{
    if (!is_serving() || FASTCLOCK_UNLIKELY(!time || base != TIME_UTC)) {
        count_call(FASTCLOCK_REALTIME);
        return FASTCLOCK_LOAD(next.timespec_get)(time, base);
    }
    return serve(FASTCLOCK_REALTIME, time) == 0 ? base : 0;
}
