#include "fork.h"

#include "common/offsets.h"
#include "state.h"

void fastclock_before_fork(struct reader *reader)
{
    int64_t offset_ns;

    exact_realtime_offset(system_clock_ns, &offset_ns);
    FASTCLOCK_STORE(reader->forked_offset_ns, offset_ns);
    FASTCLOCK_STORE(reader->forked_at_ns, system_clock_ns(CLOCK_MONOTONIC_COARSE));
}

/* The child compares itself with its parent, and not with the segment, which may be behind on a
 * step. */
void fastclock_after_fork(struct reader *reader)
{
    const uint64_t gate = load_gate(reader);
    const bool is_earlier = system_clock_ns(CLOCK_MONOTONIC_COARSE) < reader->forked_at_ns;
    int64_t offset_ns;

    exact_realtime_offset(system_clock_ns, &offset_ns);
    /* The second test is for a step that came during the fork. */
    const bool has_same_monotonic =
        offset_ns == reader->forked_offset_ns ||
        offset_ns == FASTCLOCK_LOAD(segment_of(reader)->timeline.offset_ns[FASTCLOCK_REALTIME]);

    /* A thread that held the mapping lock does not exist in the child. The cached keys are for the
     * parent's clocks. */
    reader->is_mapping = false;
    memset(reader->cached, 0, sizeof reader->cached);
    if (is_earlier || state_of(gate) == JOINING)
        fastclock_undo_join(reader, !is_earlier);
    else if (follows_segment(gate))
        fastclock_change_state(reader, gate, has_same_monotonic ? FORKED : LEAVING);
}
