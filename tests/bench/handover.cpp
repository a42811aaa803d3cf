// How far a read can be before a time that another thread has just handed over.
#include <atomic>
#include <thread>

#include "bench.hpp"

namespace
{

constexpr int64_t handovers = 20000000;

template <typename Send, typename Receive>
void measure(const std::string &name, Send send, Receive receive)
{
    std::atomic<int64_t> handed{0};
    std::atomic<bool> is_done{false};
    std::thread sender([&] {
        while (!is_done.load(std::memory_order_relaxed))
            handed.store(send(), std::memory_order_release);
    });
    series early_ns;

    for (int64_t i = 0; i < handovers; i++) {
        const int64_t sent_ns = handed.load(std::memory_order_acquire);
        if (const int64_t ns = receive(); ns < sent_ns)
            early_ns.push_back(static_cast<double>(sent_ns - ns));
    }
    is_done = true;
    sender.join();
    show(name + ": early in a million", static_cast<double>(early_ns.size()) * 1e6 / handovers, "");
    if (!early_ns.empty()) {
        show("  median", median(early_ns), "ns");
        show("  worst", quantile(early_ns, 1), "ns");
    }
}

} // namespace

void bench_handover()
{
    const auto plain = [] { return fastclock_realtime_ns(); };

    require_fast();
    heading("A time handed from one thread to another, which then reads the clock");
    measure("a plain sender, a plain receiver", plain, plain);
    measure("a plain sender, an ordered receiver", plain,
            [] { return fastclock_realtime_ordered_ns(); });
}
