/* The slow path that the inline reads of release 0.1 call. It keeps their view, of
 * <fastclock/view.h>, in step with the gate. */
#include "client/core/coarse.h"
#include "client/core/history_map.h"
#include "client/core/reader.h"
#include "client/core/state.h"
#include "process.h"

/* Opens whatever the gate has open. The view is closed where the gate is.
 *
 * The view points into the history's map, not the window. Those programs do not check the gate
 * after a read, so when the file changes, what they point at must become zeros and not another
 * segment. */
static void open_view(struct reader *reader)
{
    struct fastclock_view *view = reader->view;
    const uint64_t gate = load_gate(reader);
    const struct fastclock_segment *segment =
        gate & GATE_OPENINGS ? fastclock_map_history(reader, sizeof *segment, false) : NULL;

    if (!segment)
        return;
    if (gate & GATE_RING) {
        FASTCLOCK_STORE(view->epoch_cycles, gate & GATE_RING);
        __atomic_store_n(&view->ring, segment->ring, __ATOMIC_SEQ_CST);
    }
    if (gate & FASTCLOCK_GATE_TICK)
        __atomic_store_n(&view->coarse, &segment->coarse, __ATOMIC_SEQ_CST);
    if (load_gate(reader) != gate) {
        FASTCLOCK_STORE(view->ring, NULL);
        FASTCLOCK_STORE(view->coarse, NULL);
    }
}

int64_t fastclock_slow_ns(enum fastclock_clock clock)
{
    const int64_t ns = fastclock_missed_ns(clock);

    if (load_gate(own) & GATE_RING)
        open_view(own);
    return ns;
}

int64_t fastclock_slow_coarse_ns(enum fastclock_clock clock)
{
    if (clock != FASTCLOCK_MONOTONIC && clock != FASTCLOCK_REALTIME)
        return FASTCLOCK_UNKNOWN_NS;

    const int64_t ns = reader_coarse_ns(own, &fastclock_process_window, clock);
    if (load_gate(own) & FASTCLOCK_GATE_TICK)
        open_view(own);
    return ns;
}
