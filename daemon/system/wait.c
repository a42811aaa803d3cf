#include "wait.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "log.h"

#define RING_ENTRIES 4

/* From Linux 6.15, and so missing from older headers. */
#ifndef IORING_FEAT_NO_IOWAIT
#define IORING_FEAT_NO_IOWAIT (1u << 17)
#define IORING_ENTER_NO_IOWAIT (1u << 7)
#endif

/* The timer never expires. It is there to be cancelled by a step, a leap second or a resume. */
static bool arm_step_timer(int descriptor)
{
    const struct itimerspec never = {.it_value.tv_sec =
                                         sizeof(time_t) > 4 ? (time_t)9000000000 : INT32_MAX};

    /* timerfd_create(2): with ECANCELED it is armed all the same. */
    return timerfd_settime(descriptor, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL) ==
               0 ||
           errno == ECANCELED;
}

static void give_up_io_uring(struct waiter *waiter, int error)
{
    if (waiter->uses_io_uring)
        io_uring_queue_exit(&waiter->ring);
    waiter->uses_io_uring = false;
    log_event(EVENT_LIFE, LOG_INFO, "io_uring is refused (%s); waiting with ppoll",
              strerror(error));
}

static sigset_t awaited_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void wait_block_signals(void)
{
    const sigset_t signals = awaited_signals();

    sigprocmask(SIG_BLOCK, &signals, NULL);
}

bool waiter_open(struct waiter *waiter, int wakeup)
{
    const sigset_t signals = awaited_signals();

    *waiter = (struct waiter){.descriptors[SOURCE_WAKEUP] = wakeup};
    waiter->descriptors[SOURCE_SIGNALS] = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    waiter->descriptors[SOURCE_STEPS] = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (waiter->descriptors[SOURCE_SIGNALS] < 0 || waiter->descriptors[SOURCE_STEPS] < 0 ||
        !arm_step_timer(waiter->descriptors[SOURCE_STEPS])) {
        log_error("cannot watch for signals and clock steps: %s", strerror(errno));
        return false;
    }

    const int result = io_uring_queue_init(RING_ENTRIES, &waiter->ring, 0);
    waiter->uses_io_uring = result == 0;
    if (result < 0)
        give_up_io_uring(waiter, -result);
    return true;
}

/* The kernel counts a wait inside io_uring_enter as a wait for I/O whenever a request is pending,
 * and ours always are. That shows as iowait and I/O pressure on an idle host. A newer kernel can be
 * told not to; on an older one we wait on the ring's descriptor instead. */
static int await_completion(struct io_uring *ring, struct timespec timeout)
{
    const struct __kernel_timespec kernel_timeout = {timeout.tv_sec, timeout.tv_nsec};
    const struct io_uring_getevents_arg argument = {.ts = (uintptr_t)&kernel_timeout};
    const long result =
        ring->features & IORING_FEAT_NO_IOWAIT
            ? syscall(SYS_io_uring_enter, ring->ring_fd, 0, 1,
                      IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | IORING_ENTER_NO_IOWAIT,
                      &argument, sizeof argument)
            : ppoll(&(struct pollfd){.fd = ring->ring_fd, .events = POLLIN}, 1, &timeout, NULL);

    return result < 0 ? -errno : 0;
}

static void wait_on_io_uring(struct waiter *waiter, struct timespec timeout, bool ready[SOURCES])
{
    struct io_uring_cqe *completion;

    for (unsigned source = 0; source < SOURCES; source++) {
        if (waiter->watched[source])
            continue;
        struct io_uring_sqe *request = io_uring_get_sqe(&waiter->ring);
        io_uring_prep_poll_add(request, waiter->descriptors[source], POLLIN);
        request->user_data = source;
        waiter->watched[source] = true;
    }

    int result = io_uring_sq_ready(&waiter->ring) > 0 ? io_uring_submit(&waiter->ring) : 0;
    if (result >= 0)
        result = await_completion(&waiter->ring, timeout);
    while (io_uring_peek_cqe(&waiter->ring, &completion) == 0) {
        ready[completion->user_data] = true;
        waiter->watched[completion->user_data] = false;
        result = completion->res < 0 ? completion->res : result;
        io_uring_cqe_seen(&waiter->ring, completion);
    }
    if (result < 0 && result != -ETIME && result != -EINTR)
        give_up_io_uring(waiter, -result);
}

static void wait_with_ppoll(const struct waiter *waiter, struct timespec timeout,
                            bool ready[SOURCES])
{
    struct pollfd watched[SOURCES];

    for (int source = 0; source < SOURCES; source++)
        watched[source] = (struct pollfd){.fd = waiter->descriptors[source], .events = POLLIN};
    if (ppoll(watched, SOURCES, &timeout, NULL) > 0)
        for (int source = 0; source < SOURCES; source++)
            ready[source] = watched[source].revents != 0;
}

unsigned waiter_wait(struct waiter *waiter, int64_t timeout_ns)
{
    const struct timespec timeout = ns_timespec(later_of(timeout_ns, 0));
    bool ready[SOURCES] = {false};
    struct signalfd_siginfo signal_info;
    unsigned wakes = 0;

    if (waiter->uses_io_uring)
        wait_on_io_uring(waiter, timeout, ready);
    else
        wait_with_ppoll(waiter, timeout, ready);

    if (ready[SOURCE_WAKEUP])
        wakeup_clear(waiter->descriptors[SOURCE_WAKEUP]);
    /* Armed again before the caller reads the offsets, so that no step falls between. */
    if (ready[SOURCE_STEPS] && arm_step_timer(waiter->descriptors[SOURCE_STEPS]))
        wakes |= WAKE_STEP;
    while (ready[SOURCE_SIGNALS] &&
           read(waiter->descriptors[SOURCE_SIGNALS], &signal_info, sizeof signal_info) > 0)
        wakes |= signal_info.ssi_signo == SIGHUP ? WAKE_RELOAD : WAKE_STOP;
    return wakes;
}
