// What the daemon costs, and what a new process pays for its first read.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "bench.hpp"

namespace
{

constexpr int64_t idle_ms = 3000;
constexpr int idle_rounds = 9;
constexpr int64_t busy_ms = 30000;
constexpr unsigned busy_processes_a_core = 4;

// The machine's idle time that the kernel books as waiting for I/O. Another process's real I/O
// comes and goes, so this is the least of several seconds.
double iowait_percent()
{
    const auto iowait_jiffies = [] {
        std::ifstream stat("/proc/stat");
        std::string field;
        for (int column = 0; column <= 5; column++)
            stat >> field;
        return std::stod(field);
    };
    series percent;

    for (int second = 0; second < 5; second++) {
        const double before = iowait_jiffies();
        sleep_ms(1000);
        percent.push_back(
            (iowait_jiffies() - before) * 100 /
            static_cast<double>(sysconf(_SC_CLK_TCK) * sysconf(_SC_NPROCESSORS_ONLN)));
    }
    return quantile(percent, 0);
}

// A process that only sleeps for an epoch at a time: what the wake-ups alone cost on this machine.
pid_t start_sleeper(int64_t epoch_ns)
{
    const pid_t sleeper = fork();

    for (int64_t left_ns = 2 * idle_ms * 1000000; sleeper == 0 && left_ns > 0; left_ns -= epoch_ns)
        usleep(static_cast<useconds_t>(epoch_ns / 1000));
    if (sleeper == 0)
        _exit(0);
    return sleeper;
}

// Both over the same seconds, since what a wake-up costs in a guest changes with the host's load.
// It also depends on the CPU, and on how the two processes' wake-ups line up, so each round has a
// new sleeper.
void show_cpu_time(pid_t daemon, int64_t epoch_ns, double target)
{
    series percent, ratios;

    for (int round = 0; round < idle_rounds; round++) {
        const pid_t sleeper = start_sleeper(epoch_ns);
        sleep_ms(100);
        const int64_t ours_before_ns = process_cpu_ns(daemon),
                      its_before_ns = process_cpu_ns(sleeper);
        sleep_ms(idle_ms);
        const auto ours_ns = static_cast<double>(process_cpu_ns(daemon) - ours_before_ns);
        const auto its_ns = static_cast<double>(process_cpu_ns(sleeper) - its_before_ns);

        percent.push_back(ours_ns / (idle_ms * 1e4));
        ratios.push_back(ours_ns / its_ns);
        if (sleeper > 0 && kill(sleeper, SIGKILL) == 0)
            waitpid(sleeper, nullptr, 0);
    }
    show("share of a core", median(percent), "%", 0.5);
    show("its CPU time / that of a process that only wakes each epoch", median(ratios), "x",
         target);
}

// The tests' stand-in has software timestamps, so this leaves out the reads of a hardware clock.
void show_cpu_time_with_ptp4l(int64_t epoch_ns)
{
    test_daemon daemon;

    daemon_prepare(&daemon);
    const std::string socket = std::string(daemon.directory) + "/ptp4lro";
    const pid_t ptp4l = fork();
    if (ptp4l == 0) {
        execlp("sh", "sh", "-c", R"(exec python3 "$SOURCE/tests/system/ptp4l.py" answers "$0")",
               socket.c_str(), nullptr);
        _exit(1);
    }
    daemon.standing_flag = "--source-error=1us";
    if (ptp4l < 0 || !daemon_start(&daemon, ("--ptp-socket=" + socket).c_str()))
        give_up("the daemon did not start");
    sleep_ms(8000);
    if (daemon_segment(&daemon).truth.reference.clock_class == 0)
        give_up("the daemon did not find the stand-in for ptp4l");
    heading("The daemon, while it asks ptp4l");
    show_cpu_time(daemon.pid, epoch_ns, 2.5);
    kill(ptp4l, SIGKILL);
    waitpid(ptp4l, nullptr, 0);
    unlink(socket.c_str());
    daemon_clean(&daemon);
}

double missed_per_thousand(const test_daemon &daemon, int64_t epoch_ns)
{
    const uint64_t before = daemon_segment(&daemon).report.missed_epochs;
    const int64_t end_ns = gettime_ns(CLOCK_MONOTONIC) + busy_ms * 1000000;
    std::vector<pid_t> spinners(size_t{busy_processes_a_core} *
                                std::thread::hardware_concurrency());

    for (pid_t &spinner : spinners) {
        spinner = fork();
        while (spinner == 0)
            if (gettime_ns(CLOCK_MONOTONIC) > end_ns)
                _exit(0);
    }
    for (const pid_t spinner : spinners)
        waitpid(spinner, nullptr, 0);
    return static_cast<double>(daemon_segment(&daemon).report.missed_epochs - before) * 1000 /
           (busy_ms * 1e6 / static_cast<double>(epoch_ns));
}

} // namespace

void bench_daemon()
{
    test_daemon daemon;
    series ready_ms;

    for (int start = 0; start < 20; start++) {
        if (start > 0)
            daemon_clean(&daemon);
        daemon_prepare(&daemon);
        const int64_t start_ns = gettime_ns(CLOCK_MONOTONIC);
        if (!daemon_start(&daemon, nullptr))
            give_up("the daemon did not start");
        ready_ms.push_back(static_cast<double>(gettime_ns(CLOCK_MONOTONIC) - start_ns) / 1e6);
    }
    sleep_ms(100);
    const fastclock_slot slot = daemon_segment(&daemon).ring[0];
    const auto epoch_ns =
        static_cast<int64_t>(fastclock_scale(slot.sequence - slot.cycle_last, slot.mult));

    heading("The daemon");
    show("from exec to a live slot, worst of 20", quantile(ready_ms, 1), "ms", 100);
    show_cpu_time(daemon.pid, epoch_ns, 2);
    show("iowait", iowait_percent(), "%", 0);
    show("private memory",
         static_cast<double>(process_figure(daemon.pid, "smaps_rollup", "Private_Dirty:")), "KiB",
         1024);
    show("missed epochs in 1,000, with 4 busy processes a core",
         missed_per_thousand(daemon, epoch_ns), "", 1);
    daemon_clean(&daemon);
    show_cpu_time_with_ptp4l(epoch_ns);
}

int time_first_call()
{
    keep(gettime_ns(CLOCK_MONOTONIC));
    const int64_t start_ns = gettime_ns(CLOCK_MONOTONIC);
    keep(fastclock_realtime_ns());
    const int64_t took_ns = gettime_ns(CLOCK_MONOTONIC) - start_ns;

    require_fast();
    std::printf("%lld\n", static_cast<long long>(took_ns));
    return EXIT_SUCCESS;
}

void bench_first_call()
{
    const std::string command = "/proc/" + std::to_string(getpid()) + "/exe first-call";
    series us;

    for (int process = 0; process < 100; process++) {
        char line[32];
        FILE *output = popen(command.c_str(), "r"); // NOLINT(cert-env33-c): our own program
        if (!output || !std::fgets(line, sizeof line, output) || pclose(output) != 0)
            give_up("a new process could not time its first call");
        us.push_back(std::strtod(line, nullptr) / 1000);
    }
    heading("The first call in a new process");
    show("median", median(us), "us", 100);
    show("p90", quantile(us, 0.9), "us");
}
