/* Fills a snapshot, one thread's private copy of the clock's parameters. */
#include "reader.h"

#include "common/slot.h"
#include "fine.h"
#include "test_clock.h"

/* A snapshot checks no lease, so it lasts no longer than one. */
#define SNAPSHOT_LIFE_NS (500 * NS_PER_MS)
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

/* While monotonic stands at a floor, which can be for a whole lease, realtime runs on. */
static int64_t slow_realtime_offset_ns(struct reader *reader, int64_t monotonic_ns)
{
    int64_t offset_ns;

    if (monotonic_ns == FASTCLOCK_LOAD(reader->floor_ns[FINE]))
        return ns_minus(fastclock_full_read_ns(reader, FASTCLOCK_REALTIME), monotonic_ns);
    exact_realtime_offset(system_clock_ns, &offset_ns);
    return offset_ns;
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
    /* Like a floor, it follows a clock that has gone back by over a second. */
    if (reading.ns > snapshot->latest_ns ||
        ns_minus(snapshot->latest_ns, reading.ns) > FURTHEST_AHEAD_NS)
        snapshot->latest_ns = reading.ns;
    snapshot->valid_cycles = 0;
    if (!reading.fast) {
        snapshot->realtime_offset_ns = slow_realtime_offset_ns(reader, reading.ns);
        return;
    }

    /* Not the slot's own mult, whose correction is right for one epoch only. */
    snapshot->mult = reading.steady_mult;
    snapshot->cycle_last = reading.clamp.counter;
    snapshot->realtime_offset_ns = slot_offset_ns(&reading.clamp.slot, FASTCLOCK_REALTIME);
    if (snapshot->mult)
        snapshot->valid_cycles = ((uint64_t)SNAPSHOT_LIFE_NS << FASTCLOCK_SHIFT) / snapshot->mult;
}
