/* A clock that tests drive. While it is on, every fine, coarse and span read in the process, and
 * every snapshot once it is refreshed, gives the test's time, with a daemon or without.
 *
 * Time stands still between calls. Boottime equals monotonic, and TAI realtime. The raw counter,
 * its conversion and libc's own clocks are not affected. See fastclock(3). */
#ifndef FASTCLOCK_TESTING_H
#define FASTCLOCK_TESTING_H

#include <fastclock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Turns it on at these times; or sets them, if it is on already. */
FASTCLOCK_EXPORT void fastclock_test_clock_start(int64_t realtime_ns, int64_t monotonic_ns);
/* Lets time pass, on every clock. A negative time is ignored: monotonic never goes back. */
FASTCLOCK_EXPORT void fastclock_test_clock_advance(int64_t ns);
/* Sets the wall clock forward or back, as an operator would. Monotonic and spans do not move. */
FASTCLOCK_EXPORT void fastclock_test_clock_step(int64_t ns);
/* Makes fastclock_true_time give this state, and realtime give or take `error_ns`. Starting the
 * clock sets it to synchronized, with no error. fastclock_wait_until_past advances it instead of
 * sleeping. */
FASTCLOCK_EXPORT void fastclock_test_clock_set_sync(enum fastclock_sync state, int64_t error_ns);
/* Returns to the real time. */
FASTCLOCK_EXPORT void fastclock_test_clock_stop(void);

#ifdef __cplusplus
}

#include <fastclock.hpp>

namespace fastclock
{

// The test's clock, for as long as this lives. There is one in a process, so they do not nest.
class scoped_test_clock
{
public:
    explicit scoped_test_clock(system_clock::time_point wall = {},
                               steady_clock::time_point steady = {}) noexcept
    {
        fastclock_test_clock_start(wall.time_since_epoch().count(),
                                   steady.time_since_epoch().count());
    }

    scoped_test_clock(const scoped_test_clock &) = delete;
    scoped_test_clock &operator=(const scoped_test_clock &) = delete;

    ~scoped_test_clock()
    {
        fastclock_test_clock_stop();
    }

    void advance(std::chrono::nanoseconds by) noexcept
    {
        fastclock_test_clock_advance(by.count());
    }

    void set_sync(sync_state state, std::chrono::nanoseconds error) noexcept
    {
        fastclock_test_clock_set_sync(static_cast<fastclock_sync>(state), error.count());
    }

    void step(std::chrono::nanoseconds by) noexcept
    {
        fastclock_test_clock_step(by.count());
    }
};

} // namespace fastclock
#endif

#endif
