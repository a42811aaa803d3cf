/* A coarse read that found no ticking daemon. The kernel's coarse clock can be several milliseconds
 * behind the daemon's last tick, so it is held until it has caught up. */
#include "common/offsets.h"
#include "common/slot.h"
#include "reader.h"

static int64_t kernel_coarse_ns(enum fastclock_clock clock)
{
    return system_clock_ns(clock == FASTCLOCK_REALTIME ? CLOCK_REALTIME_COARSE
                                                       : CLOCK_MONOTONIC_COARSE);
}

static int64_t on_clock(int64_t monotonic_ns, enum fastclock_clock clock)
{
    int64_t offset_ns = 0;

    if (clock == FASTCLOCK_REALTIME)
        exact_realtime_offset(system_clock_ns, &offset_ns);
    return ns_plus(monotonic_ns, offset_ns);
}

static uint64_t line_fingerprint(uint64_t owner, int64_t tick_ns)
{
    return owner + (uint64_t)tick_ns;
}

static int64_t checked_coarse_ns(struct reader *reader, enum fastclock_clock clock)
{
    fastclock_checked_ns(reader, FASTCLOCK_MONOTONIC); /* finds and joins the segment */

    /* The kernel first: a tick that we do not see below is later than these. */
    const int64_t kernel_monotonic_ns = kernel_coarse_ns(FASTCLOCK_MONOTONIC);
    const int64_t kernel_ns = kernel_coarse_ns(clock);
    const struct membership member = fastclock_membership(reader);
    const struct fastclock_coarse_line *line =
        member.mapping ? &member.mapping->segment->coarse : NULL;
    const uint64_t owner = line ? FASTCLOCK_LOAD(line->owner) : 0;
    const int64_t tick_ns = line ? FASTCLOCK_LOAD(line->time_ns[FASTCLOCK_MONOTONIC]) : 0;

    if (line && member.joined_at_ns != NOT_JOINED &&
        ns_minus(tick_ns, system_clock_ns(CLOCK_MONOTONIC)) <= FURTHEST_AHEAD_NS) {
        const bool ticking = owner & FASTCLOCK_OWNER_ALIVE;
        if (ticking && tick_ns >= member.joined_at_ns) {
            FASTCLOCK_STORE(reader->view->coarse, line);
            return FASTCLOCK_LOAD(line->time_ns[clock]);
        }
        const int64_t least_ns = later_of(tick_ns, member.joined_at_ns);
        if (ticking || least_ns > kernel_monotonic_ns)
            return on_clock(least_ns, clock);
    }
    shortcut_open(&reader->coarse,
                  membership_fingerprint(member.mapping, member.joined_at_ns) +
                      line_fingerprint(owner, tick_ns),
                  clock, kernel_ns);
    return kernel_ns;
}

/* The same shape as reader_ns. */
int64_t fastclock_reader_coarse_ns(struct reader *reader, enum fastclock_clock clock)
{
    const uint64_t unchanged = FASTCLOCK_LOAD(reader->coarse.fingerprint);
    const int64_t now_ns = kernel_coarse_ns(clock);
    const struct mapping *mapping = FASTCLOCK_LOAD(reader->mapping);
    uint64_t fingerprint = membership_fingerprint(NULL, NOT_JOINED);

    if (mapping) {
        const struct fastclock_coarse_line *line = &mapping->segment->coarse;
        fingerprint = membership_fingerprint(mapping, FASTCLOCK_LOAD(mapping->joined_at_ns)) +
                      line_fingerprint(FASTCLOCK_LOAD(line->owner),
                                       FASTCLOCK_LOAD(line->time_ns[FASTCLOCK_MONOTONIC]));
    }
    if (fingerprint == unchanged && shortcut_is_recent(&reader->coarse, clock, now_ns))
        return now_ns;
    return checked_coarse_ns(reader, clock);
}
