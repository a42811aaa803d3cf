/* The client's state machine: where a process stands with the segment in its window.
 *
 *   DETACHED --map--> WATCHING --agrees--> JOINING --floors--> FOLLOWING <--> FORKED
 *       ^              |    ^                                      |            |
 *       +--new file----+    +--floors-- LEAVING <--new file--------+------------+
 *
 * The standing shares the gate's word, with a count of its changes. A read counts only if the word
 * had the same standing at its end as at its start. So a thread that changes the standing, and then
 * works out the latest time that can have been told under the old one, has covered every read. That
 * time becomes the floor. Any thread that meets JOINING or LEAVING finishes the change itself, so
 * none waits for another. */
#ifndef FASTCLOCK_CORE_STANDING_H
#define FASTCLOCK_CORE_STANDING_H

#include "hold.h"
#include "reader.h"

enum standing {
    DETACHED,  /* the window is empty, or being replaced; the time is the kernel's */
    WATCHING,  /* it shows a segment that is not trusted yet; the time is still the kernel's */
    JOINING,   /* the floors are being raised to the kernel's time */
    FOLLOWING, /* the time is the segment's; only now may the gate be open */
    FORKED,    /* likewise, but this child has yet to see that its clocks are its parent's */
    LEAVING    /* the floors are being raised to the segment's time */
};

#define GATE_RING UINT64_C(0xffffffff)
#define GATE_OPENINGS (GATE_RING | FASTCLOCK_GATE_TICK)
#define GATE_TEST_CLOCK (UINT64_C(1) << 33)
#define GATE_STANDING_SHIFT 34
#define GATE_STANDING (UINT64_C(7) << GATE_STANDING_SHIFT)
#define GATE_ONE_CHANGE (UINT64_C(1) << 37)

/* Room for the error in an offset that is sampled, not exact. */
#define OFFSET_SLACK_NS (2 * NS_PER_US)

/* Sequentially consistent. A reader stores told_time and then loads the gate, while a joiner stores
 * the gate and then loads told_time; one of the two must see the other's store. */
static inline uint64_t load_gate(const struct reader *reader)
{
    return __atomic_load_n(&reader->window->gate, __ATOMIC_SEQ_CST);
}

static inline enum standing standing_of(uint64_t gate)
{
    return (enum standing)((gate & GATE_STANDING) >> GATE_STANDING_SHIFT);
}

static inline bool follows_segment(uint64_t gate)
{
    return standing_of(gate) == FOLLOWING || standing_of(gate) == FORKED;
}

static inline bool may_open(uint64_t gate)
{
    return standing_of(gate) == FOLLOWING && !(gate & GATE_TEST_CLOCK);
}

/* Whether nothing but the openings has changed since `gate` was loaded. */
static inline bool still_stands(const struct reader *reader, uint64_t gate)
{
    return ((load_gate(reader) ^ gate) & ~GATE_OPENINGS) == 0;
}

/* Closes the gate too. False if another thread has changed the standing since `gate` was loaded. */
bool fastclock_change_standing(struct reader *reader, uint64_t gate, enum standing standing);

/* Sets one of the openings to `value`, or closes it with 0, unless the standing has changed. */
void fastclock_set_opening(struct reader *reader, uint64_t gate, uint64_t opening, uint64_t value);

void fastclock_set_test_clock(struct reader *reader, bool on);

/* The gate, once it is neither JOINING nor LEAVING. */
uint64_t fastclock_settled_gate(struct reader *reader);

/* Moves on from WATCHING or FORKED, if the segment now gives the evidence for that. */
void fastclock_reconsider(struct reader *reader);

/* For a process with one thread: back to WATCHING, as if no time had been told from the segment. */
void fastclock_undo_join(struct reader *reader, bool keep_floors);

/* The first clock whose offset in the segment is not this process's, or FASTCLOCK_CLOCKS. */
enum fastclock_clock fastclock_disagreeing_clock(const struct fastclock_segment *segment);

/* The daemon's last tick; 0 if there is none, or it is further ahead than it can be. */
int64_t fastclock_last_tick_ns(const struct fastclock_segment *segment);

#endif
