/* A process's state off the fast path. No read waits for another, so any thread or signal handler
 * can enter at any point. */
#ifndef FASTCLOCK_CORE_READER_H
#define FASTCLOCK_CORE_READER_H

#include "system.h"

/* The fine clocks and the coarse ones are each in order among themselves. */
enum grain {
    FINE,
    COARSE,
    GRAINS
};

struct reader {
    /* standing.c */
    struct fastclock_window *window;
    int64_t floor_ns[GRAINS]; /* monotonic: the process tells no time before this */
    bool told_time;           /* it has returned some time, which it must not go back from */

    /* cached.h */
    uint64_t cached[GRAINS][FASTCLOCK_CLOCKS];

    /* coarse.c */
    int64_t kernel_coarse_ns;

    /* look.c. Only the thread that has set is_mapping opens or maps a file. */
    bool is_mapping;
    bool never_look;
    int64_t looked_ns;                 /* 0 before the first look */
    enum fastclock_reason file_reason; /* what the last look found */
    struct segment_file shown;         /* the file in the window, with its last known size */
    struct archive archives[2];        /* used in turn, so that a slow reader meets only zeros */
    const struct archive *archive;     /* the one that maps `shown`, or null */
    unsigned archives_made;
    int64_t archive_failed_ns;

    /* view.c */
    struct fastclock_view *view;

    /* fork.c: the parent's coarse clocks */
    int64_t forked_at_ns;
    int64_t forked_offset_ns;

    /* test_clock.h */
    int64_t test_monotonic_ns;
    int64_t test_offset_ns;
    enum fastclock_sync test_sync;
    int64_t test_error_ns;
};

static inline const struct fastclock_segment *segment_of(const struct reader *reader)
{
    return &reader->window->page.segment;
}

#endif
