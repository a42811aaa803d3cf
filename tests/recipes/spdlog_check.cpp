// The same events through stock spdlog and through the adapter, on the mock clock.
#include <iostream>
#include <random>
#include <sstream>

#include <fastclock/spdlog.hpp>
#include <fastclock/testing.h>
#include <spdlog/async.h>
#include <spdlog/sinks/ostream_sink.h>

namespace
{

std::atomic<int64_t> stock_ns;

template <typename Logger> void log_events(const Logger &logger)
{
    // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): both loggers need the same times
    std::mt19937_64 random(1);
    // Summer time ends in Europe. Then come times before 1970, which spdlog writes oddly.
    int64_t ns = (1824944400 - 20) * INT64_C(1000000000);

    for (int i = 0; i < 400; i++) {
        ns = i == 380 ? -2500000000 : ns + static_cast<int64_t>(random() % 4 * 100000000 >> i % 30);
        stock_ns = ns;
        fastclock_test_clock_start(ns, 0);
        logger->info("order {} at {:.2f}", i, 1.5);
        logger->warn("braces {} stay");
        logger->error(std::string("text"));
        logger->critical(i);
        logger->debug("only in the backtrace {}", i);
        logger->info(fmt::runtime("{:d}"), "not a number");
        SPDLOG_LOGGER_INFO(logger, "from {}", "a macro");
    }
}

std::string lines(const char *pattern, spdlog::pattern_time_type zone, bool is_async, bool is_ours)
{
    std::ostringstream out;
    int errors = 0;
    {
        const auto sink = std::make_shared<spdlog::sinks::ostream_sink_mt>(out);
        const auto pool = std::make_shared<spdlog::details::thread_pool>(4096, 1);
        const auto logger = is_async ? std::make_shared<spdlog::async_logger>("orders", sink, pool)
                                     : std::make_shared<spdlog::logger>("orders", sink);
        logger->set_error_handler([&](const std::string & /*unused*/) { errors++; });
        logger->enable_backtrace(9);
        if (is_ours) {
            logger->set_formatter(fastclock::spdlog_formatter(pattern, zone)->clone());
            log_events(fastclock::spdlog_logger(logger));
        } else {
            logger->set_pattern(pattern, zone);
            log_events(logger);
        }
        logger->dump_backtrace();
    }
    return out.str() + std::to_string(errors);
}

} // namespace

// It takes the place of libc's in this program, and so drives spdlog's own clock.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t /*unused*/, timespec *time) noexcept
{
    *time = {stock_ns / 1000000000, stock_ns % 1000000000};
    return 0;
}

int main() // NOLINT(bugprone-exception-escape)
{
    for (const char *pattern :
         {"%+", "[%Y-%m-%d %H:%M:%S.%e] [%n] [%l] %v", "%Y-%m-%dT%H:%M:%S.%FZ %s:%# %v",
          "%^%L%$ %Y-%m-%dT%T.%f%z %v %Y-%m-%d %T,%e", "%Y-%m-%d %T %v", "%%Y-%m-%d %T.%e %c %E",
          "%Y-%m-%d %T.%6e %-8l%", "%Y-%m-%d"})
        for (const auto zone : {spdlog::pattern_time_type::local, spdlog::pattern_time_type::utc})
            for (const bool is_async : {false, true}) {
                const std::string stock = lines(pattern, zone, is_async, false);
                if (stock.size() < 10000 || lines(pattern, zone, is_async, true) != stock) {
                    std::cerr << "the lines differ in " << pattern << '\n';
                    return 1;
                }
            }
}
