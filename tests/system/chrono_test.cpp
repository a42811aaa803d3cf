// <fastclock.hpp>, as C++11. The script that runs it supplies the daemon, or none.
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

#include <fastclock.hpp>
#include <fastclock/format.hpp>
#include <fastclock/testing.h>

#define EXPECT(condition) \
    ((condition) ||       \
     (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::exit(1), false))

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

static_assert(fastclock::steady_clock::is_steady && !fastclock::system_clock::is_steady, "");
static_assert(noexcept(fastclock::system_clock::now()), "");
#if __cplusplus >= 202002L && defined(__GLIBCXX__)
static_assert(std::chrono::is_clock_v<fastclock::system_clock>);
static_assert(std::chrono::is_clock_v<fastclock::ordered_system_clock>);
static_assert(std::chrono::is_clock_v<fastclock::steady_clock>);
#endif

template <typename Ours, typename Standard> static void mixes_with_standard()
{
    const typename Standard::time_point before = Standard::now();
    const typename Standard::time_point ours = Ours::now();

    EXPECT(ours >= before - microseconds(20) && ours <= Standard::now() + microseconds(20));
    EXPECT(*&Ours::is_steady == Standard::is_steady);
}

static void serves_as_a_deadline()
{
    std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    std::condition_variable never;
    const auto deadline = fastclock::steady_clock::now() + milliseconds(5);

    EXPECT(!never.wait_until(lock, deadline, [] { return false; }));
    EXPECT(fastclock::steady_clock::now() >= deadline);
}

static void scoped_span_reports_once()
{
    const auto before = std::chrono::system_clock::now();
    int reports = 0;
    {
        auto first = fastclock::make_scoped_span(
            [&](fastclock::system_clock::time_point start, nanoseconds elapsed) {
                EXPECT(start >= before - microseconds(20) && elapsed >= milliseconds(5));
                EXPECT(start + elapsed <= std::chrono::system_clock::now() + microseconds(20));
                reports++;
            });
        auto moved = std::move(first);
        std::this_thread::sleep_for(milliseconds(5));
        EXPECT(reports == 0);
    }
    EXPECT(reports == 1);
}

static void test_clock_holds_for_its_scope()
{
    {
        fastclock::scoped_test_clock clock(fastclock::system_clock::from_time_t(1000));
        const fastclock::span span;
        clock.advance(milliseconds(5));
        clock.set_sync(fastclock::sync_state::free_running, milliseconds(1));
        const fastclock::interval now = fastclock::true_time();
        EXPECT(now.state == fastclock::sync_state::free_running &&
               now.latest - now.earliest == milliseconds(2));
        EXPECT(!fastclock::wait_until_past(now.latest, nanoseconds(0)));
        clock.step(std::chrono::seconds(-10));
        EXPECT(span.elapsed() == milliseconds(5));
        EXPECT(fastclock::system_clock::now().time_since_epoch() == milliseconds(990005));
    }
    mixes_with_standard<fastclock::system_clock, std::chrono::system_clock>();
}

static void formats_in_any_zone()
{
    const fastclock::system_clock::time_point time(nanoseconds(-1));
    const auto text_of = [time](fastclock::rfc3339_formatter formatter) {
        const fastclock::time_text text = formatter(time);
        return std::string(text.begin(), text.end()) + text.c_str();
    };
    using fastclock::precision;
    using fastclock::rfc3339_formatter;

    EXPECT(rfc3339_formatter()(time).size() == 30);
    EXPECT(text_of(rfc3339_formatter(precision::seconds, std::chrono::hours(-5))) ==
           "1969-12-31T18:59:59-05:001969-12-31T18:59:59-05:00");
    setenv("TZ", "IST-5:30", 1);
    tzset();
    EXPECT(text_of({precision::milliseconds, fastclock::local_zone})
               .find("1970-01-01T05:29:59.999+05:30") == 0);
    for (const long minutes : {1440L, static_cast<long>(INT32_MIN), 1L << 32}) {
        try {
            text_of(rfc3339_formatter(precision::seconds, std::chrono::minutes(minutes)));
            EXPECT(minutes == 0);
        } catch (const std::invalid_argument &fault) {
            EXPECT(std::string(fault.what()).find("24 hours") != std::string::npos);
        }
    }
}

int main() // NOLINT(bugprone-exception-escape)
{
    mixes_with_standard<fastclock::system_clock, std::chrono::system_clock>();
    mixes_with_standard<fastclock::ordered_system_clock, std::chrono::system_clock>();
    mixes_with_standard<fastclock::steady_clock, std::chrono::steady_clock>();
    EXPECT(fastclock::system_clock::to_time_t(fastclock::system_clock::from_time_t(1234)) == 1234);
    test_clock_holds_for_its_scope();
    formats_in_any_zone();
    serves_as_a_deadline();
    scoped_span_reports_once();
}
