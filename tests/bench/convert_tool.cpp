// The time and memory that `fastclockctl convert` takes, on made-up calibration.
#include <cstdlib>
#include <fstream>

#include "bench.hpp"

namespace
{

constexpr const char *convert = "\"$BUILD/ctl/fastclockctl\" convert --calibration days";

// Returns the seconds that it took.
double shell(const std::string &command)
{
    const int64_t start_ns = gettime_ns(CLOCK_MONOTONIC);

    if (std::system(command.c_str()) != 0) // NOLINT(cert-env33-c)
        give_up("this failed: " + command);
    return static_cast<double>(gettime_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
}

// A million rows for each day, in time order.
void make_files(int days)
{
    std::ofstream table("table.csv");

    shell("\"$BUILD/tests/made_calibration\" " + std::to_string(days * 86400) + " 1 >days");
    table << "seq,tsc,event,detail\n";
    for (int64_t row = 0; row < days * INT64_C(1000000); row++)
        table << row << ',' << 5000000000 + row * 170000003 << ",order_sent,\"id=" << row * 7
              << ", side=buy\"\n";
}

// By GNU time. With no random addresses, the same pages are touched each time.
double peak_kib()
{
    double kib = 0;

    shell(std::string("env time -f %M -o peak setarch -R ") + convert +
          " --column tsc table.csv >/dev/null");
    std::ifstream("peak") >> kib;
    return kib;
}

} // namespace

void bench_convert_tool()
{
    series ours, ratios;

    make_files(1);
    for (int round = 0; round < 15; round++) {
        ours.push_back(shell(std::string(convert) + " --column tsc table.csv >/dev/null"));
        ratios.push_back(ours.back() / shell("cut -d , -f 2 table.csv >/dev/null"));
    }
    heading("convert --column, on a million rows and a day's calibration");
    show("its time", median(ours), "s");
    show("its time / cut's", median(ratios), "x", 3);
    const double day_kib = peak_kib();
    show("its memory", day_kib, "KiB");
    make_files(10);
    show("on ten times the rows and the days / on one", peak_kib() / day_kib, "x", 1);
    shell("rm days table.csv");
}
