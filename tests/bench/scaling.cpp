// Whether readers slow each other down.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "bench.hpp"

namespace
{

constexpr size_t process_count = 200;
constexpr int batch_reads = 2000;

struct cost {
    double ns;
    double over_bare;
};

template <typename Read> double batch_ns(Read read)
{
    const int64_t start_ns = gettime_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < batch_reads; i++)
        keep(read());
    return static_cast<double>(gettime_ns(CLOCK_MONOTONIC) - start_ns) / batch_reads;
}

// Each batch has one of bare reads beside it, so that a core slowed by its neighbours cancels out.
// Medians drop the batches in which the reader was descheduled.
cost measure(int batches)
{
    series ns, over_bare;

    while (batches-- > 0) {
        ns.push_back(batch_ns([] { return fastclock_realtime_ns(); }));
        over_bare.push_back(ns.back() / batch_ns([] { return bare_counter(); }));
    }
    return {median(ns), median(over_bare)};
}

cost typical(const cost *costs, size_t count)
{
    series ns, over_bare;

    for (size_t i = 0; i < count; i++) {
        ns.push_back(costs[i].ns);
        over_bare.push_back(costs[i].over_bare);
    }
    return {median(ns), median(over_bare)};
}

cost in_threads(size_t count)
{
    std::vector<cost> costs(count);
    std::vector<std::thread> threads;

    threads.reserve(count);
    for (cost &result : costs)
        threads.emplace_back([&result] { result = measure(10000); });
    for (std::thread &thread : threads)
        thread.join();
    return typical(costs.data(), count);
}

cost in_processes()
{
    auto *costs =
        static_cast<cost *>(mmap(nullptr, process_count * sizeof(cost), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    std::vector<pid_t> children;
    int gate[2];

    if (costs == MAP_FAILED || pipe(gate) != 0)
        give_up("cannot prepare the reader processes");
    for (size_t i = 0; i < process_count; i++) {
        children.push_back(fork());
        if (children.back() == 0) {
            char none;
            close(gate[1]);
            keep(read(gate[0], &none, 1)); // all start together, when the pipe closes
            costs[i] = measure(400);
            _exit(0);
        }
    }
    close(gate[1]);
    for (const pid_t child : children)
        if (child < 0 || waitpid(child, nullptr, 0) != child)
            give_up("cannot run the reader processes");
    close(gate[0]);
    return typical(costs, process_count);
}

} // namespace

void bench_scaling()
{
    require_fast();
    const cost alone = in_threads(1);
    const cost threads = in_threads(std::thread::hardware_concurrency());
    const cost processes = in_processes();
    require_fast();

    heading("Many readers (each ratio is taken against rdtsc under the same load)");
    show("one reader", alone.ns, "ns");
    show("a thread on every core", threads.ns, "ns");
    show("200 processes", processes.ns, "ns");
    show("a thread on every core / one reader", threads.over_bare / alone.over_bare, "x", 1.05);
    show("200 processes / one reader", processes.over_bare / alone.over_bare, "x", 1.05);
}
