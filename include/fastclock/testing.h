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
 * clock sets it to synchronized, with no error. fastclock_wait_until_past does not sleep, but moves
 * the clock to the wait's end or its timeout, whichever is first. */
FASTCLOCK_EXPORT void fastclock_test_clock_set_sync(enum fastclock_sync state, int64_t error_ns);
/* Returns to the real time. */
FASTCLOCK_EXPORT void fastclock_test_clock_stop(void);

#ifdef __cplusplus
}

#include <fastclock.hpp>

namespace fastclock
{

// In place of the times: start at the present, so that an earlier time point keeps its meaning.
struct at_present_t {
};
constexpr at_present_t at_present{};

// The mock clock, for the whole process, for as long as this lives. One that is made meanwhile
// hides it until that one ends. Make and end them on one thread.
class scoped_test_clock
{
public:
    explicit scoped_test_clock(system_clock::time_point wall = {},
                               steady_clock::time_point steady = {}) noexcept
        : outer_(innermost())
    {
        if (outer_) {
            outer_->inner_ = this;
            outer_->hidden_ = save();
        }
        innermost() = this;
        fastclock_test_clock_start(wall.time_since_epoch().count(),
                                   steady.time_since_epoch().count());
    }

    explicit scoped_test_clock(at_present_t /*unused*/) noexcept
        : scoped_test_clock(ordered_system_clock::now(), steady_clock::now())
    {
    }

    scoped_test_clock(const scoped_test_clock &) = delete;
    scoped_test_clock &operator=(const scoped_test_clock &) = delete;

    ~scoped_test_clock()
    {
        if (outer_)
            outer_->inner_ = inner_;
        (inner_ ? inner_->outer_ : innermost()) = outer_;
        if (!inner_ && outer_)
            restore(outer_->hidden_);
        else if (!inner_)
            fastclock_test_clock_stop();
    }

    void advance(std::chrono::nanoseconds by) noexcept
    {
        drive([=] { fastclock_test_clock_advance(by.count()); });
    }

    void set_sync(sync_state state, std::chrono::nanoseconds error) noexcept
    {
        drive([=] {
            fastclock_test_clock_set_sync(static_cast<fastclock_sync>(state), error.count());
        });
    }

    void step(std::chrono::nanoseconds by) noexcept
    {
        drive([=] { fastclock_test_clock_step(by.count()); });
    }

private:
    struct reading {
        int64_t realtime_ns, monotonic_ns, error_ns;
        fastclock_sync sync;
    };

    static scoped_test_clock *&innermost() noexcept
    {
        static scoped_test_clock *clock;
        return clock;
    }

    static reading save() noexcept
    {
        fastclock_interval utc;
        const fastclock_sync sync = fastclock_true_time(&utc);
        const int64_t now_ns = fastclock_realtime_ns();
        // An end stops at the edge of the range, but never the one on the side of 1970.
        const int64_t error_ns = sync == FASTCLOCK_SYNC_UNKNOWN ? 0
                                 : now_ns < 0                   ? utc.latest_ns - now_ns
                                                                : now_ns - utc.earliest_ns;

        return {now_ns, fastclock_monotonic_ns(), error_ns, sync};
    }

    static void restore(const reading &saved) noexcept
    {
        fastclock_test_clock_start(saved.realtime_ns, saved.monotonic_ns);
        fastclock_test_clock_set_sync(saved.sync, saved.error_ns);
    }

    // The library has one clock, so a hidden one borrows it for the change.
    template <typename Change> void drive(Change change) noexcept
    {
        if (!inner_)
            return change();
        const reading shown = save();
        restore(hidden_);
        change();
        hidden_ = save();
        restore(shown);
    }

    scoped_test_clock *outer_, *inner_ = nullptr;
    reading hidden_ = {};
};

} // namespace fastclock
#endif

#endif
