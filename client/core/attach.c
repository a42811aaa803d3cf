#include "attach.h"

#include "history_map.h"

/* Other processes may still be reading the old segment's last slots. To give the same time as they
 * do, this one stays on it until those slots have run out. */
static bool has_slots_to_come(const struct reader *reader)
{
    struct clamp clamp;

    fastclock_clamp(segment_of(reader), system_clock_ns(CLOCK_MONOTONIC), &clamp);
    return clamp.state != CLAMP_NONE && clamp.state != CLAMP_DAMAGED;
}

/* False if the old segment still has slots, or another thread has just joined it. */
static bool detach(struct reader *reader)
{
    uint64_t gate = fastclock_settled_gate(reader);

    if (follows_segment(gate) && has_slots_to_come(reader))
        return false;
    /* Programs of release 0.1 read the history's maps through the view, and do not check the gate.
     * So those are blanked before the floors are worked out, or such a read could pass a floor. */
    fastclock_drop_history_maps(reader);
    if (follows_segment(gate))
        fastclock_change_state(reader, gate, LEAVING);
    gate = fastclock_settled_gate(reader);
    return !follows_segment(gate) && fastclock_change_state(reader, gate, DETACHED);
}

static enum fastclock_reason change_over(struct reader *reader, const struct opened_file *file)
{
    if (!detach(reader))
        return FASTCLOCK_REASON_FAST;
    if (!fastclock_system_map_window(reader->window, file))
        return FASTCLOCK_REASON_NO_RESOURCES;
    reader->window_file = *file;
    while (!fastclock_change_state(reader, load_gate(reader), WATCHING))
        continue;
    return FASTCLOCK_REASON_FAST;
}

/* A program that moves its .bss to huge pages leaves a copy of the page in place of our mapping. */
static bool shows_stale_copy(const struct reader *reader, const struct opened_file *file)
{
    return FASTCLOCK_LOAD(segment_of(reader)->report.heartbeat_ns) < file->heartbeat_ns;
}

static void attach(struct reader *reader)
{
    struct opened_file file;
    enum fastclock_reason reason = fastclock_system_open(&file);

    FASTCLOCK_STORE(reader->attach_tried_ns, system_clock_ns(CLOCK_MONOTONIC));
    if (reason == FASTCLOCK_REASON_FAST) {
        if (!is_in_window(reader, &file))
            reason = change_over(reader, &file);
        else if (shows_stale_copy(reader, &file) &&
                 !fastclock_system_map_window(reader->window, &file))
            reason = FASTCLOCK_REASON_NO_RESOURCES;
        fastclock_system_close(&file);
    }
    FASTCLOCK_STORE(reader->file_reason, reason);
}

void fastclock_try_attach(struct reader *reader)
{
    if (begin_mapping(reader, false)) {
        attach(reader);
        end_mapping(reader);
    }
}

void fastclock_try_attach_if_due(struct reader *reader)
{
    if (!FASTCLOCK_LOAD(reader->no_retry) && !is_too_soon(FASTCLOCK_LOAD(reader->attach_tried_ns)))
        fastclock_try_attach(reader);
}

void fastclock_attach_last_time(struct reader *reader)
{
    FASTCLOCK_STORE(reader->no_retry, true);
    if (!begin_mapping(reader, true))
        return;
    attach(reader);
    fastclock_map_largest_history(reader);
    end_mapping(reader);
}
