/* The part of a time's text that changes only once a second. */
#include "fastclock/format.h"

#include <errno.h>
#include <pthread.h>

#include "common/ns.h"
#include "process.h"

#define DAY_S 86400
#define MOST_OFFSET_MINUTES (24 * 60 - 1)
#define WHOLE_SECONDS_BYTES 19

const char *fastclock_formatter_fault(const struct fastclock_formatter *formatter)
{
    const struct fastclock_format_options *options = &formatter->options;

    if (options->precision < FASTCLOCK_NANOSECONDS || options->precision > FASTCLOCK_SECONDS)
        return "the precision must be seconds, milliseconds, microseconds or nanoseconds";
    if (options->offset_minutes != FASTCLOCK_LOCAL_ZONE &&
        (options->offset_minutes < -MOST_OFFSET_MINUTES ||
         options->offset_minutes > MOST_OFFSET_MINUTES))
        return "the offset from UTC must be less than 24 hours";
    return NULL;
}

/* localtime_r holds a lock of libc's that fork does not release, so a child that is forked
 * meanwhile hangs in its own first call. A fork therefore waits for this lock, which we hold round
 * the call. */
static pthread_mutex_t zone_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_zone(void)
{
    pthread_mutex_lock(&zone_lock);
}

static void unlock_zone(void)
{
    pthread_mutex_unlock(&zone_lock);
}

/* At first use, and not at loading: fork runs the newest handler first, and ours must come before
 * an allocator's, since localtime_r may allocate. */
static void make_forks_wait(void)
{
    static bool is_done;

    if (!__atomic_exchange_n(&is_done, true, __ATOMIC_ACQ_REL))
        fastclock_at_fork(lock_zone, unlock_zone, unlock_zone);
}

/* RFC 3339 has no seconds in an offset, as some zones had until 1972. They are dropped from the
 * offset and not from the time, so the text still names the right instant. It does so in UTC too,
 * which stands in where libc has no answer that can be written. */
int32_t fastclock_local_offset_minutes(int64_t second)
{
    const int saved_errno = errno;
    const time_t time = (time_t)second;
    struct tm local;

    make_forks_wait();
    lock_zone();
    const long minutes = time == second && localtime_r(&time, &local) ? local.tm_gmtoff / 60 : 0;
    unlock_zone();
    errno = saved_errno;
    return minutes >= -MOST_OFFSET_MINUTES && minutes <= MOST_OFFSET_MINUTES ? (int32_t)minutes : 0;
}

static void put_two_digits(char *text, uint32_t number)
{
    text[0] = (char)('0' + number / 10);
    text[1] = (char)('0' + number % 10);
}

/* Counting from 1 March 1600 puts each leap day last in its four years and its 400. In quarters of
 * a day, every century and every year of one then has the same length. */
static void put_second(char *text, int64_t second)
{
    const uint64_t since_s = (uint64_t)(second + INT64_C(135080) * DAY_S);
    const uint32_t quarters = (uint32_t)(since_s / DAY_S) * 4 + 3,
                   in_day = (uint32_t)(since_s % DAY_S);
    const uint32_t in_century = quarters % 146097 | 3, day = in_century % 1461 / 4;
    /* From March on, every five months have 153 days. */
    const uint32_t month = (5 * day + 2) / 153;
    const uint32_t year = 1600 + quarters / 146097 * 100 + in_century / 1461 + month / 10;

    memcpy(text, "0000-00-00T00:00:00.", WHOLE_SECONDS_BYTES + 2);
    put_two_digits(text, year / 100);
    put_two_digits(text + 2, year % 100);
    put_two_digits(text + 5, (month + 2) % 12 + 1);
    put_two_digits(text + 8, day - (153 * month + 2) / 5 + 1);
    put_two_digits(text + 11, in_day / 3600);
    put_two_digits(text + 14, in_day / 60 % 60);
    put_two_digits(text + 17, in_day % 60);
}

/* Returns its length. */
static uint16_t put_zone(char text[8], int32_t minutes)
{
    const uint32_t size = (uint32_t)(minutes < 0 ? -minutes : minutes);

    memcpy(text, minutes == 0 ? "Z\0\0\0\0\0\0" : minutes < 0 ? "-00:00\0" : "+00:00\0", 8);
    if (minutes == 0)
        return 1;
    put_two_digits(text + 1, size / 60);
    put_two_digits(text + 4, size % 60);
    return 6;
}

bool fastclock_missed_second(struct fastclock_formatter *formatter, int64_t realtime_ns)
{
    const int64_t second = realtime_ns / NS_PER_S - (realtime_ns % NS_PER_S < 0);
    const int32_t digits = 3 * (FASTCLOCK_SECONDS - (formatter->options.precision & 3));
    int32_t minutes = formatter->options.offset_minutes;

    if (fastclock_formatter_fault(formatter)) {
        errno = EINVAL;
        return false;
    }
    if (minutes == FASTCLOCK_LOCAL_ZONE)
        minutes = fastclock_local_offset_minutes(second);
    put_second(formatter->second, second + (int64_t)minutes * 60);
    formatter->zone_at = (uint16_t)(WHOLE_SECONDS_BYTES + (digits > 0) + digits);
    formatter->length = (uint16_t)(formatter->zone_at + put_zone(formatter->zone, minutes));
    formatter->kept_options = formatter->options;
    formatter->second_ns = (uint64_t)second * NS_PER_S;
    /* The first and last seconds reach past int64_t's range, and would wrap to each other. */
    formatter->kept_ns =
        second < INT64_MIN / NS_PER_S || second == INT64_MAX / NS_PER_S ? 0 : NS_PER_S;
    return true;
}
