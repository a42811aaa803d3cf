#include <cstdio>
#include <cstdlib>

#include "bench.hpp"

void heading(const std::string &title)
{
    std::printf("\n%s\n", title.c_str());
}

void show(const std::string &what, double value, const std::string &unit)
{
    std::printf("  %-58s %9.3f %s\n", what.c_str(), value, unit.c_str());
}

void show(const std::string &what, double value, const std::string &unit, double at_most)
{
    std::printf("  %-58s %9.3f %-3s target %-5g %s\n", what.c_str(), value, unit.c_str(), at_most,
                value <= at_most ? "met" : "MISSED");
}

void give_up(const std::string &why)
{
    std::fprintf(stderr, "bench: %s\n", why.c_str());
    std::exit(EXIT_FAILURE);
}

void require_fast()
{
    // One missed epoch, on a busy machine, is not the end.
    for (int attempt = 0; attempt < 100; attempt++, sleep_ms(1))
        if (fastclock_is_fast())
            return;
    give_up(std::string("not on the fast path: ") + fastclock_reason_text(fastclock_attach(0)));
}

double ns_per_cycle()
{
    fastclock_status_info status;

    do
        require_fast();
    while (fastclock_status(&status) != FASTCLOCK_SOURCE_COUNTER);
    return 1e9 / static_cast<double>(status.counter_hz);
}
