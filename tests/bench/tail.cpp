// The cost of single reads: their distribution, and the first of an epoch.
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>

#include "bench.hpp"

namespace
{

// Reads come at a busy program's pace. In a tight loop, the one read that meets each of the
// kernel's timer interrupts would be lost beyond p99.99.
constexpr double pace_ns = 5000;
constexpr size_t tail_samples = 1000000;
// An interrupt costs more than this and a cache miss less. What it hits is counted and left out.
constexpr double interrupt_ns = 1000;
constexpr size_t epochs_timed = 300;

template <typename Read> __attribute__((noinline)) int64_t cycles_of(Read read)
{
    const int64_t start = bare_ordered_counter();
    fastclock_arch_order();
    keep(read());
    return bare_ordered_counter() - start;
}

void spin_until(int64_t counter)
{
    while (bare_counter() < counter)
        continue;
}

struct candidate {
    const char *name;
    series ns;
    size_t interrupted;
};

void write_plot_data(const std::string &path, std::array<candidate, 4> &candidates)
{
    std::ofstream out(path);

    out << "share";
    for (candidate &each : candidates) {
        out << " \"" << each.name << '"';
        std::sort(each.ns.begin(), each.ns.end());
    }
    for (int step = 6; step <= 100; step++) {
        const double slower = std::pow(10, -step / 20.0);
        out << '\n' << 1 / slower;
        for (const candidate &each : candidates)
            out << ' '
                << each.ns[static_cast<size_t>((1 - slower) *
                                               static_cast<double>(each.ns.size() - 1))];
    }
    out << '\n';
}

// Of the middle half: some counters move in steps of 10 ns, which would decide a plain median.
double midmean(series values)
{
    std::sort(values.begin(), values.end());
    const long quarter = static_cast<long>(values.size() / 4);
    return std::accumulate(values.begin() + quarter, values.end() - quarter, 0.0) /
           static_cast<double>(static_cast<long>(values.size()) - 2 * quarter);
}

} // namespace

void bench_tail(const std::string &data_path)
{
    const double cycle_ns = ns_per_cycle();
    std::array<candidate, 4> candidates = {{{"rdtsc", {}, 0},
                                            {"fastclock plain", {}, 0},
                                            {"fastclock snapshot", {}, 0},
                                            {"clock_gettime", {}, 0}}};
    std::vector<std::array<int64_t, 4>> cycles(tail_samples);
    fastclock_snapshot snapshot;

    for (size_t i = 0; i < tail_samples; i++) {
        if (i % 100000 == 0)
            fastclock_snapshot_init(&snapshot);
        spin_until(bare_counter() + static_cast<int64_t>(pace_ns / cycle_ns));
        const int64_t bare = cycles_of([] { return bare_counter(); });
        const int64_t plain = cycles_of([] { return fastclock_realtime_ns(); });
        const int64_t copied = cycles_of([&] { return fastclock_snapshot_realtime_ns(&snapshot); });
        const int64_t kernel = cycles_of([] { return gettime_ns(CLOCK_REALTIME); });
        cycles[i] = {bare, plain, copied, kernel};
    }
    require_fast();

    heading("Single reads, one every 5 us, in ns; each includes the fences and counter reads that "
            "time it");
    std::printf("  %-20s %8s %8s %8s %8s %12s\n", "", "p50", "p99", "p99.9", "p99.99",
                "interrupted");
    for (size_t which = 0; which < candidates.size(); which++) {
        candidate &each = candidates[which];
        for (const auto &sample : cycles)
            if (const double ns = static_cast<double>(sample[which]) * cycle_ns; ns < interrupt_ns)
                each.ns.push_back(ns);
        each.interrupted = tail_samples - each.ns.size();
        std::printf("  %-20s %8.0f %8.0f %8.0f %8.0f %12zu\n", each.name, median(each.ns),
                    quantile(each.ns, 0.99), quantile(each.ns, 0.999), quantile(each.ns, 0.9999),
                    each.interrupted);
    }
    show("plain / clock_gettime, at p99.99",
         quantile(candidates[1].ns, 0.9999) / quantile(candidates[3].ns, 0.9999), "x", 0.999);
    write_plot_data(data_path, candidates);
}

void bench_new_epoch(uint64_t epoch_cycles)
{
    const double cycle_ns = ns_per_cycle();
    const auto epoch = static_cast<int64_t>(epoch_cycles);
    const auto pace = static_cast<int64_t>(pace_ns / cycle_ns);
    series first_ns, other_ns;
    int64_t last_epoch = bare_counter() / epoch;

    // Reads fall on a grid that starts afresh with each epoch, so none straddles a boundary.
    while (first_ns.size() < epochs_timed) {
        const int64_t now = bare_counter();
        const int64_t next = std::min(now + pace, (now / epoch + 1) * epoch + pace / 2);
        if (epoch - next % epoch < pace / 4)
            continue;
        spin_until(next);
        const int64_t this_epoch = bare_counter() / epoch;
        const int64_t cycles = cycles_of([] { return fastclock_realtime_ns(); });
        (this_epoch != last_epoch ? first_ns : other_ns)
            .push_back(static_cast<double>(cycles) * cycle_ns);
        last_epoch = this_epoch;
    }
    require_fast();

    heading("The first read of an epoch, beyond any other read");
    show("median", median(first_ns) - median(other_ns), "ns", 10);
    show("mean of the middle half", midmean(first_ns) - midmean(other_ns), "ns");
}
