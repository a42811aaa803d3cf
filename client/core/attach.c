#include "attach.h"

#include "common/slot.h"
#include "history_map.h"

/* A daemon that has been silent for this long may have a successor on another file. */
#define DESERTED_AFTER_NS NS_PER_S

/* Other processes may still be reading the old segment's last slots. To give the same time as they
 * do, this one stays on it until those slots have run out. */
static bool has_slots_to_come(const struct reader *reader)
{
    struct clamp clamp;

    fastclock_clamp(segment_of(reader), system_clock_ns(CLOCK_MONOTONIC), &clamp);
    return clamp.state != CLAMP_NONE && clamp.state != CLAMP_DAMAGED;
}

SELDOM_RUN bool fastclock_leave_window(struct reader *reader, bool at_once)
{
    uint64_t gate = fastclock_settled_gate(reader);

    if (follows_segment(gate) && !at_once && has_slots_to_come(reader))
        return false;
    if (follows_segment(gate))
        fastclock_change_state(reader, gate, LEAVING);
    gate = fastclock_settled_gate(reader);
    if (follows_segment(gate) || !fastclock_change_state(reader, gate, DETACHED))
        return false;
    fastclock_drop_history_maps(reader);
    return true;
}

SELDOM_RUN void fastclock_watch_window(struct reader *reader, const struct opened_file *file,
                                       bool is_embedded)
{
    reader->window_file = *file;
    FASTCLOCK_STORE(reader->is_embedded, is_embedded);
    while (!fastclock_change_state(reader, load_gate(reader), WATCHING))
        continue;
}

static enum fastclock_reason change_over(struct reader *reader, const struct opened_file *file)
{
    if (!fastclock_leave_window(reader, reader->is_embedded))
        return FASTCLOCK_REASON_FAST;
    if (!fastclock_system_map_window(reader->window, file))
        return FASTCLOCK_REASON_NO_RESOURCES;
    fastclock_watch_window(reader, file, false);
    return FASTCLOCK_REASON_FAST;
}

/* A program that moves its .bss to huge pages leaves a copy of the page in place of our mapping. */
static bool shows_stale_copy(const struct reader *reader, const struct opened_file *file)
{
    return FASTCLOCK_LOAD(segment_of(reader)->report.heartbeat_ns) < file->heartbeat_ns;
}

static bool is_long_from(int64_t heartbeat_ns, int64_t now_ns)
{
    return (uint64_t)ns_minus(now_ns, heartbeat_ns) + DESERTED_AFTER_NS > 2 * DESERTED_AFTER_NS;
}

/* Whether no daemon keeps this segment up, which also holds for an empty window. The heartbeat must
 * be old by both clocks, since a time namespace moves monotonic, and a step moves realtime. */
static bool is_deserted(const struct fastclock_segment *segment)
{
    const int64_t heartbeat_ns = FASTCLOCK_LOAD(segment->report.heartbeat_ns);

    return FASTCLOCK_LOAD(segment->report.pid) == 0 ||
           (is_long_from(heartbeat_ns, system_clock_ns(CLOCK_MONOTONIC)) &&
            is_long_from(ns_plus(heartbeat_ns,
                                 FASTCLOCK_LOAD(segment->timeline.offset_ns[FASTCLOCK_REALTIME])),
                         system_clock_ns(CLOCK_REALTIME)));
}

/* Our own thread can have been silent only because the whole process was stopped. */
bool fastclock_is_kept_embedded(const struct reader *reader)
{
    return FASTCLOCK_LOAD(reader->is_embedded) &&
           (FASTCLOCK_LOAD(reader->end_embedded)
                ? FASTCLOCK_LOAD(segment_of(reader)->report.pid) != 0
                : !is_deserted(segment_of(reader)));
}

static SELDOM_RUN void attach(struct reader *reader)
{
    /* It is for the embedded clock to say when the daemon's segment is as good as its own. */
    if (fastclock_is_kept_embedded(reader))
        return;

    struct opened_file file;
    enum fastclock_reason reason = fastclock_system_open(&file);

    /* The packages make the segment's folder at boot. So if it has been missing from the first try
     * on, fastclock is not installed, and no daemon is going to come. */
    if (reader->attach_tried_ns == 0 || reader->is_not_installed)
        FASTCLOCK_STORE(reader->is_not_installed, reason == FASTCLOCK_REASON_SEGMENT_MISSING &&
                                                      !fastclock_system_has_folder());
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

SELDOM_RUN void fastclock_try_attach(struct reader *reader)
{
    if (begin_mapping(reader, false)) {
        attach(reader);
        end_mapping(reader);
    }
}

/* A program's filter may kill it for an open, so a read makes none that could not help. */
void fastclock_try_attach_if_due(struct reader *reader)
{
    if (!FASTCLOCK_LOAD(reader->no_retry) && !FASTCLOCK_LOAD(reader->is_not_installed) &&
        !is_too_soon(FASTCLOCK_LOAD(reader->attach_tried_ns)) && is_deserted(segment_of(reader)))
        fastclock_try_attach(reader);
}

void fastclock_attach_last_time(struct reader *reader)
{
    __atomic_store_n(&reader->no_retry, true, __ATOMIC_SEQ_CST);

    void (*end_embedded)(void) = __atomic_load_n(&reader->end_embedded, __ATOMIC_SEQ_CST);
    if (end_embedded)
        end_embedded();
    if (!begin_mapping(reader, true))
        return;
    attach(reader);
    fastclock_map_largest_history(reader);
    end_mapping(reader);
}

/* Whether the daemon publishes, by slot or by tick, roughly the time that our kernel gives. */
static bool time_agrees(const struct fastclock_segment *segment)
{
    const int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    int64_t published_ns, tolerance_ns;
    struct clamp clamp;

    fastclock_clamp(segment, before_ns, &clamp);
    if (clamp.state == CLAMP_LIVE) {
        published_ns = clamp.monotonic_ns;
        tolerance_ns = slot_length_ns(&clamp.slot) / 2;
    } else if (FASTCLOCK_LOAD(segment->coarse.owner) & FASTCLOCK_OWNER_ALIVE) {
        published_ns = FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]);
        tolerance_ns = FASTCLOCK_LOAD(segment->coarse.interval_ns);
    } else {
        return false;
    }
    return ns_minus(before_ns, published_ns) <= tolerance_ns &&
           ns_minus(published_ns, system_clock_ns(CLOCK_MONOTONIC)) <= tolerance_ns;
}

void fastclock_try_join(struct reader *reader)
{
    const struct fastclock_segment *segment = segment_of(reader);
    const uint64_t gate = fastclock_settled_gate(reader), boot = boot_of(segment);

    if (state_of(gate) == WATCHING && time_agrees(segment) && fastclock_clocks_agree(segment)) {
        FASTCLOCK_STORE(reader->joined_boot, boot);
        fastclock_change_state(reader, gate, JOINING);
    }
}
