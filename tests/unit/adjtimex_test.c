/* What is made of adjtimex's answer. The kernel's own is never called. */
#include <sys/timex.h>

#include "host/host.h"
#include "testing.h"

static int status;

int fake_adjtimex(struct timex *state) __asm__("adjtimex");

int fake_adjtimex(struct timex *state)
{
    assert_true(state->modes == 0 || state->modes == ADJ_OFFSET_SS_READ);
    *state = (struct timex){.status = status, .offset = state->modes ? 0 : 7, .tick = 10000};
    return TIME_OK;
}

static struct time_daemon_state state_with(int flags)
{
    struct time_daemon_state state;

    status = flags;
    host_time_daemon(&state);
    return state;
}

TEST(a_leap_second_is_announced_whether_it_is_inserted_or_deleted)
{
    assert_false(state_with(STA_PLL).is_leap_announced);
    assert_true(state_with(STA_INS).is_leap_announced);
    assert_true(state_with(STA_DEL).is_leap_announced);
}

TEST(the_kernel_sets_the_rtc_only_while_it_is_synchronised)
{
    assert_true(state_with(0).sets_rtc);
    assert_false(state_with(STA_UNSYNC).sets_rtc);
}

TEST(the_offset_is_in_microseconds_unless_the_status_says_nanoseconds)
{
    assert_int_equal(state_with(0).offset_ns, 7000);
    assert_int_equal(state_with(STA_NANO).offset_ns, 7);
}
