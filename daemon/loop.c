#include "loop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "cleanup.h"
#include "service.h"

#define RING_ENTRIES 4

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

static void give_up_io_uring(struct loop *loop, int error)
{
    if (loop->uses_io_uring)
        io_uring_queue_exit(&loop->ring);
    loop->uses_io_uring = false;
    log_event(EVENT_LIFE, LOG_INFO, "io_uring is refused (%s); waiting with ppoll",
              strerror(error));
}

bool loop_open(struct loop *loop)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN); /* a closed log is no reason to stop the clock */

    *loop = (struct loop){0};
    loop->descriptors[SOURCE_SIGNALS] = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    loop->descriptors[SOURCE_STEPS] = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (loop->descriptors[SOURCE_SIGNALS] < 0 || loop->descriptors[SOURCE_STEPS] < 0 ||
        !arm_step_timer(loop->descriptors[SOURCE_STEPS])) {
        log_error("cannot watch for signals and clock steps: %s", strerror(errno));
        return false;
    }

    const int result = io_uring_queue_init(RING_ENTRIES, &loop->ring, 0);
    loop->uses_io_uring = result == 0;
    if (result < 0)
        give_up_io_uring(loop, -result);
    else if (!(loop->ring.features & IORING_FEAT_EXT_ARG)) /* a timeout on the wait: Linux 5.11 */
        give_up_io_uring(loop, EOPNOTSUPP);
    return true;
}

void loop_close(struct loop *loop)
{
    if (loop->uses_io_uring)
        io_uring_queue_exit(&loop->ring);
    for (int source = 0; source < SOURCES; source++)
        close_descriptor(&loop->descriptors[source]);
}

static void wait_on_io_uring(struct loop *loop, struct timespec timeout, bool ready[SOURCES])
{
    struct __kernel_timespec kernel_timeout = {timeout.tv_sec, timeout.tv_nsec};
    struct io_uring_cqe *completion;

    for (unsigned source = 0; source < SOURCES; source++) {
        if (loop->watched[source])
            continue;
        struct io_uring_sqe *request = io_uring_get_sqe(&loop->ring);
        io_uring_prep_poll_add(request, loop->descriptors[source], POLLIN);
        request->user_data = source;
        loop->watched[source] = true;
    }

    int result = io_uring_sq_ready(&loop->ring) > 0 ? io_uring_submit(&loop->ring) : 0;
    if (result >= 0)
        result = io_uring_wait_cqe_timeout(&loop->ring, &completion, &kernel_timeout);
    while (io_uring_peek_cqe(&loop->ring, &completion) == 0) {
        ready[completion->user_data] = true;
        loop->watched[completion->user_data] = false;
        result = completion->res < 0 ? completion->res : result;
        io_uring_cqe_seen(&loop->ring, completion);
    }
    if (result < 0 && result != -ETIME && result != -EINTR)
        give_up_io_uring(loop, -result);
}

static void wait_with_ppoll(const struct loop *loop, struct timespec timeout, bool ready[SOURCES])
{
    struct pollfd watched[SOURCES];

    for (int source = 0; source < SOURCES; source++)
        watched[source] = (struct pollfd){.fd = loop->descriptors[source], .events = POLLIN};
    if (ppoll(watched, SOURCES, &timeout, NULL) > 0)
        for (int source = 0; source < SOURCES; source++)
            ready[source] = watched[source].revents != 0;
}

unsigned loop_wait(struct loop *loop, int64_t timeout_ns)
{
    const struct timespec timeout = ns_timespec(later_of(timeout_ns, 0));
    bool ready[SOURCES] = {false};
    struct signalfd_siginfo signal_info;
    unsigned wakes = 0;

    if (loop->uses_io_uring)
        wait_on_io_uring(loop, timeout, ready);
    else
        wait_with_ppoll(loop, timeout, ready);

    /* Armed again before the caller reads the offsets, so that no step falls between. */
    if (ready[SOURCE_STEPS] && arm_step_timer(loop->descriptors[SOURCE_STEPS]))
        wakes |= WAKE_STEP;
    while (ready[SOURCE_SIGNALS] &&
           read(loop->descriptors[SOURCE_SIGNALS], &signal_info, sizeof signal_info) > 0)
        wakes |= signal_info.ssi_signo == SIGHUP ? WAKE_RELOAD : WAKE_STOP;
    return wakes;
}
