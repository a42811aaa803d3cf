// The C and C++ recipes, each beside its library's standard way. tests/bench/programs/recipes.py
// says how it is run.
#include <cstdio>
#include <functional>
#include <iostream>
#include <map>

#include <fastclock/testing.h>
#include <opentelemetry/sdk/trace/processor.h>
#include <opentelemetry/sdk/trace/span_data.h>
#include <opentelemetry/sdk/trace/tracer_provider_factory.h>
#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/Logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include "orders.hpp"
#include "quill_clock.hpp"
#include "stamp.h"
#include "traced.hpp"

namespace
{

namespace sdk = opentelemetry::sdk::trace;

constexpr int batch = 2000;
bool is_ours, is_shown;

int64_t kernel_ns()
{
    return std::chrono::system_clock::now().time_since_epoch().count();
}

void keep(const char *text)
{
    asm volatile("" : : "r"(text) : "memory");
    if (is_shown)
        std::puts(text);
}

template <typename Work>
void run(
    Work work, const std::function<void()> &between = [] {})
{
    if (is_shown) {
        work();
        between();
    }
    for (std::string line; !is_shown && std::getline(std::cin, line); between()) {
        const int64_t start_ns = kernel_ns();
        for (int i = 0; i < batch; i++)
            work();
        const int64_t took_ns = kernel_ns() - start_ns;
        between();
        std::cout << static_cast<double>(took_ns) / batch << std::endl;
    }
}

void text()
{
    quill::detail::TimestampFormatter theirs("%Y-%m-%dT%H:%M:%S.%QnsZ", quill::Timezone::GmtTime);
    char line[FASTCLOCK_RFC3339_BYTES];

    if (is_ours)
        run([&] { stamp(line), keep(line); });
    else
        run([&] {
            keep(theirs.format_timestamp(std::chrono::nanoseconds(fastclock_realtime_ns())).data());
        });
}

size_t stamp_by_libc(char *line)
{
    timespec now;
    tm fields;

    clock_gettime(CLOCK_REALTIME, &now);
    const size_t length = strftime(line, FASTCLOCK_RFC3339_BYTES, "%Y-%m-%dT%H:%M:%S",
                                   gmtime_r(&now.tv_sec, &fields));
    return length + static_cast<size_t>(snprintf(line + length, FASTCLOCK_RFC3339_BYTES - length,
                                                 ".%09ldZ", now.tv_nsec));
}

void hand_written_line()
{
    run([order = 0]() mutable {
        char line[128];
        const size_t length = is_ours ? stamp(line) : stamp_by_libc(line);
        snprintf(line + length, sizeof line - length, " %s order %d sent at %d", "INFO", order++,
                 1250);
        keep(line);
    });
}

struct stamp_sink : quill::Sink {
    int64_t last_ns = 0;

    void write_log(const quill::MacroMetadata * /*unused*/, uint64_t ns,
                   std::string_view /*unused*/, std::string_view /*unused*/,
                   const std::string & /*unused*/, std::string_view /*unused*/,
                   quill::LogLevel /*unused*/, std::string_view /*unused*/,
                   std::string_view /*unused*/,
                   const std::vector<std::pair<std::string, std::string>> * /*unused*/,
                   std::string_view /*unused*/, std::string_view line) override
    {
        last_ns = static_cast<int64_t>(ns);
        if (is_shown)
            std::cout << line;
    }

    void flush_sink() override
    {
    }
};

quill::Logger *quill_logger(const std::shared_ptr<stamp_sink> &sink, bool has_our_clock)
{
    static quill_clock clock;
    const quill::PatternFormatterOptions pattern("%(time) %(message)", "%Y-%m-%dT%H:%M:%S.%QnsZ",
                                                 quill::Timezone::GmtTime);

    quill::Backend::start();
    return has_our_clock ? quill::Frontend::create_or_get_logger(
                               "ours", sink, pattern, quill::ClockSourceType::User, &clock)
                         : quill::Frontend::create_or_get_logger("theirs", sink, pattern);
}

void with_quill()
{
    quill::Logger *logger = quill_logger(std::make_shared<stamp_sink>(), is_ours);

    run([=] { QUILL_LOG_INFO(logger, "order {} sent", 1250); }, [=] { logger->flush_log(); });
}

void show_quills_agreement()
{
    constexpr int stamps = 3000;

    for (const bool has_our_clock : {false, true}) {
        const auto sink = std::make_shared<stamp_sink>();
        quill::Logger *logger = quill_logger(sink, has_our_clock);
        int outside = 0;
        for (int i = 0; i < stamps; i++) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            QUILL_LOG_INFO(logger, "to warm the caches");
            const int64_t before_ns = kernel_ns();
            QUILL_LOG_INFO(logger, "order {} sent", 1250);
            const int64_t after_ns = kernel_ns();
            logger->flush_log();
            outside += sink->last_ns < before_ns || sink->last_ns > after_ns;
        }
        std::printf("  Quill's stamps that lie outside two kernel reads, on %s: %d of %d\n",
                    has_our_clock ? "fastclock" : "its own clock", outside, stamps);
    }
}

