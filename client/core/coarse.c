/* The kernel's coarse clock can be several milliseconds behind the daemon's last tick, so when
 * the daemon stops ticking, the time stays at that tick until the kernel's has caught up. */
#include "coarse.h"

#include "fine.h"
#include "lease.h"
#include "test_clock.h"

enum coarse_source {
    FROM_TICK,
    FROM_FLOOR,
    FROM_KERNEL
};

/* Before Linux 6.15 the kernel's coarse clocks go back when a time daemon raises the rate, by a
 * share of one jiffy. A longer way back is a faked clock or a time namespace, and is followed. */
#define LONGEST_SLIP_NS (10 * NS_PER_MS)

/* The latest coarse monotonic time that the kernel has given this process. */
static int64_t without_slip(struct reader *reader, int64_t kernel_ns)
{
    int64_t latest_ns = FASTCLOCK_LOAD(reader->kernel_coarse_ns);

    /* The clock is read again, since this thread may have been frozen while others went on. */
    while (latest_ns < kernel_ns ||
           (latest_ns > kernel_ns &&
            ns_minus(latest_ns, system_clock_ns(CLOCK_MONOTONIC_COARSE)) > LONGEST_SLIP_NS))
        if (__atomic_compare_exchange_n(&reader->kernel_coarse_ns, &latest_ns, kernel_ns, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            return kernel_ns;
    return latest_ns;
}

/* A floor can be a whole lease ahead of the kernel, and realtime must not be taken there. */
static int64_t floor_on_clock(int64_t floor_ns, enum fastclock_clock clock)
{
    int64_t offset_ns;

    if (clock == FASTCLOCK_MONOTONIC)
        return floor_ns;
    exact_realtime_offset(system_clock_ns, &offset_ns);
    return earlier_of(ns_plus(floor_ns, offset_ns),
                      ns_plus(system_clock_ns(CLOCK_REALTIME), TICK_LEAD_NS));
}

/* The time by the rules of the state in `gate`. */
static enum coarse_source coarse_time_in_state(struct reader *reader, uint64_t gate,
                                               enum fastclock_clock clock, int64_t *ns)
{
    const struct fastclock_segment *segment = segment_of(reader);
    /* The kernel first: a tick that we do not see below is later than these. */
    const int64_t kernel_monotonic_ns = system_clock_ns(CLOCK_MONOTONIC_COARSE);
    *ns = clock == FASTCLOCK_MONOTONIC ? kernel_monotonic_ns
                                       : system_clock_ns(coarse_clock_id(clock));
    const int64_t floor_ns = fastclock_floor_ns(reader, COARSE, kernel_monotonic_ns);
    const bool has_owner = FASTCLOCK_LOAD(segment->coarse.owner) & FASTCLOCK_OWNER_ALIVE;
    const int64_t tick_ns = follows_segment(gate) ? fastclock_last_tick_ns(segment) : 0;
    const bool is_ticking = has_owner && tick_ns != 0;

    if (is_ticking && tick_ns >= floor_ns) {
        *ns = FASTCLOCK_LOAD(segment->coarse.time_ns[clock]);
        return FROM_TICK;
    }
    int64_t least_ns = later_of(tick_ns, floor_ns);
    if (!is_ticking) {
        const int64_t latest_ns = without_slip(reader, kernel_monotonic_ns);
        least_ns = least_ns == 0 ? latest_ns : later_of(least_ns, latest_ns);
        if (least_ns == kernel_monotonic_ns)
            return FROM_KERNEL;
    }
    *ns = floor_on_clock(least_ns, clock);
    return FROM_FLOOR;
}

int64_t fastclock_full_coarse_read_ns(struct reader *reader, enum fastclock_clock clock)
{
    enum coarse_source source;
    uint64_t gate, sum;
    int64_t ns;

    if (test_clock_ns(reader, clock, &ns))
        return ns;
    fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &(struct reading){0}); /* attaches, joins */
    /* A simulator may give each thread a time of its own, so nothing is clamped or cached. */
    if (FASTCLOCK_LOAD(reader->file_reason) == FASTCLOCK_REASON_PROGRAM_CLOCK)
        return system_clock_ns(coarse_clock_id(clock));
    do {
        sum = state_sum(reader->window, COARSE);
        gate = fastclock_settled_gate(reader);
        source = coarse_time_in_state(reader, gate, clock, &ns);
    } while (!fastclock_renew_lease(reader, gate, clock == FASTCLOCK_MONOTONIC ? ns : 0));

    fastclock_set_opening(reader, gate, FASTCLOCK_GATE_TICK,
                          source == FROM_TICK && may_open(gate) ? FASTCLOCK_GATE_TICK : 0);
    /* Cache only if libc and the vDSO agree; under libfaketime they differ. */
    if (source == FROM_KERNEL && !(gate & GATE_TEST_CLOCK) &&
        ns == vdso_clock_ns(coarse_clock_id(clock)))
        cache_fallback(reader, sum, COARSE, clock, ns);
    return ns;
}
