#include "snapshot.h"

#include "common/slot.h"
#include "fine.h"
#include "test_clock.h"

/* Within fastclock_scale's range. It also ends a snapshot that slept through a suspend. */
#define SNAPSHOT_LIFE_NS (4 * NS_PER_S)
/* In cycle_last: the snapshot holds a test's time, which real time need not come after. */
#define HOLDS_TEST_TIME UINT64_MAX

static bool take_test_time(const struct reader *reader, struct fastclock_snapshot *snapshot)
{
    int64_t monotonic_ns;

    if (!test_clock_ns(reader, FASTCLOCK_MONOTONIC, &monotonic_ns))
        return false;
    *snapshot = (struct fastclock_snapshot){
        .cycle_last = HOLDS_TEST_TIME,
        .latest_ns = monotonic_ns,
        .realtime_offset_ns = FASTCLOCK_LOAD(reader->test_offset_ns),
    };
    return true;
}

void fastclock_reader_refresh(struct reader *reader, struct fastclock_snapshot *snapshot)
{
    const bool was_slow = !(load_gate(reader) & GATE_RING);
    struct reading reading = {.fast = false};

    if (take_test_time(reader, snapshot))
        return;
    if (snapshot->cycle_last == HOLDS_TEST_TIME)
        *snapshot = (struct fastclock_snapshot){0};

    /* On the kernel's clock every read comes here, so try the cheap way first. */
    if (was_slow)
        reading.ns = reader_ns(reader, reader->window, FASTCLOCK_MONOTONIC);
    if (!was_slow || (load_gate(reader) & GATE_RING))
        fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &reading);

    snapshot->base_ns = reading.ns;
    snapshot->latest_ns = later_of(snapshot->latest_ns, reading.ns);
    snapshot->valid_cycles = 0;
    if (!reading.fast) {
        exact_realtime_offset(system_clock_ns, &snapshot->realtime_offset_ns);
        return;
    }

    /* Not the slot's own mult, whose correction is right for one epoch only. */
    snapshot->mult = reading.steady_mult;
    snapshot->cycle_last = reading.clamp.counter;
    snapshot->realtime_offset_ns = slot_offset_ns(&reading.clamp.slot, FASTCLOCK_REALTIME);
    if (snapshot->mult)
        snapshot->valid_cycles = ((uint64_t)SNAPSHOT_LIFE_NS << FASTCLOCK_SHIFT) / snapshot->mult;
}
