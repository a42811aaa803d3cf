/* A time as RFC 3339 text, such as 2027-01-01T00:00:00.000000000Z, for less than the kernel takes
 * to give a number. See fastclock(3). */
#ifndef FASTCLOCK_FORMAT_H
#define FASTCLOCK_FORMAT_H

#include <string.h>

#include <fastclock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The room that a call needs. It may write anywhere in that, also past the text's zero byte. */
#define FASTCLOCK_RFC3339_BYTES 40

/* 9, 6, 3 or no digits after the second. Those beyond are cut off, not rounded. */
enum fastclock_precision {
    FASTCLOCK_NANOSECONDS,
    FASTCLOCK_MICROSECONDS,
    FASTCLOCK_MILLISECONDS,
    FASTCLOCK_SECONDS
};

/* For offset_minutes: the process's own zone, from localtime_r. */
#define FASTCLOCK_LOCAL_ZONE INT32_MIN

/* One thread's formatter. Zeros mean UTC and nine digits. The two options may be changed between
 * calls. */
struct fastclock_formatter {
    struct fastclock_format_options {
        int32_t precision;      /* an enum fastclock_precision */
        int32_t offset_minutes; /* east of UTC, from -1439 to 1439; or FASTCLOCK_LOCAL_ZONE */
    } options;

    /* The rest is the library's: the text of the last second that it met. */
    struct fastclock_format_options kept_options;
    uint64_t second_ns; /* where that second begins */
    uint32_t kept_ns;   /* its length; 0 if the text may not be used again */
    uint16_t zone_at, length;
    char second[24];
    char zone[8];
    uint64_t reserved[2];
};

/* Null if the options are good, or else a sentence that says what is wrong with them. */
FASTCLOCK_EXPORT const char *fastclock_formatter_fault(const struct fastclock_formatter *formatter);

/* Not for programs: works out the text of that time's second. False for a bad option. */
FASTCLOCK_EXPORT bool fastclock_missed_second(struct fastclock_formatter *formatter,
                                              int64_t realtime_ns);

/* Eight digits in one word, the first in its lowest byte. Each step splits every lane in two, by a
 * multiplication that is exact for the numbers which that lane can hold. */
FASTCLOCK_HELPER uint64_t fastclock_eight_digits(uint32_t high_four, uint32_t low_four)
{
    const uint64_t fours = high_four | FASTCLOCK_CAST(uint64_t, low_four) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = (fours << 16) - hundreds * ((100 << 16) - 1);
    const uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    const uint64_t digits = ((twos << 8) - tens * ((10 << 8) - 1)) | UINT64_C(0x3030303030303030);

    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(digits) : digits;
}

/* Writes any time, with a zero byte after it, and returns the text's length. An offset of zero is
 * written as Z. With a bad option the text is empty, the length is 0 and errno is EINVAL; otherwise
 * errno is left alone. Unless the zone is the local one it is safe in a signal handler, given a
 * formatter that the interrupted code is not using. */
FASTCLOCK_INLINE size_t fastclock_format_rfc3339(struct fastclock_formatter *formatter,
                                                 int64_t realtime_ns,
                                                 char text[FASTCLOCK_RFC3339_BYTES])
{
    const uint64_t ns = FASTCLOCK_CAST(uint64_t, realtime_ns);

    if (FASTCLOCK_UNLIKELY(ns - formatter->second_ns >= formatter->kept_ns ||
                           memcmp(&formatter->options, &formatter->kept_options,
                                  sizeof formatter->options) != 0) &&
        !fastclock_missed_second(formatter, realtime_ns)) {
        text[0] = '\0';
        return 0;
    }

    const uint32_t fraction = FASTCLOCK_CAST(uint32_t, ns - formatter->second_ns);
    const uint32_t first_five = fraction / 10000, first = fraction / 100000000;
    const uint64_t rest =
        fastclock_eight_digits(first_five - first * 10000, fraction - first_five * 10000);
    const size_t zone_at = formatter->zone_at, length = formatter->length;

    /* All nine digits are written, and then the zone over those that are not wanted. */
    memcpy(text, formatter->second, sizeof formatter->second);
    text[20] = FASTCLOCK_CAST(char, '0' + first);
    memcpy(text + 21, &rest, sizeof rest);
    memcpy(text + zone_at, formatter->zone, sizeof formatter->zone);
    return length;
}

#ifdef __cplusplus
}
#endif

#endif
