/* Finds out which sources of true time are there, and asks each. This can block, so a thread of its
 * own runs it. */
#ifndef FASTCLOCK_DAEMON_UTC_SOURCES_H
#define FASTCLOCK_DAEMON_UTC_SOURCES_H

#include "chrony.h"
#include "kernel.h"
#include "phc.h"
#include "ptp4l.h"
#include "timesyncd.h"

/* The usual wait between two rounds. */
#define SOURCE_INTERVAL_NS NS_PER_S

/* What is kept of one row of the table of sources. */
struct source {
    enum answer answer;          /* the last */
    int64_t due_ns;              /* raw: it is not asked again before this */
    int64_t silent_since_ns;     /* raw; 0 unless its last answer failed */
    struct source_report report; /* the last */
};

struct sources {
    struct source_settings settings;
    enum fastclock_time_source last_source; /* of the first report, when there was last one */
    int64_t answered_at_ns; /* raw: when a source last answered, or else when we began */
    int64_t search_due_ns;
    bool has_found_ptp4l;
    struct source rows[SOURCE_ROWS];
    struct ptp4l_source ptp4ls[MOST_PTP4LS];
    struct phc_source phc;
    struct chrony_source chrony;
    struct timesyncd_source timesyncd;
    struct kernel_source kernel;
};

/* Starts as zeros. Call this first, and again at each reload. */
void sources_configure(struct sources *sources, const struct source_settings *settings);

/* One round. Returns how long to wait before the next. */
int64_t sources_report(struct sources *sources, struct source_reports *reports);

#endif
