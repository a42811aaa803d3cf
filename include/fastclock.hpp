// fastclock for std::chrono. Needs C++11. See fastclock(3).
#ifndef FASTCLOCK_HPP
#define FASTCLOCK_HPP

#include <chrono>
#include <ctime>
#include <type_traits>
#include <utility>

#include "fastclock.h"

namespace fastclock
{
namespace detail
{

// The time points are the standard clock's own, so that the two mix without a cast.
template <typename Standard> struct clock_types {
    using duration = std::chrono::nanoseconds;
    using rep = duration::rep;
    using period = duration::period;
    using time_point = std::chrono::time_point<Standard, duration>;
    static constexpr bool is_steady = Standard::is_steady;
};

#if __cplusplus < 201703L
template <typename Standard> constexpr bool clock_types<Standard>::is_steady;
#endif

struct wall_clock_types : clock_types<std::chrono::system_clock> {
    static std::time_t to_time_t(const time_point &time) noexcept
    {
        return std::chrono::duration_cast<std::chrono::seconds>(time.time_since_epoch()).count();
    }

    static time_point from_time_t(std::time_t time) noexcept
    {
        return time_point(std::chrono::seconds(time));
    }
};

} // namespace detail

// A plain read. Unlike std::chrono::system_clock's, it can be a microsecond earlier than a time
// that another thread has just handed over.
struct system_clock : detail::wall_clock_types {
    static time_point now() noexcept
    {
        return time_point(duration(fastclock_realtime_ns()));
    }
};

// The same clock by an ordered read, to compare across threads and processes.
struct ordered_system_clock : detail::wall_clock_types {
    static time_point now() noexcept
    {
        return time_point(duration(fastclock_realtime_ordered_ns()));
    }
};

// Ordered, because the standard asks a steady clock to hold across threads.
struct steady_clock : detail::clock_types<std::chrono::steady_clock> {
    static time_point now() noexcept
    {
        return time_point(duration(fastclock_monotonic_ordered_ns()));
    }
};

enum class sync_state {
    unknown = FASTCLOCK_SYNC_UNKNOWN,
    synchronized = FASTCLOCK_SYNC_SYNCHRONIZED,
    free_running = FASTCLOCK_SYNC_FREE_RUNNING
};

// UTC lies between these. When the state is unknown they are 1970 and time_point's max().
struct interval {
    system_clock::time_point earliest;
    system_clock::time_point latest;
    sync_state state;
};

inline interval true_time() noexcept
{
    fastclock_interval ns;
    const auto state = static_cast<sync_state>(fastclock_true_time(&ns));

    return {system_clock::time_point(std::chrono::nanoseconds(ns.earliest_ns)),
            system_clock::time_point(std::chrono::nanoseconds(ns.latest_ns)), state};
}

// A commit wait: true once UTC is certainly later than `time`, or false at the timeout.
inline bool wait_until_past(system_clock::time_point time,
                            std::chrono::nanoseconds timeout) noexcept
{
    return fastclock_wait_until_past(time.time_since_epoch().count(), timeout.count());
}

// Starts when it is made.
class span
{
public:
    span() noexcept : span_()
    {
        fastclock_span_start(&span_);
    }

    system_clock::time_point start() const noexcept
    {
        return system_clock::time_point(std::chrono::nanoseconds(span_.start_realtime_ns));
    }

    // The same instant on the monotonic clock, which perf and ftrace can use too.
    steady_clock::time_point steady_start() const noexcept
    {
        return steady_clock::time_point(std::chrono::nanoseconds(span_.start_monotonic_ns));
    }

    std::chrono::nanoseconds elapsed() const noexcept
    {
        return std::chrono::nanoseconds(fastclock_span_elapsed_ns(&span_));
    }

    // Returns the time elapsed, and starts again at that same instant.
    std::chrono::nanoseconds lap() noexcept
    {
        return std::chrono::nanoseconds(fastclock_span_lap(&span_));
    }

private:
    fastclock_span span_;
};

// Calls report(start, elapsed) once, when its scope ends. The report must not throw.
template <typename Report> class scoped_span
{
public:
    explicit scoped_span(Report report) : report_(std::move(report))
    {
    }

    scoped_span(scoped_span &&other) noexcept(std::is_nothrow_move_constructible<Report>::value)
        : report_(std::move(other.report_)), span_(other.span_), armed_(other.armed_)
    {
        other.armed_ = false;
    }

    scoped_span(const scoped_span &) = delete;
    scoped_span &operator=(const scoped_span &) = delete;
    scoped_span &operator=(scoped_span &&) = delete;

    ~scoped_span()
    {
        if (armed_)
            report_(span_.start(), span_.elapsed());
    }

private:
    Report report_;
    span span_;
    bool armed_ = true;
};

// For C++11 and C++14, which cannot deduce a class's template argument.
template <typename Report> scoped_span<Report> make_scoped_span(Report report)
{
    return scoped_span<Report>(std::move(report));
}

} // namespace fastclock

#endif
