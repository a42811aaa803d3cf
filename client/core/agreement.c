#include "agreement.h"

#include "common/offsets.h"

/* The clocks' distances from each other differ under another boot, in a time namespace and under a
 * faked clock, by however little. */
enum fastclock_clock fastclock_disagreeing_clock(const struct fastclock_segment *segment)
{
    const int64_t *offset_ns = segment->timeline.offset_ns;
    int64_t realtime_offset_ns;

    if (!exact_realtime_offset(system_clock_ns, &realtime_offset_ns) ||
        realtime_offset_ns != FASTCLOCK_LOAD(offset_ns[FASTCLOCK_REALTIME]))
        return FASTCLOCK_REALTIME;

    int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    for (enum fastclock_clock clock = FASTCLOCK_REALTIME; clock < FASTCLOCK_CLOCKS; clock++) {
        const int64_t implied_ns =
            ns_minus(system_clock_ns(kernel_clock_id(clock)), FASTCLOCK_LOAD(offset_ns[clock]));
        const int64_t after_ns = system_clock_ns(CLOCK_MONOTONIC);
        if (ns_minus(before_ns, implied_ns) > OFFSET_SLACK_NS ||
            ns_minus(implied_ns, after_ns) > OFFSET_SLACK_NS)
            return clock;
        before_ns = after_ns;
    }
    return FASTCLOCK_CLOCKS;
}

/* The vDSO is asked on both sides of libc, since a coarse clock may move in between. */
static bool is_faked(clockid_t coarse_id)
{
    const int64_t kernel_ns = vdso_clock_ns(coarse_id);

    return system_clock_ns(coarse_id) != kernel_ns && vdso_clock_ns(coarse_id) == kernel_ns;
}

bool fastclock_clocks_are_faked(void)
{
    return is_faked(CLOCK_REALTIME_COARSE) || is_faked(CLOCK_MONOTONIC_COARSE);
}

bool fastclock_clocks_agree(const struct fastclock_segment *segment)
{
    return !fastclock_clocks_are_faked() &&
           fastclock_disagreeing_clock(segment) == FASTCLOCK_CLOCKS;
}
