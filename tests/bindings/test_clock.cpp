// Runs test_clock.txt, from its input, on scoped_test_clock.
#include <iostream>
#include <memory>
#include <sstream>
#include <thread>
#include <vector>

#include <fastclock/testing.h>

namespace
{

using std::chrono::nanoseconds;
using wall_time = fastclock::system_clock::time_point;

std::vector<std::unique_ptr<fastclock::scoped_test_clock>> clocks;
int64_t marked_wall_ns, marked_monotonic_ns;

bool wait_until(int64_t ns, nanoseconds timeout)
{
    return fastclock::wait_until_past(wall_time(nanoseconds(ns)), timeout);
}

bool holds(const std::string &word, int64_t a, int64_t b, int64_t c)
{
    const int64_t wall_ns = fastclock_realtime_ns(), monotonic_ns = fastclock_monotonic_ns();
    const fastclock::interval utc = fastclock::true_time();
    const auto is_between = [=](int64_t ns) { return a <= ns && ns <= b; };

    if (word == "wait")
        return wait_until(a, nanoseconds(b)) == (c != 0);
    if (word == "times")
        return wall_ns == a && fastclock_tai_ns() == a && fastclock_realtime_coarse_ns() == a &&
               monotonic_ns == b && fastclock_boottime_ordered_ns() == b;
    if (word == "utc")
        return static_cast<int>(utc.state) == a &&
               (a == 0 || (utc.earliest == wall_time(nanoseconds(b)) &&
                           utc.latest == wall_time(nanoseconds(c))));
    if (word == "elapsed")
        return is_between(wall_ns - marked_wall_ns) &&
               is_between(monotonic_ns - marked_monotonic_ns);
    return word == "real" && std::abs(wall_ns / 1000000000 - time(nullptr)) < 60;
}

bool run(const std::string &word, int64_t a, int64_t b, int64_t c)
{
    if (word == "start") {
        clocks.emplace_back(new fastclock::scoped_test_clock(wall_time(nanoseconds(a))));
    } else if (word == "present") {
        clocks.emplace_back(new fastclock::scoped_test_clock(fastclock::at_present));
    } else if (word == "leave") {
        clocks.erase(clocks.begin() + a);
    } else if (word == "advance") {
        clocks[static_cast<size_t>(a)]->advance(nanoseconds(b));
    } else if (word == "step") {
        clocks[static_cast<size_t>(a)]->step(nanoseconds(b));
    } else if (word == "sync") {
        clocks[static_cast<size_t>(a)]->set_sync(static_cast<fastclock::sync_state>(b),
                                                 nanoseconds(c));
    } else if (word == "mark") {
        marked_wall_ns = fastclock_realtime_ns();
        marked_monotonic_ns = fastclock_monotonic_ns();
    } else if (word == "waiters") {
        std::vector<std::thread> threads(4);
        for (std::thread &thread : threads)
            thread = std::thread(wait_until, a, std::chrono::hours(1));
        for (std::thread &thread : threads)
            thread.join();
    } else {
        return holds(word, a, b, c);
    }
    return true;
}

} // namespace

int main() // NOLINT(bugprone-exception-escape)
{
    int count = 0;

    for (std::string line; std::getline(std::cin, line);) {
        std::string word;
        int64_t a = 0, b = 0, c = 0;
        std::istringstream(line) >> word >> a >> b >> c;
        if (word.empty() || word == "#")
            continue;
        if (!run(word, a, b, c)) {
            std::cerr << "this fails: " << line << '\n';
            return 1;
        }
        count++;
    }
    return count == 0;
}
