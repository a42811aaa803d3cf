/* The housekeeping thread's watch for a guest's pauses. It chooses the clock, reads it when that is
 * due, and hands the main thread what it shows. */
#ifndef FASTCLOCK_DAEMON_GUEST_WATCH_H
#define FASTCLOCK_DAEMON_GUEST_WATCH_H

#include "mailbox.h"

/* Starts as zeros, but for a watch that the last daemon saved. Its times are raw. */
struct guest_watch {
    struct pause_watch watch;
    bool has_kvm_clock;
    int kvm_clock; /* N in /dev/ptpN */
    int64_t search_due_ns, read_due_ns;
    bool is_announced;
};

/* Reads the clock if that is due. Returns how long it is until the next reading. */
int64_t guest_watch_run(struct guest_watch *guest, struct mailbox *mailbox);

#endif
