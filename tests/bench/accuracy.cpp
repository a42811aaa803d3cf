// How far our clock is from the kernel's.
#include <cmath>
#include <numeric>

#include "bench.hpp"

namespace
{

constexpr int distance_samples = 4000;

// The kernel's time between two of ours: our clock minus the kernel's, and the bracket's width.
struct bracket {
    double distance_ns;
    double width_ns;
};

bracket compare_with_kernel()
{
    const int64_t before_ns = fastclock_ticks_to_ns(fastclock_ticks_ordered());
    const int64_t kernel_ns = gettime_ns(CLOCK_MONOTONIC);
    const int64_t after_ns = fastclock_ticks_to_ns(fastclock_ticks_ordered());

    return {static_cast<double>(before_ns + after_ns - 2 * kernel_ns) / 2,
            static_cast<double>(after_ns - before_ns)};
}

// A wider bracket was interrupted, and says nothing about either clock.
double widest_clean_ns()
{
    series widths(1000);

    for (double &width : widths)
        width = compare_with_kernel().width_ns;
    return 1.5 * median(widths);
}

} // namespace

void bench_distance()
{
    series distances_ns;
    series bounds_ns;

    while (distances_ns.size() < distance_samples) {
        fastclock_status_info status;
        sleep_ms(1);
        require_fast();
        if (fastclock_status(&status) != FASTCLOCK_SOURCE_COUNTER)
            continue;
        distances_ns.push_back(std::abs(static_cast<double>(status.distance_ns)));
        bounds_ns.push_back(static_cast<double>(status.error_bound_ns));
    }
    heading("Distance from the kernel's clock");
    show("median", median(distances_ns), "ns");
    show("p99", quantile(distances_ns, 0.99), "ns", 20);
    show("worst", quantile(distances_ns, 1), "ns");
    show("the bound that the clock states, median", median(bounds_ns), "ns");
}

void bench_stopwatch()
{
    const double widest_ns = widest_clean_ns();

    heading("Stopwatch against CLOCK_MONOTONIC, mean absolute error");
    for (int64_t length_ns = 100; length_ns <= 1000000000; length_ns *= 10) {
        const auto wanted =
            static_cast<size_t>(std::clamp<int64_t>(500000000 / length_ns, 8, 2000));
        series errors_ns;
        while (errors_ns.size() < wanted) {
            require_fast();
            const int64_t end_ns = gettime_ns(CLOCK_MONOTONIC) + length_ns;
            const bracket start = compare_with_kernel();
            bracket end = compare_with_kernel();
            while (gettime_ns(CLOCK_MONOTONIC) < end_ns)
                end = compare_with_kernel();
            if (start.width_ns <= widest_ns && end.width_ns <= widest_ns)
                errors_ns.push_back(std::abs(end.distance_ns - start.distance_ns));
        }
        show("over " + std::to_string(length_ns) + " ns",
             std::accumulate(errors_ns.begin(), errors_ns.end(), 0.0) / static_cast<double>(wanted),
             "ns", 12);
    }
}
