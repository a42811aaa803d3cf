/* Measurements from a cloud's hardware clock, which the hypervisor keeps on UTC. */
#ifndef FASTCLOCK_DAEMON_UTC_PHC_H
#define FASTCLOCK_DAEMON_UTC_PHC_H

#include "ask.h"

/* Starts as zeros. */
struct phc_source {
    bool is_found;
    int clock;
    char name[CLOCK_NAME_BYTES];
    struct measurement measurement; /* the last; zeros if there is none */
};

enum answer phc_report(struct phc_source *phc, const struct source_settings *settings,
                       struct source_report *report);

#endif
