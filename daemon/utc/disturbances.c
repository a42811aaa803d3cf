#include "disturbances.h"

#include <stdlib.h>

/* Raw and the RTC each keep within 500 ppm of their nominal rates. */
#define DRIFT_DIVISOR 1000
/* The kernel sets the RTC to realtime's whole second, at a half or a whole second. */
#define SET_WITHIN_NS (1600 * NS_PER_MS)

/* The kernel copies a synchronised realtime to the RTC. But if realtime has jumped too, a time
 * daemon may just have made up for a pause. */
static bool was_set_by_kernel(const struct rtc_reading *then, const struct rtc_reading *now)
{
    const int64_t ahead_ns = now->rtc_ns - now->realtime_ns;

    return now->follows_realtime && ahead_ns > -SET_WITHIN_NS &&
           ahead_ns < SET_WITHIN_NS - NS_PER_S &&
           llabs(now->realtime_ns - then->realtime_ns - (now->raw_ns - then->raw_ns)) <
               NS_PER_S / 2;
}

/* The RTC moves in whole seconds, so only a second beyond raw's time is certainly a jump. */
static bool shows_pause(const struct rtc_reading *then, const struct rtc_reading *now)
{
    const int64_t elapsed_ns = now->raw_ns - then->raw_ns;
    const int64_t doubt_ns = NS_PER_S + elapsed_ns / DRIFT_DIVISOR + then->blur_ns + now->blur_ns;

    return then->raw_ns != 0 && now->raw_ns != 0 &&
           llabs(now->rtc_ns - then->rtc_ns - elapsed_ns) > doubt_ns &&
           !was_set_by_kernel(then, now);
}

struct pause pause_between(const struct witnesses *then, const struct witnesses *now)
{
    if (now->boottime_offset_ns != then->boottime_offset_ns)
        return (struct pause){"suspend", now->boottime_offset_ns - then->boottime_offset_ns};
    if (then->has_vmclock && now->has_vmclock && now->disruption_marker != then->disruption_marker)
        return (struct pause){"restore", 0};
    if (shows_pause(&then->rtc, &now->rtc))
        return (struct pause){"pause", now->rtc.rtc_ns - then->rtc.rtc_ns -
                                           (now->rtc.raw_ns - then->rtc.raw_ns)};
    return (struct pause){0};
}