template <typename Logger> void log_orders(const Logger &logger)
{
    run([&] { logger->info("order sent"); });
}

// With no pattern, spdlog's default one.
void with_spdlog(const char *pattern, const char *file = "/dev/null", bool is_flushed = false)
{
    const auto logger = spdlog::basic_logger_st("orders", file, true);
    const auto zone = spdlog::pattern_time_type::utc;

    if (pattern && is_ours)
        logger->set_formatter(fastclock::spdlog_formatter(pattern, zone));
    else if (pattern)
        logger->set_pattern(pattern, zone);
    if (is_flushed)
        logger->flush_on(spdlog::level::info);
    if (is_ours)
        log_orders(fastclock::spdlog_logger(logger));
    else
        log_orders(logger);
}

constexpr const char *rfc3339_pattern = "%Y-%m-%dT%H:%M:%S.%FZ [%l] %v";

void with_spdlog_to_a_file(bool is_flushed)
{
    const std::string file = "/var/tmp/fastclock-bench." + std::to_string(getpid());

    with_spdlog(rfc3339_pattern, file.c_str(), is_flushed);
    std::remove(file.c_str());
}

struct showing_processor : sdk::SpanProcessor {
    std::unique_ptr<sdk::Recordable> MakeRecordable() noexcept override
    {
        return std::make_unique<sdk::SpanData>();
    }

    void OnStart(sdk::Recordable & /*unused*/,
                 const opentelemetry::trace::SpanContext & /*unused*/) noexcept override
    {
    }

    void OnEnd(std::unique_ptr<sdk::Recordable> &&span) noexcept override
    {
        const auto &data = static_cast<const sdk::SpanData &>(*span);
        if (is_shown)
            std::cout << data.GetStartTime().time_since_epoch().count() << " for "
                      << data.GetDuration().count() << '\n';
    }

    bool ForceFlush(std::chrono::microseconds /*unused*/) noexcept override
    {
        return true;
    }

    bool Shutdown(std::chrono::microseconds /*unused*/) noexcept override
    {
        return true;
    }
};

void with_opentelemetry()
{
    const auto provider = sdk::TracerProviderFactory::Create(std::make_unique<showing_processor>());
    const auto tracer = provider->GetTracer("orders");

    if (is_ours)
        run([&] {
            traced(*tracer, "work", [] { is_shown ? fastclock_test_clock_advance(250) : void(); });
        });
    else
        run([&] { tracer->StartSpan("work")->End(); });
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    const std::map<std::string, void (*)()> recipes = {
        {"text", text},
        {"line", hand_written_line},
        {"quill", with_quill},
        {"spdlog", [] { is_shown ? log_an_order() : with_spdlog(nullptr); }},
        {"spdlog-nano", [] { with_spdlog(rfc3339_pattern); }},
        {"spdlog-other", [] { with_spdlog("%c %v"); }},
        {"spdlog-buffered", [] { with_spdlog_to_a_file(false); }},
        {"spdlog-flushed", [] { with_spdlog_to_a_file(true); }},
        {"opentelemetry", with_opentelemetry}};
    const std::string form = argc == 3 ? argv[2] : "";

    is_ours = form != "standard";
    is_shown = form == "show";
    if (is_shown)
        fastclock_test_clock_start(1798761600123456789, 1);
    (form == "agreement" ? show_quills_agreement : recipes.at(argv[1]))();
}
