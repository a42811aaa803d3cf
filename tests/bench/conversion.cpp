// Counter values converted later, and the size of a saved day.

#include <cstring>
#include <random>

#include <benchmark/benchmark.h>
#include <fastclock/calibration.h>

#include "bench.hpp"

namespace
{

constexpr size_t batch_values = 4096;
using values = std::vector<uint64_t>;
using batch_call = size_t (*)(const uint64_t *, int64_t *, size_t);

template <typename Work> void add_batch(const std::string &name, const values &counters, Work work)
{
    benchmark::RegisterBenchmark(("convert:" + name).c_str(), [=](benchmark::State &state) {
        std::vector<int64_t> ns(counters.size());
        work(counters.data(), ns.data(), ns.size());
        while (state.KeepRunningBatch(batch_values)) {
            if (work(counters.data(), ns.data(), ns.size()) < ns.size() / 2)
                give_up("counter values were not converted");
            keep(ns[0]);
        }
    })->Iterations(8 * batch_values);
}

template <typename Read> void add_each(const std::string &name, const values &counters, Read read)
{
    add_batch(name, counters, [read](const uint64_t *from, int64_t *, size_t count) {
        Read own = read;
        int64_t ns = 0;
        for (size_t i = 0; i < count; i++)
            keep(ns = own(from[i]));
        return ns > FASTCLOCK_PENDING_NS ? count : 0;
    });
}

// 50 values an epoch on average, at uneven times.
values take_counters(uint64_t epoch_cycles)
{
    std::mt19937_64 random(1); // NOLINT(cert-msc*)
    const uint64_t span = batch_values * epoch_cycles / 50, first = fastclock_counter();
    values counters;

    while (fastclock_counter() < first + span)
        sleep_ms(10);
    while (counters.size() < batch_values)
        counters.push_back(first + random() % span);
    std::sort(counters.begin(), counters.end());
    return counters;
}

double saved_bytes(fastclock_saver &saver)
{
    unsigned char block[FASTCLOCK_BLOCK_BYTES];
    double total = 0;

    while (const size_t bytes = fastclock_save_calibration(&saver, block))
        total += static_cast<double>(bytes);
    return total;
}

} // namespace

void bench_conversion(uint64_t epoch_cycles)
{
    require_fast();
    const values in_order = take_counters(epoch_cycles);
    values shuffled = in_order;
    std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(1)); // NOLINT(cert-msc*)

    add_each("rdtsc", in_order, [](uint64_t) { return bare_counter(); });
    add_each("converter", in_order, [converter = fastclock_converter{}](uint64_t counter) mutable {
        return fastclock_convert_realtime_ns(&converter, counter);
    });
    add_each("clock_gettime", in_order, [](uint64_t) { return gettime_ns(CLOCK_REALTIME); });
    add_each("batch of one", in_order, [](uint64_t counter) {
        int64_t ns;
        return fastclock_counter_to_realtime(&counter, &ns, 1), ns;
    });
    add_batch("memcpy", in_order, [](const uint64_t *from, int64_t *to, size_t count) {
        return std::memcpy(to, from, count * sizeof *to), count;
    });
    add_batch("batch in order", in_order, fastclock_counter_to_realtime);
    add_batch("batch in order, monotonic", in_order, fastclock_counter_to_monotonic);
    add_batch("batch shuffled", shuffled, fastclock_counter_to_realtime);
    const rounds run("^convert:", true);

    heading("Later conversion, a value");
    run.print();
    show("converter / rdtsc", run.ratio("converter", "rdtsc"), "x", 0.25);
    show("batch of one / clock_gettime", run.ratio("batch of one", "clock_gettime"), "x", 0.5);
    show("batch in order / memcpy", run.ratio("batch in order", "memcpy"), "x", 4);
}

void bench_saved()
{
    constexpr int seconds = 30, tolerant_pause = 15;
    fastclock_saver exact = {}, tolerant = {};
    double exact_bytes = 0, tolerant_bytes = 0;

    require_fast();
    tolerant.tolerance_ns = 50;
    saved_bytes(exact);
    saved_bytes(tolerant);
    for (int second = 1; second <= seconds; second++) {
        sleep_ms(1000);
        exact_bytes += saved_bytes(exact);
        tolerant_bytes += second % tolerant_pause ? 0 : saved_bytes(tolerant);
    }
    heading("Saved calibration, as often as `record` saves it, from 30 s");
    show("a day, exact", exact_bytes * 86400 / seconds / 1e6, "MB", 64);
    show("a day, within 50 ns", tolerant_bytes * 86400 / seconds / 1e6, "MB", 1);
}
