// The cost of each call, beside its peers.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/timex.h>

#include <filesystem>

#include <absl/time/clock.h>
#include <benchmark/benchmark.h>

#include "bench.hpp"
#include "fastclock/format.h"

// The library's symbol for the call that the header has inline.
extern "C" int64_t exported_realtime_ns() __asm__("fastclock_realtime_ns");

namespace
{

constexpr int64_t reads_a_round = 10000;

#ifdef __x86_64__
inline int64_t bare_rdtscp()
{
    unsigned cpu;
    return static_cast<int64_t>(__builtin_ia32_rdtscp(&cpu));
}
#else
inline int64_t bare_rdtscp()
{
    return bare_ordered_counter();
}
#endif

template <typename Read> void add(const std::string &name, Read read, int64_t times = reads_a_round)
{
    benchmark::RegisterBenchmark(name.c_str(), [read](benchmark::State &state) mutable {
        Read local = read;
        for (auto _ : state)
            keep(local());
    })->Iterations(times);
}

// A counter read takes no input, so only a fence can make it wait for the last call's result.
template <typename Read> void add_chained(const std::string &name, Read read)
{
    add(name, [read] {
        const int64_t value = read();
        keep(value);
        fastclock_arch_order();
        return value;
    });
}

// A chain of multiplications, which the CPU cannot overlap.
__attribute__((noinline)) int64_t task(int steps)
{
    uint64_t value = 3;

    while (steps-- > 0) {
        value *= value;
        asm volatile("" : "+r"(value));
    }
    return static_cast<int64_t>(value);
}

int steps_in_a_microsecond()
{
    constexpr int steps = 100000;
    series ns;

    for (int attempt = 0; attempt < 21; attempt++) {
        const int64_t start_ns = gettime_ns(CLOCK_MONOTONIC);
        keep(task(steps));
        ns.push_back(static_cast<double>(gettime_ns(CLOCK_MONOTONIC) - start_ns));
    }
    return static_cast<int>(1000 * steps / median(ns));
}

template <typename Work> int64_t our_span(Work work)
{
    fastclock_span span;

    fastclock_span_start(&span);
    keep(span.start_realtime_ns);
    work();
    return fastclock_span_elapsed_ns(&span);
}

// The best published method: an ordered counter read at each end, and parameters that the process
// has cached, and must refresh itself. They are in memory, since `keep` tells the compiler that it
// may change.
struct cached_clock {
    uint64_t cycle_last = 1, mult = 1 << 30, shift = 32;
    int64_t base_ns = 1;

    int64_t scale(uint64_t cycles) const
    {
        return static_cast<int64_t>(cycles * mult >> shift);
    }
} cached;

template <typename Work> int64_t published_span(Work work)
{
    const auto start = static_cast<uint64_t>(bare_rdtscp());

    keep(cached.base_ns + cached.scale(start - cached.cycle_last));
    work();
    return cached.scale(static_cast<uint64_t>(bare_rdtscp()) - start);
}

template <typename Work> int64_t kernel_span(Work work)
{
    keep(gettime_ns(CLOCK_REALTIME));
    const int64_t start_ns = gettime_ns(CLOCK_MONOTONIC);
    work();
    return gettime_ns(CLOCK_MONOTONIC) - start_ns;
}

void add_reads()
{
    const auto nothing = [] {};
    const auto work = [steps = steps_in_a_microsecond()] { keep(task(steps)); };
    const auto exported = &exported_realtime_ns;

    add("reads:Abseil", [] { return absl::GetCurrentTimeNanos(); });
    add("reads:plain", [] { return fastclock_realtime_ns(); });
    add("reads:rdtsc", [] { return bare_counter(); });
    add("reads:snapshot", [snapshot = fastclock_snapshot{}]() mutable {
        return fastclock_snapshot_realtime_ns(&snapshot);
    });
    add("reads:plain monotonic", [] { return fastclock_monotonic_plain_ns(); });
    add("reads:exported", [exported] { return exported(); });
    add("reads:rdtscp", [] { return bare_rdtscp(); });
    add("reads:lfence; rdtsc", [] { return bare_ordered_counter(); });
    add("reads:ordered", [] { return fastclock_monotonic_ordered_ns(); });
    add("reads:clock_gettime", [] { return gettime_ns(CLOCK_REALTIME); });
    add(
        "reads:a read that renews the lease",
        [] {
            FASTCLOCK_STORE(fastclock_process_window.lease_ns, 0);
            return fastclock_realtime_ns();
        },
        reads_a_round / 4);
    add("reads:a read, and its text", [formatter = fastclock_formatter{}]() mutable {
        char text[FASTCLOCK_RFC3339_BYTES];
        fastclock_format_rfc3339(&formatter, fastclock_realtime_ns(), text);
        keep(reinterpret_cast<int64_t>(text));
        return 0;
    });
    keep(reinterpret_cast<int64_t>(&cached));
    add("reads:published span", [=] { return published_span(nothing); });
    add("reads:lap", [span = fastclock_span{}]() mutable { return fastclock_span_lap(&span); });
    add("reads:span", [=] { return our_span(nothing); });
    add("reads:three clock_gettime", [=] { return kernel_span(nothing); });
    add_chained("reads:chained rdtsc", [] { return bare_counter(); });
    add_chained("reads:chained plain", [] { return fastclock_realtime_ns(); });
    add_chained("reads:chained Abseil", [] { return absl::GetCurrentTimeNanos(); });
    add_chained("reads:chained clock_gettime", [] { return gettime_ns(CLOCK_REALTIME); });
    add(
        "reads:task in our span", [=] { return our_span(work); }, 200);
    add(
        "reads:task", [=] { return work(), 0; }, 200);
    add(
        "reads:task in clock_gettime's span", [=] { return kernel_span(work); }, 200);
}

} // namespace

