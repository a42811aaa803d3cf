/* commit_before, on the real kernel. */
#include <errno.h>
#include <signal.h>
#include <sys/time.h>

#include "daemon/core/commit.h"
#include "host/host.h"
#include "testing.h"

#define STALLS 3000

static uint64_t word;
static volatile uint64_t deadline;
static volatile bool stalled_before_store;
static volatile int stalls;

TEST(a_commit_lands_before_its_deadline_and_not_after)
{
    word = 0;
    assert_false(commit_before(&word, 7, host_counter()));
    assert_int_equal(word, 0);
    assert_true(commit_before(&word, 7, UINT64_MAX));
    assert_int_equal(word, 7);
}

static void stall_past_deadline(int number)
{
    (void)number;
    if (FASTCLOCK_LOAD(word) != 0)
        return;
    while (host_counter() < deadline)
        continue;
    stalled_before_store = true;
    stalls++;
}

TEST(a_thread_stalled_between_check_and_store_does_not_store)
{
    const struct itimerval often = {{0, 200}, {0, 200}};
    int late = 0;

    if (!commit_prepare()) {
        /* As under emulation. Any other error is ours. */
        assert_int_equal(errno, ENOSYS);
        say_why_skipped("this kernel or emulator has no rseq");
        skip();
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stall_past_deadline}, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    while (stalls < STALLS) {
        deadline = host_counter() + 10000;
        stalled_before_store = false;
        __atomic_store_n(&word, 0, __ATOMIC_SEQ_CST);
        late += commit_before(&word, 1, deadline) && stalled_before_store;
        __atomic_store_n(&word, 1, __ATOMIC_SEQ_CST);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_int_equal(late, 0);
}
