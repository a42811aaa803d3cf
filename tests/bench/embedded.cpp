// What the embedded clock costs its program.
#include <unistd.h>

#include <filesystem>
#include <thread>

#include <fastclock/embedded.h>

#include "bench.hpp"

namespace
{

constexpr int idle_rounds = 21;
constexpr int64_t idle_ms = 3000;

int64_t thread_cpu_ns(pid_t thread)
{
    return process_figure(thread, ("task/" + std::to_string(thread) + "/schedstat").c_str(), "");
}

pid_t other_thread()
{
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task"))
        if (const pid_t thread = std::stoi(task.path().filename()); thread != getpid())
            return thread;
    give_up("the embedded clock has no thread");
}

// Beside a thread that only sleeps for an epoch at a time. The rounds fill the history too.
void show_cpu_time(pid_t ours)
{
    const fastclock_slot slot = fastclock_process_window.page.segment.ring[0];
    const auto epoch_us = fastclock_scale(slot.sequence - slot.cycle_last, slot.mult) / 1000;
    series percent, ratios;

    for (int round = 0; round < idle_rounds; round++) {
        const int64_t ours_before_ns = thread_cpu_ns(ours);
        int64_t its_ns = 0;

        std::thread([&] {
            const int64_t before_ns = gettime_ns(CLOCK_THREAD_CPUTIME_ID);
            const int64_t end_ns = gettime_ns(CLOCK_MONOTONIC) + idle_ms * 1000000;
            while (gettime_ns(CLOCK_MONOTONIC) < end_ns)
                usleep(static_cast<useconds_t>(epoch_us));
            its_ns = gettime_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
        }).join();

        const auto ours_ns = static_cast<double>(thread_cpu_ns(ours) - ours_before_ns);
        percent.push_back(ours_ns / (idle_ms * 1e4));
        ratios.push_back(ours_ns / static_cast<double>(its_ns));
    }
    show("share of a core", median(percent), "%");
    show("its CPU time / that of a thread that only wakes each epoch", median(ratios), "x", 1.5);
}

} // namespace

void bench_embedded()
{
    // Pages of libraries' code are left out, since every process shares them.
    const auto resident_kib = [] {
        return process_figure(getpid(), "status", "RssAnon:") +
               process_figure(getpid(), "status", "RssShmem:");
    };

    setenv("FASTCLOCK_SEGMENT", "/nonexistent/clock", 1);
    heading("The embedded clock");
    keep(gettime_ns(CLOCK_MONOTONIC));

    const int64_t before_kib = resident_kib(), start_ns = gettime_ns(CLOCK_MONOTONIC);
    const fastclock_reason reason = fastclock_embed();
    const int64_t returned_ns = gettime_ns(CLOCK_MONOTONIC);
    if (reason != FASTCLOCK_REASON_FAST)
        give_up(fastclock_reason_text(reason));
    while (!fastclock_is_fast() && gettime_ns(CLOCK_MONOTONIC) - start_ns < 1000000000)
        usleep(200);
    show("until reads are fast", static_cast<double>(gettime_ns(CLOCK_MONOTONIC) - start_ns) / 1e6,
         "ms", 20);
    show("the call", static_cast<double>(returned_ns - start_ns) / 1e6, "ms", 1);
    show_cpu_time(other_thread());
    show("resident memory after a minute", static_cast<double>(resident_kib() - before_kib), "KiB",
         1024);
    bench_reads();
    bench_distance();
}
