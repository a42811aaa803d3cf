// RFC 3339 text for std::chrono. Needs C++11. See fastclock(3).
#ifndef FASTCLOCK_FORMAT_HPP
#define FASTCLOCK_FORMAT_HPP

#include <stdexcept>

#include <fastclock.hpp>
#include <fastclock/format.h>

namespace fastclock
{

enum class precision {
    seconds = FASTCLOCK_SECONDS,
    milliseconds = FASTCLOCK_MILLISECONDS,
    microseconds = FASTCLOCK_MICROSECONDS,
    nanoseconds = FASTCLOCK_NANOSECONDS
};

// In place of an offset: the process's own zone.
struct local_zone_t {
};
constexpr local_zone_t local_zone{};

// A time as text. It holds its own characters, and allocates nothing.
class time_text
{
public:
    const char *data() const noexcept
    {
        return characters_;
    }
    const char *c_str() const noexcept
    {
        return characters_;
    }
    std::size_t size() const noexcept
    {
        return size_;
    }
    const char *begin() const noexcept
    {
        return characters_;
    }
    const char *end() const noexcept
    {
        return characters_ + size_;
    }

private:
    friend class rfc3339_formatter;

    time_text(fastclock_formatter &formatter, int64_t ns) noexcept
        : size_(fastclock_format_rfc3339(&formatter, ns, characters_))
    {
    }

    char characters_[FASTCLOCK_RFC3339_BYTES];
    std::size_t size_;
};

// One thread's formatter. A bad option throws std::invalid_argument.
class rfc3339_formatter
{
public:
    explicit rfc3339_formatter(precision digits = precision::nanoseconds,
                               std::chrono::minutes offset = {})
        : rfc3339_formatter(digits, offset.count() > -INT32_MAX && offset.count() < INT32_MAX
                                        ? static_cast<int32_t>(offset.count())
                                        : INT32_MAX)
    {
    }

    rfc3339_formatter(precision digits, local_zone_t /*unused*/)
        : rfc3339_formatter(digits, FASTCLOCK_LOCAL_ZONE)
    {
    }

    time_text operator()(system_clock::time_point time) noexcept
    {
        return {formatter_, time.time_since_epoch().count()};
    }

private:
    rfc3339_formatter(precision digits, int32_t offset_minutes) : formatter_()
    {
        formatter_.options = {static_cast<int32_t>(digits), offset_minutes};
        if (const char *fault = fastclock_formatter_fault(&formatter_))
            throw std::invalid_argument(fault);
    }

    fastclock_formatter formatter_;
};

} // namespace fastclock

#endif
