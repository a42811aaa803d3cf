// One read after a sleep, or after work that has emptied the caches and the TLB, as a real program
// makes it.
#include <array>

#include <absl/time/clock.h>

#include "bench.hpp"

namespace
{

constexpr size_t work_bytes = size_t{16} << 20;
constexpr size_t samples = 1500;

// Each on a page of its own, or the work's own variables would keep it warm.
struct alignas(4096) : fastclock_snapshot {
} snapshot;

// What a program's private TSC clock reads.
struct alignas(4096) {
    uint64_t cycle_last, mult;
    int64_t base_ns;
} own_line;

int64_t read_own_line()
{
    const uint64_t cycles = fastclock_counter() - FASTCLOCK_LOAD(own_line.cycle_last);

    return fastclock_add(FASTCLOCK_LOAD(own_line.base_ns),
                         fastclock_scale(cycles, FASTCLOCK_LOAD(own_line.mult)));
}

bool sleeps_instead;

void empty_the_caches()
{
    static std::vector<char> work(work_bytes);

    if (sleeps_instead) {
        sleep_ms(2);
        return;
    }
    // Byte by byte: memset would bypass the caches.
    for (size_t at = 0; at < work.size(); at += 64)
        *static_cast<volatile char *>(&work[at]) = static_cast<char>(at);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// Each kind has code of its own, which the work evicts along with its data.
template <typename Read> __attribute__((noinline, aligned(256))) double cold_cycles(Read read)
{
    empty_the_caches();
    const int64_t start = bare_ordered_counter();
    fastclock_arch_order();
    keep(read());
    return static_cast<double>(bare_ordered_counter() - start);
}

struct candidate {
    const char *name;
    double (*measure)();
    series cycles = {};
};

void show_cold_reads(const char *title)
{
    const double cycle_ns = ns_per_cycle();
    std::array<candidate, 6> all = {{
        {"the fences alone", [] { return cold_cycles([] { return int64_t{0}; }); }},
        {"a line in the program's own memory",
         [] { return cold_cycles([] { return read_own_line(); }); }},
        {"snapshot",
         [] { return cold_cycles([] { return fastclock_snapshot_realtime_ns(&snapshot); }); }},
        {"plain", [] { return cold_cycles([] { return fastclock_realtime_ns(); }); }},
        {"Abseil", [] { return cold_cycles([] { return absl::GetCurrentTimeNanos(); }); }},
        {"clock_gettime", [] { return cold_cycles([] { return gettime_ns(CLOCK_REALTIME); }); }},
    }};
    auto &[fences, line, copy, plain, abseil, kernel] = all;

    // In rotating order: what the last case left in the caches favours the next.
    for (size_t sample = 0; sample < samples; sample++) {
        require_fast();
        fastclock_snapshot_refresh(&snapshot);
        FASTCLOCK_STORE(own_line.mult, snapshot.mult);
        for (size_t turn = 0; turn < all.size(); turn++) {
            candidate &each = all[(sample + turn) % all.size()];
            each.cycles.push_back(each.measure());
        }
    }
    heading(title);
    for (const candidate &each : all)
        show(each.name, median(each.cycles) * cycle_ns, "ns");
    show("cold plain / a cold line of the program's own",
         median(plain.cycles) / median(line.cycles), "x");
    show("cold plain / cold snapshot", median(plain.cycles) / median(copy.cycles), "x", 1.5);
    show("cold plain / cold clock_gettime", median(plain.cycles) / median(kernel.cycles), "x");
}

} // namespace

void bench_cold()
{
    show_cold_reads("One read after writing 16 MiB, with the fences that time it (median)");
    sleeps_instead = true;
    show_cold_reads("One read after sleeping for 2 ms, likewise");
}
