/* The thread has a table of descriptors of its own. So it takes no number that the program expects,
 * and the program can close or reuse any number. It makes bare system calls, since a sanitizer
 * would take its descriptors for the program's. */
#include "thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/segment_check.h"
#include "daemon/core/commit.h"
#include "host/counter.h"

/* The daemon's default epoch, and a minute of those, which can be half as long. */
#define EPOCH_NS (16 * NS_PER_MS)
#define HISTORY_CAPACITY 8192
/* By then the daemon's history reaches as far back as ours has to. */
#define HANDOVER_AFTER_NS (60 * NS_PER_S)
#define CLOCKSOURCE_INTERVAL_NS (230 * NS_PER_MS)
#define SEARCH_INTERVAL_NS NS_PER_S
/* Nothing can wake the thread to end it, so it never sleeps for long. */
#define LONGEST_WAIT_NS (50 * NS_PER_MS)

/* The kernel's ABI, which glibc's headers have only from 2.34. */
#define CLOSE_RANGE_CALL 436
#define CLOSE_RANGE_UNSHARING 2
#define MOST_DESCRIPTORS (1 << 20)

uint64_t host_counter(void)
{
    return fastclock_counter_ordered();
}

int64_t host_clock_ns(clockid_t clock_id)
{
    struct timespec time = {0, 0};

    fastclock_embedding()->gettime(clock_id, &time);
    return timespec_ns(time);
}

static long open_clocksource(void)
{
    return syscall(SYS_openat, AT_FDCWD, CLOCKSOURCE_FOLDER "current_clocksource",
                   O_RDONLY | O_CLOEXEC, 0);
}

/* Only while the kernel itself runs on the counter does it vouch that the cores agree. Just after
 * boot it calls the TSC tsc-early, and is still calibrating it. */
static enum fastclock_verdict judge_clocksource(long descriptor)
{
    char name[CLOCKSOURCE_NAME_BYTES] = "";

    syscall(SYS_pread64, descriptor, name, sizeof name - 1, 0L);
    return strcmp(name, COUNTER_NAME "\n") == 0 ? FASTCLOCK_VERDICT_CLOCKSOURCE
           : strcmp(name, "tsc-early\n") == 0   ? FASTCLOCK_VERDICT_PENDING
                                                : FASTCLOCK_VERDICT_UNSTABLE;
}

enum fastclock_reason fastclock_embedded_obstacle(void)
{
    const long descriptor = open_clocksource();

    if (descriptor < 0)
        return errno == EMFILE || errno == ENFILE ? FASTCLOCK_REASON_NO_RESOURCES
                                                  : FASTCLOCK_REASON_COUNTER_UNFIT;

    const enum fastclock_verdict verdict = judge_clocksource(descriptor);
    syscall(SYS_close, descriptor);
    if (verdict == FASTCLOCK_VERDICT_UNSTABLE || counter_is_slow())
        return FASTCLOCK_REASON_COUNTER_UNFIT;
    /* Neither call does anything here, but shows whether the thread may make it. */
    return syscall(CLOSE_RANGE_CALL, ~0U, ~0U, 0) == 0 || syscall(SYS_unshare, 0) == 0
               ? FASTCLOCK_REASON_FAST
               : FASTCLOCK_REASON_NO_RESOURCES;
}

static void set_verdict(struct calibrator *calibrator, enum fastclock_verdict verdict)
{
    static const struct fitness pending = {FASTCLOCK_VERDICT_PENDING,
                                           .reason = "embedded; it is starting"},
                                fit = {FASTCLOCK_VERDICT_CLOCKSOURCE, true,
                                       .reason = "embedded; " COUNTER_NAME
                                                 " is the kernel's own clocksource"},
                                unfit = {FASTCLOCK_VERDICT_UNSTABLE,
                                         .reason =
                                             "embedded; the kernel does not run on " COUNTER_NAME};

    calibrator_configure(calibrator,
                         verdict == fit.verdict     ? &fit
                         : verdict == unfit.verdict ? &unfit
                                                    : &pending,
                         EPOCH_NS);
    calibrator->awaits_verdict = false;
}

