// fastclock-bench [PART]...: every speed and accuracy target, beside its peers, in one run.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>

#include <benchmark/benchmark.h>

#include "bench.hpp"

namespace
{

void print_cpu()
{
    std::ifstream cpuinfo("/proc/cpuinfo");

    std::printf("CPU:");
    for (std::string line; std::getline(cpuinfo, line) && !line.empty();)
        for (const char *key : {"cpu family", "model\t", "model name", "cpu MHz", "CPU part"})
            if (line.rfind(key, 0) == 0)
                std::printf(" %s%s;", line.substr(0, line.find('\t')).c_str(),
                            line.substr(line.find(':') + 1).c_str());
    std::printf(" %ld cores\n", sysconf(_SC_NPROCESSORS_ONLN));
}

// Each part has a process of its own, because a process keeps the first segment that it finds.
bool succeeds_in_child(const std::function<void()> &work)
{
    int status = 1;

    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        work();
        std::exit(EXIT_SUCCESS);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void under_preload(const char *reads, const char *segment_path)
{
    const bool succeeded = succeeds_in_child([=] {
        const char *library = std::getenv("FASTCLOCK_PRELOAD");
        setenv("LD_PRELOAD", library ? library : "", 1);
        setenv("FASTCLOCK_PRELOAD_READS", reads, 1);
        setenv("FASTCLOCK_SEGMENT", segment_path, 1);
        execl("/proc/self/exe", "fastclock-bench", "under-preload", reads, nullptr);
        give_up("cannot run under the preload library");
    });
    if (!succeeded)
        std::exit(EXIT_FAILURE);
}

void preload(const test_daemon &daemon)
{
    heading("Under the preload library");
    under_preload("plain", daemon.segment_path);
    under_preload("ordered", daemon.segment_path);
    under_preload("auto", daemon.segment_path);
    under_preload("no daemon", "/nonexistent/clock");
}

uint64_t epoch_cycles(const test_daemon &daemon)
{
    return uint64_t{1} << daemon_segment(&daemon).timeline.history_epoch_shift;
}

void tail(const test_daemon &daemon)
{
    bench_tail("latency.dat");
    bench_new_epoch(epoch_cycles(daemon));
}

struct part {
    const char *name;
    const char *daemon_flag; // null if the part starts its own daemon
    void (*run)(const test_daemon &);
};

constexpr const char *usual = "--counter=auto";

constexpr part parts[] = {
    {"reads", usual, [](const test_daemon &) { bench_reads(); }},
    {"coarse", "--coarse-interval=1ms", [](const test_daemon &) { bench_coarse(); }},
    {"no-tick", usual, [](const test_daemon &) { bench_coarse_without_tick(); }},
    {"cold", usual, [](const test_daemon &) { bench_cold(); }},
    {"handover", usual, [](const test_daemon &) { bench_handover(); }},
    {"true-time", nullptr, [](const test_daemon &) { bench_true_time(); }},
    {"convert", usual, [](const test_daemon &daemon) { bench_conversion(epoch_cycles(daemon)); }},
    {"saved", usual, [](const test_daemon &) { bench_saved(); }},
    {"table", nullptr, [](const test_daemon &) { bench_convert_tool(); }},
    {"no-daemon", nullptr, [](const test_daemon &) { bench_no_daemon(); }},
    {"embedded", nullptr, [](const test_daemon &) { bench_embedded(); }},
    {"preload", usual, preload},
    {"scaling", usual, [](const test_daemon &) { bench_scaling(); }},
    {"tail", usual, tail},
    {"attach", usual, [](const test_daemon &) { bench_first_call(); }},
    {"distance", usual, [](const test_daemon &) { bench_distance(); }},
    {"stopwatch", usual, [](const test_daemon &) { bench_stopwatch(); }},
    {"daemon", nullptr, [](const test_daemon &) { bench_daemon(); }},
};

bool run(const part &part)
{
    test_daemon daemon = {};

    if (!part.daemon_flag)
        return succeeds_in_child([&] { part.run(daemon); });
    daemon_prepare(&daemon);
    const bool started = daemon_start(&daemon, part.daemon_flag);
    if (!started)
        std::fputs("bench: the daemon published nothing; see fastclockctl check\n", stderr);
    sleep_ms(200);
    const bool succeeded = started && succeeds_in_child([&] { part.run(daemon); });
    daemon_clean(&daemon);
    return succeeded;
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    const std::vector<std::string> words(argv + 1, argv + argc);
    int own_argc = 1;

    if (argc == 2 && words[0] == "first-call")
        return time_first_call();
    benchmark::Initialize(&own_argc, argv);
    if (argc == 3 && words[0] == "under-preload")
        return bench_preload(words[1]), EXIT_SUCCESS;

    std::string names;
    for (const part &part : parts)
        names += std::string(" ") + part.name + " ";
    for (const std::string &word : words)
        if (names.find(" " + word + " ") == std::string::npos)
            give_up("no part is called " + word + "; the parts are" += names);

    print_cpu();
    for (const part &part : parts)
        if ((words.empty() || std::count(words.begin(), words.end(), part.name)) && !run(part))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