void bench_reads()
{
    require_fast();
    add_reads();
    const rounds run("^reads:", true);
    const std::string bare_ordered =
        run.ns("rdtscp") < run.ns("lfence; rdtsc") ? "rdtscp" : "lfence; rdtsc";

    heading("Cost of a call (chained: each waits for the last one's result)");
    run.print();
    heading("Ratios");
    show("plain / rdtsc", run.ratio("plain", "rdtsc"), "x", 1.03);
    show("plain / Abseil", run.ratio("plain", "Abseil"), "x", 1);
    show("plain / clock_gettime", run.ratio("plain", "clock_gettime"), "x");
    show("snapshot / rdtsc", run.ratio("snapshot", "rdtsc"), "x", 1.03);
    show("snapshot / Abseil", run.ratio("snapshot", "Abseil"), "x", 1);
    show("plain monotonic / rdtsc", run.ratio("plain monotonic", "rdtsc"), "x", 1.03);
    show("span / the published span", run.ratio("span", "published span"), "x", 1);
    show("lap / " + bare_ordered, run.ratio("lap", bare_ordered), "x", 1.06);
    show("span / three clock_gettime", run.ratio("span", "three clock_gettime"), "x");
    show("exported / rdtsc", run.ratio("exported", "rdtsc"), "x", 1.15);
    show("ordered / " + bare_ordered, run.ratio("ordered", bare_ordered), "x", 1.06);
    show("ordered / clock_gettime", run.ratio("ordered", "clock_gettime"), "x", 1);
    show("a read and its text / clock_gettime", run.ratio("a read, and its text", "clock_gettime"),
         "x", 0.6);
    show("a renewal / clock_gettime", run.ratio("a read that renews the lease", "clock_gettime"),
         "x", 3);
    show("chained plain / chained rdtsc", run.ratio("chained plain", "chained rdtsc"), "x");
    show("chained plain / chained Abseil", run.ratio("chained plain", "chained Abseil"), "x");
    show("chained plain / chained clock_gettime",
         run.ratio("chained plain", "chained clock_gettime"), "x");
    show("overhead on a 1 us task: our span / clock_gettime's",
         run.overhead_ratio("task in our span", "task in clock_gettime's span", "task"), "x");
}

void bench_coarse()
{
    require_fast();
    add(
        "coarse:coarse", [] { return fastclock_realtime_coarse_ns(); }, 10 * reads_a_round);
    add("coarse:CLOCK_REALTIME_COARSE", [] { return gettime_ns(CLOCK_REALTIME_COARSE); });
    const rounds run("^coarse:", true);

    heading("With CoarseInterval=1ms");
    run.print();
    show("coarse / CLOCK_REALTIME_COARSE", run.ratio("coarse", "CLOCK_REALTIME_COARSE"), "x", 0.2);
}

