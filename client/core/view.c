#include "view.h"

#include "history_map.h"
#include "state.h"

/* The view points into the history's map, not the window. Those programs do not check the gate
 * after a read, so when the file changes, what they point at must become zeros and not another
 * segment. */
void fastclock_open_view(struct reader *reader)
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
