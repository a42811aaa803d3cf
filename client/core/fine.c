#include "fine.h"

#include "attach.h"
#include "common/slot.h"
#include "lease.h"
#include "test_clock.h"

/* Carries a clamped monotonic time over to `clock`, which was read after the kernel's monotonic. */
static int64_t on_clock(const struct fastclock_segment *segment, const struct clamp *clamp,
                        enum fastclock_clock clock, int64_t kernel_monotonic_ns, int64_t kernel_ns)
{
    if (clock == FASTCLOCK_MONOTONIC)
        return clamp->monotonic_ns;
    if (clamp->state == CLAMP_LIVE || clamp->state == CLAMP_BEFORE_SLOT)
        return ns_plus(clamp->monotonic_ns, slot_offset_ns(&clamp->slot, clock));
    if (clamp->monotonic_ns == kernel_monotonic_ns)
        return kernel_ns;

    /* The daemon may have missed a step. After one back, its offset no longer applies; after one
     * forward, the kernel's time is the later of the two. */
    const int64_t offset_ns = FASTCLOCK_LOAD(segment->timeline.offset_ns[clock]);
    if (ns_minus(ns_plus(kernel_monotonic_ns, offset_ns), kernel_ns) > OFFSET_SLACK_NS)
        return kernel_ns;
    return later_of(kernel_ns, ns_plus(clamp->monotonic_ns, offset_ns));
}

/* Fills `reading` by the rules of the state in `gate`. Returns the kernel's time for `clock`. */
static int64_t fine_time_in_state(struct reader *reader, uint64_t gate, enum fastclock_clock clock,
                                  struct reading *reading)
{
    const struct fastclock_segment *segment = segment_of(reader);
    const int64_t kernel_monotonic_ns = system_clock_ns(CLOCK_MONOTONIC);
    const int64_t kernel_ns = clock == FASTCLOCK_MONOTONIC
                                  ? kernel_monotonic_ns
                                  : system_clock_ns(kernel_clock_id(clock));
    const int64_t floor_ns = fastclock_floor_ns(reader, FINE, kernel_monotonic_ns);
    struct clamp *clamp = &reading->clamp;

    *reading = (struct reading){.gate = gate, .clamp = {CLAMP_NONE, kernel_monotonic_ns}};
    if (follows_segment(gate)) {
        fastclock_clamp(segment, kernel_monotonic_ns, clamp);
        reading->steady_mult = FASTCLOCK_LOAD(segment->report.steady_mult);
    }
    reading->fast = may_open(gate) && clamp->state == CLAMP_LIVE && clamp->monotonic_ns >= floor_ns;
    /* A floor of 0 is none: a faked clock may be below it. */
    if (floor_ns != 0)
        clamp->monotonic_ns = later_of(clamp->monotonic_ns, floor_ns);
    reading->is_kernels = clamp->state == CLAMP_NONE && clamp->monotonic_ns == kernel_monotonic_ns;
    /* After a restore the segment may be another boot's, so ask the kernel. */
    reading->ns = clock == FASTCLOCK_MONOTONIC || shows_joined_boot(reader)
                      ? on_clock(segment, clamp, clock, kernel_monotonic_ns, kernel_ns)
                      : kernel_ns;
    return kernel_ns;
}

static void read_and_set_gate(struct reader *reader, enum fastclock_clock clock,
                              struct reading *reading)
{
    uint64_t gate, sum;
    int64_t kernel_ns;

    if (!FASTCLOCK_LOAD(reader->has_returned_time))
        __atomic_store_n(&reader->has_returned_time, true, __ATOMIC_SEQ_CST);
    do {
        sum = state_sum(reader->window, FINE);
        gate = fastclock_settled_gate(reader);
        kernel_ns = fine_time_in_state(reader, gate, clock, reading);
    } while (!fastclock_renew_lease(reader, gate, reading->clamp.monotonic_ns));

    /* A miss closes the gate. The inline read then does not even read the counter, and cannot take
     * an old slot for a new one when a counter that was reset comes round to it again. */
    fastclock_set_opening(reader, gate, GATE_RING,
                          reading->fast ? slot_cycles(&reading->clamp.slot) : 0);
    if (reading->is_kernels && !(gate & (GATE_RING | GATE_TEST_CLOCK)))
        cache_fallback(reader, sum, FINE, clock, kernel_ns);
}

void fastclock_full_read(struct reader *reader, enum fastclock_clock clock, struct reading *reading)
{
    /* Most misses with the gate open are passing ones, and need no system call. But the gate also
     * stays open while a process is idle, and meanwhile the file may have been replaced. */
    if (load_gate(reader) & GATE_RING) {
        read_and_set_gate(reader, clock, reading);
        if (reading->fast)
            return;
    }
    fastclock_try_attach_if_due(reader);
    fastclock_try_join(reader);
    read_and_set_gate(reader, clock, reading);
}

int64_t fastclock_full_read_ns(struct reader *reader, enum fastclock_clock clock)
{
    struct reading reading;

    if (!fastclock_renew_lease_quickly(reader, clock, &reading.ns) &&
        !test_clock_ns(reader, clock, &reading.ns))
        fastclock_full_read(reader, clock, &reading);
    return reading.ns;
}
