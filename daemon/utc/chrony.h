/* Measurements from chrony: the last sample of each source that it is willing to select. */
#ifndef FASTCLOCK_DAEMON_UTC_CHRONY_H
#define FASTCLOCK_DAEMON_UTC_CHRONY_H

#include "ask.h"
#include "measurement.h"

struct chrony_source {
    /* Raw. A sample from before this may be from before a step that nobody saw. */
    int64_t watched_since_ns;
    uint32_t sequence;
};

enum answer chrony_report(struct chrony_source *chrony, struct source_report *report);

#endif
