#include "common/offsets.h"
#include "common/slot.h"
#include "reader.h"

/* Within fastclock_scale's range. It also ends a snapshot that slept through a suspend. */
#define SNAPSHOT_LIFE_NS (4 * NS_PER_S)

void fastclock_reader_refresh(struct reader *reader, struct fastclock_snapshot *snapshot)
{
    const bool was_slow = !FASTCLOCK_LOAD(reader->view->ring);
    struct reading reading = {.fast = false};

    /* On the kernel's clock every read comes here, so try the cheap way first. */
    if (was_slow)
        reading.ns = reader_ns(reader, FASTCLOCK_MONOTONIC);
    if (!was_slow || FASTCLOCK_LOAD(reader->view->ring))
        fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &reading);

    snapshot->base_ns = reading.ns;
    snapshot->latest_ns = later_of(snapshot->latest_ns, reading.ns);
    snapshot->valid_cycles = 0;
    if (!reading.fast) {
        exact_realtime_offset(system_clock_ns, &snapshot->realtime_offset_ns);
        return;
    }

    /* Not the slot's own mult, whose steering is right for one epoch only. */
    snapshot->mult = FASTCLOCK_LOAD(reading.membership.mapping->segment->report.steady_mult);
    snapshot->cycle_last = reading.hold.counter;
    snapshot->realtime_offset_ns = slot_offset_ns(&reading.hold.slot, FASTCLOCK_REALTIME);
    if (snapshot->mult)
        snapshot->valid_cycles = ((uint64_t)SNAPSHOT_LIFE_NS << FASTCLOCK_SHIFT) / snapshot->mult;
}
