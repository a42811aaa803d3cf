/* How far this host's time can be from UTC, as a client gets it: in words, and as JSON. */
#ifndef FASTCLOCK_CTL_STATUS_UTC_H
#define FASTCLOCK_CTL_STATUS_UTC_H

#include "common/text.h"
#include "common/utc_text.h"
#include "ctl/output.h"

struct utc {
    enum fastclock_sync state;
    struct fastclock_interval interval;
    int64_t width_ns;
    int64_t error_ns;          /* the most that the realtime which clients read is from UTC */
    const char *source;        /* empty if no daemon names one */
    const struct doubt *doubt; /* why, if the state is unknown */
    struct fastclock_reference reference;
};

void observe_utc(const struct fastclock_segment *segment, struct utc *utc);
const char *utc_text(const struct utc *utc, char *out, size_t size);
void put_utc(json_object *object, const struct utc *utc);

#endif
