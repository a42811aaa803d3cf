/* A process's state off the fast path. Nothing here locks or waits, so any thread or signal handler
 * can enter at any point. */
#ifndef FASTCLOCK_READER_H
#define FASTCLOCK_READER_H

#include "common/offsets.h"
#include "hold.h"
#include "system.h"

/* How often a process on the kernel's clock looks for a segment. */
#define LOOK_INTERVAL_NS (200 * NS_PER_MS)
/* Room for the error in an offset that is sampled, not exact. */
#define OFFSET_SLACK_NS (2 * NS_PER_US)

/* Lets a read return the kernel's time as it is, while nothing has changed since a full check. */
struct shortcut {
    uint64_t fingerprint;
    int64_t checked_ns[FASTCLOCK_CLOCKS];
};

struct reader {
    struct fastclock_view *view;
    struct mapping *mapping;
    enum fastclock_reason file_reason; /* what the last look found */
    int64_t looked_ns;                 /* 0 before the first */
    bool never_look;
    bool told_time; /* it has returned some time, which it must not go back from */
    struct shortcut fine;
    struct shortcut coarse;
};

extern struct reader fastclock_process_reader;

/* The mapping in use, and whether this process follows it yet. */
struct membership {
    struct mapping *mapping;
    int64_t joined_at_ns; /* NOT_JOINED, or the least time that the process may tell */
};

/* attach.c */
void fastclock_look(struct reader *reader);
void fastclock_look_if_due(struct reader *reader, int64_t now_ns);
bool fastclock_offsets_agree(const struct fastclock_segment *segment);
void fastclock_try_to_join(struct reader *reader);
struct membership fastclock_membership(struct reader *reader);
void fastclock_leave(struct reader *reader);

/* fallback.c */
struct reading {
    struct membership membership;
    struct hold hold;
    int64_t ns;
    bool fast;
};
void fastclock_full_read(struct reader *reader, enum fastclock_clock clock,
                         struct reading *reading);
int64_t fastclock_checked_ns(struct reader *reader, enum fastclock_clock clock);

/* coarse.c, snapshot.c, convert.c, status.c: the public calls, for any reader */
int64_t fastclock_reader_coarse_ns(struct reader *reader, enum fastclock_clock clock);
void fastclock_reader_refresh(struct reader *reader, struct fastclock_snapshot *snapshot);
size_t fastclock_reader_convert(struct reader *reader, const uint64_t *counters, int64_t *ns,
                                size_t count);
enum fastclock_reason fastclock_reader_reason(struct reader *reader);
void fastclock_reader_status(struct reader *reader, struct fastclock_status_info *status);

/* Never 0, which is what a shortcut holds before its first full check. */
static inline uint64_t membership_fingerprint(const struct mapping *mapping, int64_t joined_at_ns)
{
    return (uintptr_t)mapping + (uint64_t)joined_at_ns + 1;
}

/* Unsigned, so that a step in either direction ends the shortcut. */
static inline bool shortcut_is_recent(const struct shortcut *shortcut, enum fastclock_clock clock,
                                      int64_t now_ns)
{
    return (uint64_t)ns_minus(now_ns, FASTCLOCK_LOAD(shortcut->checked_ns[clock])) <
           LOOK_INTERVAL_NS;
}

/* Stores only on a change: other threads are reading this line. */
static inline void shortcut_open(struct shortcut *shortcut, uint64_t fingerprint,
                                 enum fastclock_clock clock, int64_t now_ns)
{
    if (!shortcut_is_recent(shortcut, clock, now_ns))
        FASTCLOCK_STORE(shortcut->checked_ns[clock], now_ns);
    if (FASTCLOCK_LOAD(shortcut->fingerprint) != fingerprint)
        FASTCLOCK_STORE(shortcut->fingerprint, fingerprint);
}

/* `unchanged` is the shortcut's fingerprint, loaded before the kernel's time was read. If it
 * matches now, afterwards, then it held at that time. */
static inline bool fine_shortcut_holds(const struct reader *reader, uint64_t unchanged,
                                       enum fastclock_clock clock, int64_t kernel_ns)
{
    const struct mapping *mapping = FASTCLOCK_LOAD(reader->mapping);
    const uint64_t fingerprint =
        mapping ? membership_fingerprint(mapping, FASTCLOCK_LOAD(mapping->joined_at_ns)) +
                      ring_fingerprint(mapping->segment)
                : membership_fingerprint(NULL, NOT_JOINED);

    return fingerprint == unchanged && shortcut_is_recent(&reader->fine, clock, kernel_ns);
}

/* The slow path. Inline, because with no daemon every read comes this way. */
static inline int64_t reader_ns(struct reader *reader, enum fastclock_clock clock)
{
    const uint64_t unchanged = FASTCLOCK_LOAD(reader->fine.fingerprint);
    const int64_t kernel_ns = system_clock_ns(kernel_clock_id(clock));

    if (fine_shortcut_holds(reader, unchanged, clock, kernel_ns))
        return kernel_ns;
    return fastclock_checked_ns(reader, clock);
}

#endif
