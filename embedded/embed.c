/* The public calls, and the thread's life within the program's. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/loading.h"
#include "client/process.h"
#include "thread.h"

/* Exported, and yet a call from the same library never goes to another's copy. A binding that
 * carries its own copy hides them instead. */
#ifndef FASTCLOCK_EMBEDDED_EXPORT
#define FASTCLOCK_EMBEDDED_EXPORT __attribute__((visibility("protected")))
#endif

/* A JVM loads one binary under any libc. */
#ifdef FASTCLOCK_ANY_LIBC
FROM_ANY_LIBC(pthread_create);
FROM_ANY_LIBC(pthread_join);
FROM_ANY_LIBC(pthread_key_create);
FROM_ANY_LIBC(pthread_key_delete);
FROM_ANY_LIBC(pthread_setspecific);
FROM_ANY_LIBC(pthread_sigmask);
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct embedded_clock own_clock;
static pthread_t thread;
static bool is_joinable, has_main_thread_key, has_main_thread_ended;
static pthread_key_t main_thread_key;

/* Call it with the lock. It takes until the thread's next wake-up. */
static void join_thread(void)
{
    int cancellation;

    if (!is_joinable)
        return;
    FASTCLOCK_STORE(own_clock.is_asked_to_end, true);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancellation, NULL);
    is_joinable = false;
}

static void end_thread(void)
{
    pthread_mutex_lock(&lock);
    join_thread();
    pthread_mutex_unlock(&lock);
}

/* The thread starts with every signal blocked, so that it never takes one of the program's. */
static bool create_thread(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    is_joinable = pthread_create(&thread, NULL, fastclock_embedded_run, &own_clock) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_joinable;
}

static enum fastclock_reason start_thread(void)
{
    const enum fastclock_reason obstacle = fastclock_embedded_obstacle();

    if (obstacle != FASTCLOCK_REASON_FAST)
        return obstacle;
    join_thread();
    if (has_main_thread_ended || !fastclock_embedded_prepare(&own_clock, end_thread))
        return fastclock_embedding()->has_thread() ? FASTCLOCK_REASON_FAST
                                                   : FASTCLOCK_REASON_NO_RESOURCES;
    if (create_thread())
        return FASTCLOCK_REASON_FAST;
    fastclock_embedded_finish(&own_clock);
    return FASTCLOCK_REASON_NO_RESOURCES;
}

static enum fastclock_reason embed(void)
{
    if (fastclock_embedding()->has_thread())
        return FASTCLOCK_REASON_FAST;

    const enum fastclock_reason found = fastclock_embedding()->find_daemon();
    switch (found) {
    case FASTCLOCK_REASON_CALIBRATING:
        fastclock_attach(0);
        return FASTCLOCK_REASON_FAST;
    case FASTCLOCK_REASON_COUNTER_OFF:
    case FASTCLOCK_REASON_COUNTER_UNFIT:
        fastclock_attach(0);
        return found;
    case FASTCLOCK_REASON_NO_RETRY:
        return fastclock_is_fast() ? FASTCLOCK_REASON_FAST : found;
    case FASTCLOCK_REASON_DISABLED:
    case FASTCLOCK_REASON_NO_RESOURCES:
    case FASTCLOCK_REASON_PROGRAM_CLOCK:
    case FASTCLOCK_REASON_UNSUPPORTED:
        return found;
    default:
        return start_thread();
    }
}

FASTCLOCK_EMBEDDED_EXPORT enum fastclock_reason fastclock_embed(void)
{
    const int saved_errno = errno;

    pthread_mutex_lock(&lock);
    const enum fastclock_reason reason = embed();
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return reason;
}

FASTCLOCK_EMBEDDED_EXPORT bool fastclock_is_embedded(void)
{
    return fastclock_embedding()->is_embedded();
}

static void forget_thread_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_joinable = has_main_thread_ended = false;
}

/* A program whose main thread calls pthread_exit ends with its last thread, which must not be ours.
 */
static void end_with_main_thread(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    has_main_thread_ended = true;
    join_thread();
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void load(void)
{
#ifdef FASTCLOCK_ANY_LIBC
    fastclock_at_fork(NULL, NULL, forget_thread_after_fork);
#else
    pthread_atfork(NULL, NULL, forget_thread_after_fork);
#endif
    has_main_thread_key = syscall(SYS_gettid) == getpid() &&
                          pthread_key_create(&main_thread_key, end_with_main_thread) == 0;
    if (has_main_thread_key)
        pthread_setspecific(main_thread_key, &main_thread_key);
}

/* A plugin's code is about to go. At exit the thread is left to run, so as not to delay that. */
__attribute__((destructor)) static void unload(void)
{
    if (is_in_plugin() || FASTCLOCK_LOAD(own_clock.has_ended))
        end_thread();
    if (has_main_thread_key)
        pthread_key_delete(main_thread_key);
}
