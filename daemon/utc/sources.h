/* Finds out which time daemon can be asked, and asks it. This can block, so a thread of its own
 * runs it. */
#ifndef FASTCLOCK_DAEMON_UTC_SOURCES_H
#define FASTCLOCK_DAEMON_UTC_SOURCES_H

#include "chrony.h"
#include "kernel.h"
#include "timesyncd.h"

/* How often sources_report is called. */
#define SOURCE_INTERVAL_NS NS_PER_S

struct sources {
    enum fastclock_time_source wanted; /* NONE to take whichever is there */
    enum fastclock_time_source present;
    int64_t answered_at_ns; /* raw: when a time daemon last answered, or else when we began */
    int64_t search_due_ns;
    struct chrony_source chrony;
    struct timesyncd_source timesyncd;
    struct kernel_source kernel;
};

/* Starts as zeros. Call this first, and again at each reload. */
void sources_configure(struct sources *sources, enum fastclock_time_source wanted);

void sources_report(struct sources *sources, struct source_report *report);

#endif
