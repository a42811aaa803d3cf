/* Finding a segment, coming to trust it, and changing over to it without a step back. */
#include "common/offsets.h"
#include "common/slot.h"
#include "reader.h"

/* The changeover is a Dekker pattern: a joining thread stores JOINING and then loads told_time,
 * while a reading thread stores told_time and then loads the membership. One of the two must see
 * the other's store, which takes sequential consistency. */
#define LOAD_IN_ORDER(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define REPLACE(word, expected, value)                                                  \
    __atomic_compare_exchange_n(&(word), &(expected), (value), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)

static bool is_same_file(const struct mapping *a, const struct mapping *b)
{
    return a && a->device == b->device && a->inode == b->inode;
}

/* Whether the old segment can still be ahead of the kernel, so that leaving it could go back. */
static bool still_holds(const struct mapping *mapping)
{
    struct hold hold;

    if (!mapping || LOAD_IN_ORDER(mapping->joined_at_ns) == NOT_JOINED)
        return false;
    fastclock_hold(mapping->segment, system_clock_ns(CLOCK_MONOTONIC), &hold);
    return hold.state != HOLD_RELEASED && hold.state != HOLD_DAMAGED;
}

void fastclock_look(struct reader *reader)
{
    struct mapping *current = LOAD_IN_ORDER(reader->mapping);
    struct mapping *fresh;

    FASTCLOCK_STORE(reader->file_reason, fastclock_system_map(current, &fresh));
    if (!fresh)
        return;

    /* The same file is mapped again when its history has grown. */
    const bool same_file = is_same_file(current, fresh);
    if (same_file)
        fresh->joined_at_ns = LOAD_IN_ORDER(current->joined_at_ns);
    if ((!same_file && still_holds(current)) || !REPLACE(reader->mapping, current, fresh)) {
        fastclock_system_unmap(fresh);
        return;
    }
    FASTCLOCK_STORE(reader->view->coarse, NULL);
}

/* Whichever thread moves looked_ns does the looking; the others carry on with the kernel's time. */
void fastclock_look_if_due(struct reader *reader, int64_t now_ns)
{
    int64_t looked_ns = LOAD_IN_ORDER(reader->looked_ns);
    const int64_t since_ns = ns_minus(now_ns, looked_ns);

    if (FASTCLOCK_LOAD(reader->never_look))
        return;
    if (looked_ns != 0 && since_ns > -LOOK_INTERVAL_NS && since_ns < LOOK_INTERVAL_NS)
        return;
    if (REPLACE(reader->looked_ns, looked_ns, now_ns))
        fastclock_look(reader);
}

/* The clocks' distances from each other differ under another boot, in a time namespace and under a
 * faked clock, by however little. */
bool fastclock_offsets_agree(const struct fastclock_segment *segment)
{
    const int64_t *offset_ns = segment->timeline.offset_ns;
    int64_t realtime_offset_ns;

    if (!exact_realtime_offset(system_clock_ns, &realtime_offset_ns) ||
        realtime_offset_ns != FASTCLOCK_LOAD(offset_ns[FASTCLOCK_REALTIME]))
        return false;

    int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    for (enum fastclock_clock clock = FASTCLOCK_REALTIME; clock < FASTCLOCK_CLOCKS; clock++) {
        const int64_t implied_ns =
            ns_minus(system_clock_ns(kernel_clock_id(clock)), FASTCLOCK_LOAD(offset_ns[clock]));
        const int64_t after_ns = system_clock_ns(CLOCK_MONOTONIC);
        if (ns_minus(before_ns, implied_ns) > OFFSET_SLACK_NS ||
            ns_minus(implied_ns, after_ns) > OFFSET_SLACK_NS)
            return false;
        before_ns = after_ns;
    }
    return true;
}

/* Whether the daemon is telling, by slot or by tick, about the time that our kernel tells. */
static bool time_agrees(const struct fastclock_segment *segment)
{
    const int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    int64_t published_ns, tolerance_ns;
    struct hold hold;

    fastclock_hold(segment, before_ns, &hold);
    if (hold.state == HOLD_LIVE) {
        published_ns = hold.monotonic_ns;
        tolerance_ns = slot_length_ns(&hold.slot) / 2;
    } else if (fastclock_line_read(&segment->coarse, FASTCLOCK_MONOTONIC, &published_ns)) {
        tolerance_ns = FASTCLOCK_LOAD(segment->coarse.interval_ns);
    } else {
        return false;
    }
    return ns_minus(before_ns, published_ns) <= tolerance_ns &&
           ns_minus(published_ns, system_clock_ns(CLOCK_MONOTONIC)) <= tolerance_ns;
}

void fastclock_try_to_join(struct reader *reader)
{
    struct mapping *mapping = LOAD_IN_ORDER(reader->mapping);
    int64_t not_joined = NOT_JOINED;

    if (mapping && LOAD_IN_ORDER(mapping->joined_at_ns) == NOT_JOINED &&
        time_agrees(mapping->segment) && fastclock_offsets_agree(mapping->segment) &&
        REPLACE(mapping->joined_at_ns, not_joined, JOINING))
        fastclock_membership(reader);
}

/* Any thread that finds a join under way finishes it. The kernel's time, read now, is later than
 * any that a thread returned before it saw JOINING. */
struct membership fastclock_membership(struct reader *reader)
{
    struct membership membership = {LOAD_IN_ORDER(reader->mapping), NOT_JOINED};

    if (!membership.mapping)
        return membership;
    membership.joined_at_ns = LOAD_IN_ORDER(membership.mapping->joined_at_ns);
    if (membership.joined_at_ns == JOINING) {
        const int64_t least_ns =
            LOAD_IN_ORDER(reader->told_time) ? later_of(system_clock_ns(CLOCK_MONOTONIC), 1) : 1;
        if (REPLACE(membership.mapping->joined_at_ns, membership.joined_at_ns, least_ns))
            membership.joined_at_ns = least_ns;
    }
    return membership;
}

/* For a process with one thread whose clocks are no longer the ones that it joined with. */
void fastclock_leave(struct reader *reader)
{
    FASTCLOCK_STORE(reader->view->ring, NULL);
    FASTCLOCK_STORE(reader->view->coarse, NULL);
    if (reader->mapping)
        FASTCLOCK_STORE(reader->mapping->joined_at_ns, NOT_JOINED);
}
