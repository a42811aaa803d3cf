/* A process's state off the fast path. No read waits for another, so any thread or signal handler
 * can enter at any point. */
#ifndef FASTCLOCK_CLIENT_CORE_READER_H
#define FASTCLOCK_CLIENT_CORE_READER_H

#include "system.h"

/* The fine clocks are in order among themselves, and so are the coarse ones. */
enum resolution {
    FINE,
    COARSE,
    RESOLUTIONS
};

struct reader {
    /* state.c */
    struct fastclock_window *window;
    int64_t floor_ns[RESOLUTIONS]; /* monotonic: the process returns no time before this */
    bool has_returned_time;        /* until it has, there is nothing to go back from */

    /* attach.c and lease.c */
    uint64_t joined_boot;
    int64_t lease_end_ns; /* monotonic: no read under a lease has returned a later time */
    /* The segment's, when realtime's offset was first seen to differ from ours. */
    int64_t verifying_heartbeat_ns;
    int64_t verifying_offset_ns;

    /* fallback_cache.h */
    uint64_t cached[RESOLUTIONS][FASTCLOCK_CLOCKS];

    /* coarse.c */
    int64_t kernel_coarse_ns;

    /* attach.c */
    bool is_mapping;                   /* the lock of history_map.h */
    bool no_retry;                     /* no file may be opened or mapped any more */
    bool is_not_installed;             /* only fastclock_attach looks for the segment */
    bool is_embedded;                  /* the window shows an embedded clock's segment */
    void (*end_embedded)(void);        /* null unless its thread is in this process */
    int64_t attach_tried_ns;           /* monotonic; 0 before the first try */
    enum fastclock_reason file_reason; /* what the last try found at the path */
    struct opened_file window_file;    /* with its last known size */

    /* history_map.c. The two maps are used in turn, so that a thread which is still reading the
     * last one meets only zeros, and never another file. */
    struct history_map history_maps[2];
    const struct history_map *history_map; /* the one that maps window_file, or null */
    unsigned history_maps_made;
    int64_t history_map_failed_ns;

    /* test_clock.h */
    int64_t test_monotonic_ns;
    int64_t test_offset_ns;
    enum fastclock_sync test_sync;
    int64_t test_error_ns;
    bool test_is_elsewhere; /* the Rust crate keeps its own clocks, and needs only a closed gate */
};

static inline const struct fastclock_segment *segment_of(const struct reader *reader)
{
    return &reader->window->page.segment;
}

/* The work of the public calls, for any reader: the simulation has many. */

/* snapshot.c */
void fastclock_reader_refresh(struct reader *reader, struct fastclock_snapshot *snapshot);

/* status.c */
/* Why a process that has not joined this segment would be slow. */
enum fastclock_reason fastclock_daemons_reason(const struct fastclock_segment *segment);
enum fastclock_reason fastclock_reader_reason(struct reader *reader);
void fastclock_reader_status(struct reader *reader, struct fastclock_status_info *status);

/* true_time.c */
enum fastclock_sync fastclock_reader_true_time(struct reader *reader,
                                               struct fastclock_interval *interval);
bool fastclock_reader_wait_until_past(struct reader *reader, int64_t realtime_ns,
                                      int64_t timeout_ns);

#endif