bool fastclock_embedded_prepare(struct embedded_clock *clock, void (*end)(void))
{
    const size_t bytes = segment_bytes(HISTORY_CAPACITY);
    struct fastclock_segment *segment =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (segment == MAP_FAILED)
        return false;
    *clock = (struct embedded_clock){0};
    segment->magic = FASTCLOCK_MAGIC;
    segment->major = FASTCLOCK_LAYOUT_MAJOR;
    segment->minor = FASTCLOCK_LAYOUT_MINOR;
    segment->timeline.history_capacity = HISTORY_CAPACITY;
    segment->report.pid = getpid();
    /* Only this process's family reads it, so any mark will do in place of the boot's. */
    memset(segment->boot_id, 'e', sizeof segment->boot_id);
    calibrator_start(&clock->calibrator, segment, HISTORY_CAPACITY);
    set_verdict(&clock->calibrator, FASTCLOCK_VERDICT_PENDING);
    calibrator_run(&clock->calibrator, &(struct calibrator_events){0});
    if (!fastclock_embedding()->attach(segment, bytes, end)) {
        munmap(segment, bytes);
        return false;
    }
    /* A forked child has no writer, and needs only the client's mapping. */
    madvise(segment, bytes, MADV_DONTFORK);
    return true;
}

void fastclock_embedded_finish(struct embedded_clock *clock)
{
    FASTCLOCK_STORE(clock->calibrator.segment->report.pid, 0);
    munmap(clock->calibrator.segment, segment_bytes(HISTORY_CAPACITY));
    fastclock_embedding()->detach();
    FASTCLOCK_STORE(clock->has_ended, true);
}

/* Before Linux 5.9 the new table starts as a copy, which would keep the program's files open. */
static bool take_own_descriptors(void)
{
    struct rlimit limit = {0, MOST_DESCRIPTORS};

    if (syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_UNSHARING) == 0)
        return true;
    if (syscall(SYS_unshare, CLONE_FILES) != 0)
        return false;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t descriptor = 0; descriptor < limit.rlim_max && descriptor < MOST_DESCRIPTORS;
         descriptor++)
        syscall(SYS_close, descriptor);
    return true;
}

/* The timer never expires. It is there to be cancelled by a step, a leap second or a resume, and is
 * then armed all the same. */
static bool arm_step_timer(long descriptor)
{
    const struct itimerspec never = {.it_value.tv_sec = (time_t)(INT64_MAX / NS_PER_S / 2)};

    return syscall(SYS_timerfd_settime, descriptor, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
                   &never, NULL) == 0 ||
           errno == ECANCELED;
}

/* False if the timer can no longer be used. */
static bool wait_for_step(long timer, int64_t due_ns)
{
    const int64_t wait_ns = later_of(due_ns - host_clock_ns(CLOCK_MONOTONIC), 0);
    struct timespec timeout = {0, (long)earlier_of(wait_ns, LONGEST_WAIT_NS)};
    struct pollfd step = {(int)timer, POLLIN, 0};
    const long ready = syscall(SYS_ppoll, &step, 1L, &timeout, NULL, 0L);

    return ready > 0 ? arm_step_timer(timer) : ready == 0 || errno == EINTR;
}

/* A daemon that does not use the counter is obeyed at once. */
static bool can_daemon_take_over(int64_t now_ns, int64_t *absent_at_ns)
{
    const enum fastclock_reason found = fastclock_embedding()->find_daemon();

    if (found != FASTCLOCK_REASON_CALIBRATING)
        *absent_at_ns = now_ns;
    return found == FASTCLOCK_REASON_COUNTER_OFF || found == FASTCLOCK_REASON_COUNTER_UNFIT ||
           now_ns - *absent_at_ns > HANDOVER_AFTER_NS + SEARCH_INTERVAL_NS;
}

static void keep_time(struct embedded_clock *clock)
{
    const long clocksource = open_clocksource();
    const long timer = syscall(SYS_timerfd_create, CLOCK_REALTIME, 0);
    int64_t absent_at_ns = host_clock_ns(CLOCK_MONOTONIC), searched_at_ns = absent_at_ns;
    int64_t judged_at_ns = absent_at_ns - CLOCKSOURCE_INTERVAL_NS;
    struct calibrator *calibrator = &clock->calibrator;

    for (bool can_wait = arm_step_timer(timer);
         can_wait && !FASTCLOCK_LOAD(clock->is_asked_to_end);) {
        const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

        if (calibrator->awaits_verdict || now_ns - judged_at_ns >= CLOCKSOURCE_INTERVAL_NS) {
            set_verdict(calibrator, judge_clocksource(clocksource));
            judged_at_ns = now_ns;
        }

        const int64_t due_ns = calibrator_run(calibrator, &(struct calibrator_events){0});
        if (now_ns - searched_at_ns >= SEARCH_INTERVAL_NS) {
            searched_at_ns = now_ns;
            if (can_daemon_take_over(now_ns, &absent_at_ns))
                return;
        }
        can_wait = wait_for_step(timer, due_ns);
    }
}

void *fastclock_embedded_run(void *clock)
{
    prctl(PR_SET_NAME, "fastclock");
    commit_prepare();
    if (take_own_descriptors())
        keep_time(clock);
    fastclock_embedded_finish(clock);
    return NULL;
}
