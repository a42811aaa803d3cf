#include <benchmark/benchmark.h>

#include "bench.hpp"

namespace
{

constexpr int round_count = 400;
// The share of rounds that may meet a missed epoch, which a median then ignores.
constexpr double most_slow_rounds = 0.05;

struct collector : benchmark::BenchmarkReporter {
    std::vector<std::pair<std::string, double>> results;

    bool ReportContext(const Context & /*unused*/) override
    {
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override
    {
        for (const Run &run : runs) {
            const std::string &name = run.run_name.function_name;
            results.emplace_back(name.substr(name.find(':') + 1), run.GetAdjustedRealTime());
        }
    }
};

} // namespace

rounds::rounds(const std::string &filter, bool must_be_fast)
{
    int slow_rounds = 0;

    for (int round = 0; round < round_count; round++) {
        collector reporter;
        benchmark::RunSpecifiedBenchmarks(&reporter, filter);
        slow_rounds += fastclock_is_fast() != must_be_fast;
        for (const auto &[name, ns] : reporter.results) {
            if (round == 0)
                names_.push_back(name);
            ns_[name].push_back(ns);
        }
    }
    if (slow_rounds > most_slow_rounds * round_count)
        give_up(must_be_fast ? "reads left the fast path" : "reads were fast with no daemon");
}

double rounds::ns(const std::string &name) const
{
    return median(ns_.at(name));
}

double rounds::ratio(const std::string &name, const std::string &peer) const
{
    return overhead_ratio(name, peer, "");
}

double rounds::overhead_ratio(const std::string &name, const std::string &peer,
                              const std::string &base) const
{
    series ratios;

    for (size_t round = 0; round < round_count; round++) {
        const double base_ns = base.empty() ? 0 : ns_.at(base)[round];
        ratios.push_back((ns_.at(name)[round] - base_ns) / (ns_.at(peer)[round] - base_ns));
    }
    return median(ratios);
}

void rounds::print() const
{
    for (const std::string &name : names_)
        show(name, ns(name), "ns");
}
