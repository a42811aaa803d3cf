// One read after work that has emptied the caches and the TLB, as a real program makes it.
#include <absl/time/clock.h>

#include "bench.hpp"

namespace
{

constexpr size_t work_bytes = size_t{16} << 20;
constexpr int samples = 1500;

// On a page of its own, or the work's own variables would keep it warm.
struct alignas(4096) : fastclock_snapshot {
} snapshot;

// Each kind has code of its own, which the work evicts along with its data.
template <typename Read> __attribute__((noinline, aligned(256))) double cold_cycles(Read read)
{
    static std::vector<char> work(work_bytes);

    // Byte by byte: memset would bypass the caches.
    for (size_t at = 0; at < work.size(); at += 64)
        *static_cast<volatile char *>(&work[at]) = static_cast<char>(at);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    const int64_t start = bare_ordered_counter();
    fastclock_arch_order();
    keep(read());
    return static_cast<double>(bare_ordered_counter() - start);
}

} // namespace

void bench_cold()
{
    const double cycle_ns = ns_per_cycle();
    series empty, ours, copy, abseil, kernel;

    for (int sample = 0; sample < samples; sample++) {
        require_fast();
        fastclock_snapshot_refresh(&snapshot);
        empty.push_back(cold_cycles([] { return int64_t{0}; }));
        copy.push_back(cold_cycles([] { return fastclock_snapshot_realtime_ns(&snapshot); }));
        ours.push_back(cold_cycles([] { return fastclock_realtime_ns(); }));
        abseil.push_back(cold_cycles([] { return absl::GetCurrentTimeNanos(); }));
        kernel.push_back(cold_cycles([] { return gettime_ns(CLOCK_REALTIME); }));
    }
    heading("One read after writing 16 MiB, with the fences that time it (median)");
    show("the fences alone", median(empty) * cycle_ns, "ns");
    show("snapshot", median(copy) * cycle_ns, "ns");
    show("plain", median(ours) * cycle_ns, "ns");
    show("Abseil", median(abseil) * cycle_ns, "ns");
    show("clock_gettime", median(kernel) * cycle_ns, "ns");
    show("cold plain / cold snapshot", median(ours) / median(copy), "x", 1.5);
    show("cold plain / cold clock_gettime", median(ours) / median(kernel), "x");
}
