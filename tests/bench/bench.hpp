// What the benchmark's parts share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <map>
#include <string>
#include <vector>

#include <fastclock.h>

#include "daemon.h"

using series = std::vector<double>;

inline double quantile(series values, double share)
{
    const auto place =
        values.begin() + static_cast<long>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

inline double median(series values)
{
    return quantile(std::move(values), 0.5);
}

inline void keep(int64_t value)
{
    asm volatile("" : : "r"(value) : "memory");
}

inline int64_t bare_counter()
{
    return static_cast<int64_t>(fastclock_counter());
}

inline int64_t bare_ordered_counter()
{
    return static_cast<int64_t>(fastclock_counter_ordered());
}

inline int64_t gettime_ns(clockid_t clock_id)
{
    timespec time;
    clock_gettime(clock_id, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

// report.cpp
void heading(const std::string &title);
void show(const std::string &what, double value, const std::string &unit);
void show(const std::string &what, double value, const std::string &unit, double at_most);
[[noreturn]] void give_up(const std::string &why);
// A figure taken off the fast path would be the kernel's, so this ends the run.
void require_fast();
double ns_per_cycle();

// rounds.cpp: Google Benchmark's cases, each run briefly in turn, many times over. The machine's
// speed drifts, but two cases in one round see the same machine.
class rounds
{
public:
    rounds(const std::string &filter, bool must_be_fast);
    double ns(const std::string &name) const;
    double ratio(const std::string &name, const std::string &peer) const;
    // Of what each adds to `base`.
    double overhead_ratio(const std::string &name, const std::string &peer,
                          const std::string &base) const;
    void print() const;

private:
    std::vector<std::string> names_;
    std::map<std::string, series> ns_;
};

// reads.cpp
void bench_reads();
void bench_coarse();
void bench_no_daemon();
void bench_preload(const std::string &reads);
void bench_coarse_without_tick();
void bench_true_time();
// conversion.cpp
void bench_conversion(uint64_t epoch_cycles);
void bench_saved();
// convert_tool.cpp
void bench_convert_tool();
// cold.cpp
void bench_cold();
// embedded.cpp
void bench_embedded();
// handover.cpp
void bench_handover();
// scaling.cpp
void bench_scaling();
// tail.cpp
void bench_tail(const std::string &data_path);
void bench_new_epoch(uint64_t epoch_cycles);
// accuracy.cpp
void bench_distance();
void bench_stopwatch();
// startup.cpp
void bench_daemon();
void bench_first_call();
int time_first_call();
