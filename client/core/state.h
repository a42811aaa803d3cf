/* The client's state machine, which says whose time a process returns: the kernel's or the
 * segment's.
 *
 *   DETACHED --map--> WATCHING --agrees--> JOINING --floors--> FOLLOWING <--> VERIFYING
 *       ^              |    ^                                      |              |
 *       +--new file----+    +--floors-- LEAVING <--new file, or----+--------------+
 *                                                  other clocks
 *
 * The state shares the gate's word, with a count of its changes. A read counts only if the word had
 * the same state at its end as at its start. So a thread that changes the state, and then works out
 * the latest time that can have been returned in the old one, has covered every read. That time
 * becomes the floor. Any thread that meets JOINING or LEAVING finishes the change itself, so none
 * waits for another. */
#ifndef FASTCLOCK_CLIENT_CORE_STATE_H
#define FASTCLOCK_CLIENT_CORE_STATE_H

#include "agreement.h"
#include "clamp.h"

enum reader_state {
    DETACHED,  /* the window is empty, or being replaced; the time is the kernel's */
    WATCHING,  /* it shows a segment that is not trusted yet; the time is still the kernel's */
    JOINING,   /* the floors are being raised to the kernel's time */
    FOLLOWING, /* the time is the segment's; only now may the gate be open */
    VERIFYING, /* likewise, but the clocks differ, perhaps only by a step not yet published */
    LEAVING    /* the floors are being raised to the segment's time */
};

/* The gate's openings are the bits that let an inline read run: the fine one, and the coarse. */
#define GATE_RING UINT64_C(0xffffffff)
#define GATE_OPENINGS (GATE_RING | FASTCLOCK_GATE_TICK)
#define GATE_TEST_CLOCK (UINT64_C(1) << 33)
#define GATE_STATE_SHIFT 34
#define GATE_STATE (UINT64_C(7) << GATE_STATE_SHIFT)
#define GATE_ONE_CHANGE (UINT64_C(1) << 37)

#define REPLACE(word, expected, value)                                                  \
    __atomic_compare_exchange_n(&(word), &(expected), (value), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)

/* Sequentially consistent. A reader stores has_returned_time and then loads the gate, while a
 * joiner stores the gate and then loads has_returned_time; one of the two must see the other's
 * store. */
static inline uint64_t load_gate(const struct reader *reader)
{
    return __atomic_load_n(&reader->window->gate, __ATOMIC_SEQ_CST);
}

static inline enum reader_state state_of(uint64_t gate)
{
    return (enum reader_state)((gate & GATE_STATE) >> GATE_STATE_SHIFT);
}

static inline bool follows_segment(uint64_t gate)
{
    return state_of(gate) == FOLLOWING || state_of(gate) == VERIFYING;
}

static inline bool may_open(uint64_t gate)
{
    return state_of(gate) == FOLLOWING && !(gate & GATE_TEST_CLOCK);
}

/* Whether nothing but the openings has changed since `gate` was loaded. */
static inline bool state_is_unchanged(const struct reader *reader, uint64_t gate)
{
    return ((load_gate(reader) ^ gate) & ~GATE_OPENINGS) == 0;
}

/* A change of state closes the gate too. False if another thread has changed the state since `gate`
 * was loaded. */
bool fastclock_change_state(struct reader *reader, uint64_t gate, enum reader_state state);

/* Sets one of the openings to `value`, or closes it with 0, unless the state has changed. */
void fastclock_set_opening(struct reader *reader, uint64_t gate, uint64_t opening, uint64_t value);

void fastclock_set_test_clock(struct reader *reader, bool on);

/* The gate, once it is neither JOINING nor LEAVING. */
uint64_t fastclock_settled_gate(struct reader *reader);

/* A floor, given the kernel's monotonic time that was just read; 0 if there is none. Load it
 * before reading the segment. */
int64_t fastclock_floor_ns(struct reader *reader, enum resolution resolution, int64_t kernel_ns);

/* The daemon's last tick; 0 if there is none, or it is further ahead than it can be. */
int64_t fastclock_last_tick_ns(const struct fastclock_segment *segment);

#endif
