// fastclock's clock and text for spdlog 1.10 or later. The log's bytes stay as they were.
#ifndef FASTCLOCK_SPDLOG_HPP
#define FASTCLOCK_SPDLOG_HPP

#include <iterator>
#include <memory>
#include <string>

#include <spdlog/pattern_formatter.h>
#include <spdlog/spdlog.h>

#include <fastclock/format.hpp>

namespace fastclock
{
namespace detail
{

// One flag in place of the dozen that make a date and a time. spdlog itself writes each new second,
// so the zone is its own; only the digits after the second are ours.
class spdlog_time_flag : public spdlog::custom_flag_formatter
{
public:
    spdlog_time_flag(std::string pattern, size_t digits, spdlog::pattern_time_type zone)
        : pattern_(std::move(pattern)), digits_(digits), zone_(zone), stock_(pattern_, zone, "")
    {
    }

    void format(const spdlog::details::log_msg &message, const std::tm & /*unused*/,
                spdlog::memory_buf_t &out) override
    {
        const int64_t ns = std::chrono::nanoseconds(message.time.time_since_epoch()).count();

        if (second_ns_ < 0 || ns < second_ns_ || ns - second_ns_ >= 1000000000) {
            text_.clear();
            stock_.format(message, text_);
            second_ns_ = ns < 0 ? -1 : ns - ns % 1000000000;
            out.append(text_.data(), text_.data() + text_.size());
            return;
        }
        const auto fraction = static_cast<uint32_t>(ns - second_ns_);
        const uint64_t rest = fastclock_eight_digits(fraction / 10000 % 10000, fraction % 10000);
        char digits[9] = {static_cast<char>('0' + fraction / 100000000)};

        memcpy(digits + 1, &rest, sizeof rest);
        const size_t at = out.size(), whole = text_.size() - digits_;
        out.resize(at + whole + sizeof digits);
        memcpy(&out[at], text_.data(), whole);
        memcpy(&out[at + whole], digits, sizeof digits);
        out.resize(at + text_.size());
    }

    std::unique_ptr<custom_flag_formatter> clone() const override
    {
        return spdlog::details::make_unique<spdlog_time_flag>(pattern_, digits_, zone_);
    }

private:
    std::string pattern_;
    size_t digits_;
    spdlog::pattern_time_type zone_;
    spdlog::pattern_formatter stock_;
    spdlog::memory_buf_t text_;
    int64_t second_ns_ =
        -1; // where the second of text_ begins; negative if it may not be used again
};

// The length of the date and time that begin there, such as %Y-%m-%dT%H:%M:%S.%e; or 0.
inline size_t spdlog_time_length(const std::string &pattern, size_t at, size_t &digits)
{
    size_t end = at;
    const auto take = [&](const std::string &text) {
        const bool is_there = pattern.compare(end, text.size(), text) == 0;
        end += is_there ? text.size() : 0;
        return is_there;
    };

    if (!take("%Y-%m-%d") || !(take("T") || take(" ")) || !(take("%H:%M:%S") || take("%T")))
        return 0;
    digits = take(".%e") || take(",%e") ? 3 : take(".%f") ? 6 : take(".%F") ? 9 : 0;
    return end - at;
}

} // namespace detail

// For set_formatter, in place of set_pattern with the same arguments.
inline std::unique_ptr<spdlog::formatter>
spdlog_formatter(std::string pattern,
                 spdlog::pattern_time_type zone = spdlog::pattern_time_type::local)
{
    constexpr char flag = '\x01'; // one that spdlog does not use
    spdlog::pattern_formatter::custom_flags flags;

    for (size_t at = pattern.find('%'); at != std::string::npos; at = pattern.find('%', at + 2)) {
        size_t digits = 0;
        if (const size_t length = detail::spdlog_time_length(pattern, at, digits)) {
            flags[flag] = spdlog::details::make_unique<detail::spdlog_time_flag>(
                pattern.substr(at, length), digits, zone);
            pattern.replace(at, length, {'%', flag});
            break;
        }
    }
    return spdlog::details::make_unique<spdlog::pattern_formatter>(
        pattern, zone, spdlog::details::os::default_eol, std::move(flags));
}

// A logger whose lines are stamped by a plain read. It has the logging calls of the pointer that it
// is made from, so it also works with the SPDLOG_LOGGER_ macros.
class spdlog_logger
{
public:
    explicit spdlog_logger(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger))
    {
    }

    const spdlog_logger *operator->() const noexcept
    {
        return this;
    }

    // For levels, sinks and flushing.
    spdlog::logger &stock() const noexcept
    {
        return *logger_;
    }

    template <typename First, typename... Rest>
    void log(spdlog::source_loc where, spdlog::level::level_enum level,
             spdlog::format_string_t<First, Rest...> format, First &&first, Rest &&...rest) const
    {
        if (!is_wanted(level))
            return;
        spdlog::memory_buf_t text;
#ifndef SPDLOG_NO_EXCEPTIONS
        try {
#endif
            spdlog::fmt_lib::format_to(std::back_inserter(text), format, std::forward<First>(first),
                                       std::forward<Rest>(rest)...);
#ifndef SPDLOG_NO_EXCEPTIONS
        } catch (...) {
            // spdlog meets the same error, and gives it to the logger's own handler.
            return logger_->log(where, level, format, std::forward<First>(first),
                                std::forward<Rest>(rest)...);
        }
#endif
        logger_->log(system_clock::now(), where, level, {text.data(), text.size()});
    }

    template <typename Message>
    void log(spdlog::source_loc where, spdlog::level::level_enum level,
             const Message &message) const
    {
        log_one(where, level, message, std::is_convertible<Message, spdlog::string_view_t>());
    }

#define FASTCLOCK_SPDLOG_LEVEL(name, value)                                                        \
    template <typename First, typename... Rest>                                                    \
    void name(spdlog::format_string_t<First, Rest...> format, First &&first, Rest &&...rest) const \
    {                                                                                              \
        log({}, value, format, std::forward<First>(first), std::forward<Rest>(rest)...);           \
    }                                                                                              \
    template <typename Message> void name(const Message &message) const                            \
    {                                                                                              \
        log({}, value, message);                                                                   \
    }
    FASTCLOCK_SPDLOG_LEVEL(trace, spdlog::level::trace)
    FASTCLOCK_SPDLOG_LEVEL(debug, spdlog::level::debug)
    FASTCLOCK_SPDLOG_LEVEL(info, spdlog::level::info)
    FASTCLOCK_SPDLOG_LEVEL(warn, spdlog::level::warn)
    FASTCLOCK_SPDLOG_LEVEL(error, spdlog::level::err)
    FASTCLOCK_SPDLOG_LEVEL(critical, spdlog::level::critical)
#undef FASTCLOCK_SPDLOG_LEVEL

private:
    bool is_wanted(spdlog::level::level_enum level) const
    {
        return logger_->should_log(level) || logger_->should_backtrace();
    }

    void log_one(spdlog::source_loc where, spdlog::level::level_enum level,
                 spdlog::string_view_t text, std::true_type /*is text*/) const
    {
        if (is_wanted(level))
            logger_->log(system_clock::now(), where, level, text);
    }

    template <typename Value>
    void log_one(spdlog::source_loc where, spdlog::level::level_enum level, const Value &value,
                 std::false_type /*is text*/) const
    {
        log(where, level, "{}", value);
    }

    std::shared_ptr<spdlog::logger> logger_;
};

} // namespace fastclock

#endif