void bench_coarse_without_tick()
{
    require_fast();
    add("no tick:coarse", [] { return fastclock_realtime_coarse_ns(); });
    add("no tick:CLOCK_REALTIME_COARSE", [] { return gettime_ns(CLOCK_REALTIME_COARSE); });
    const rounds run("^no tick:", true);

    heading("With default settings");
    run.print();
    show("coarse / CLOCK_REALTIME_COARSE", run.ratio("coarse", "CLOCK_REALTIME_COARSE"), "x", 1.2);
}

// The daemon believes a stand-in for a time daemon, since this host need not have one.
void bench_true_time()
{
    test_daemon daemon;

    daemon_prepare(&daemon);
    setenv("LD_PRELOAD", std::filesystem::absolute("tests/libfake_time_daemon.so").c_str(), 1);
    if (!daemon_start(&daemon, "--guest-pauses=never"))
        give_up("the daemon did not start");
    require_fast();
    add("utc:true time", [] {
        fastclock_interval now;
        if (fastclock_true_time(&now) == FASTCLOCK_SYNC_UNKNOWN)
            give_up("true time is unknown");
        keep(now.earliest_ns);
        return now.latest_ns;
    });
    add("utc:ordered", [] { return fastclock_realtime_ordered_ns(); });
    add("utc:two clock_gettime",
        [] { return gettime_ns(CLOCK_REALTIME) - gettime_ns(CLOCK_MONOTONIC); });
    add(
        "utc:adjtimex",
        [] {
            timex state = {};
            return adjtimex(&state);
        },
        reads_a_round / 10);
    const rounds run("^utc:", true);
    daemon_clean(&daemon);

    heading("True time");
    run.print();
    show("true time / ordered", run.ratio("true time", "ordered"), "x", 1.25);
    show("true time / two clock_gettime", run.ratio("true time", "two clock_gettime"), "x");
    show("true time / adjtimex", run.ratio("true time", "adjtimex"), "x");
}

void bench_no_daemon()
{
    add("alone:plain", [] { return fastclock_realtime_ns(); });
    add("alone:clock_gettime", [] { return gettime_ns(CLOCK_REALTIME); });
    add("alone:coarse", [] { return fastclock_realtime_coarse_ns(); });
    add("alone:CLOCK_REALTIME_COARSE", [] { return gettime_ns(CLOCK_REALTIME_COARSE); });

    test_daemon daemon;
    daemon_prepare(&daemon);
    const rounds missing("^alone:", false);
    if (!daemon_start(&daemon, nullptr) || fastclock_attach(0) == FASTCLOCK_REASON_SEGMENT_MISSING)
        give_up("the daemon did not start");
    require_fast();
    daemon_clean(&daemon);
    sleep_ms(100);
    const rounds dead("^alone:", false);

    heading("With no daemon");
    show("plain / clock_gettime, with no segment", missing.ratio("plain", "clock_gettime"), "x",
         1.5);
    show("plain / clock_gettime, after the daemon died", dead.ratio("plain", "clock_gettime"), "x",
         1.5);
    show("coarse / the kernel's, with no segment", missing.ratio("coarse", "CLOCK_REALTIME_COARSE"),
         "x", 1.2);
    show("coarse / the kernel's, after the daemon died",
         dead.ratio("coarse", "CLOCK_REALTIME_COARSE"), "x", 1.2);
}

// The process runs under the preload. Both functions are called through a pointer.
void bench_preload(const std::string &reads)
{
    using gettime = int (*)(clockid_t, timespec *);
    const auto libc = reinterpret_cast<gettime>(dlsym(dlopen(LIBC_SO, RTLD_LAZY), "clock_gettime"));
    const auto ours = reinterpret_cast<gettime>(dlsym(RTLD_DEFAULT, "clock_gettime"));

    if (ours == libc)
        give_up("the preload library is not loaded");
    for (const auto &[name, function] : {std::pair{"preload:ours", ours}, {"preload:libc", libc}})
        add(name, [call = function] {
            timespec time;
            call(CLOCK_REALTIME, &time);
            return time.tv_sec + time.tv_nsec;
        });
    const rounds run("^preload:", reads != "no daemon");
    show(reads + ": clock_gettime", run.ns("ours"), "ns");
    show(reads + ": ours / libc's", run.ratio("ours", "libc"), "x",
         reads == "plain"     ? 0.5
         : reads == "ordered" ? 1
                              : 1.05);
}
