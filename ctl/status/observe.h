/* The clock as a client gets it, and the daemon's report beside it. */
#ifndef FASTCLOCK_CTL_STATUS_OBSERVE_H
#define FASTCLOCK_CTL_STATUS_OBSERVE_H

#include "utc.h"

struct observation {
    struct fastclock_status_info status;
    struct utc utc;
    bool has_segment;
    bool from_other_boot;
    struct fastclock_segment segment; /* zeros without one */
    bool daemon_running;
    bool pid_is_foreign;  /* it is in another pid namespace, and may be some other process's here */
    uint64_t quota_ppm;   /* of a core, if a CPU quota has lately stopped the running daemon */
    int64_t tai_offset_s; /* the kernel's; 0 if nobody has set it */
    int64_t daemon_age_ns;
    int64_t epoch_ns; /* 0 with an empty ring */
};

void observe(const char *segment_path, struct observation *observation);

/* For a command that runs on: a read beyond the end of a truncated segment would end it by SIGBUS.
 */
void outlive_truncation(void);

/* A copy of the file's first page. Returns FASTCLOCK_REASON_FAST, or why it is no segment. */
enum fastclock_reason read_segment(const char *path, struct fastclock_segment *segment);

/* Why clients are fast or not, after waiting out an epoch that a running daemon has missed. */
enum fastclock_reason settled_reason(void);

const char *verdict_name(uint32_t verdict);

/* What `status` and `check` say when the kernel's TAI offset is 0. */
#define TAI_UNSET \
    "the kernel's TAI offset was never set, so TAI reads give UTC, which is 37 s behind"
#define TAI_ADVICE \
    "if programs read TAI, give chrony 'leapsectz right/UTC', or give ntpd a leapfile"

/* The totals in the daemon's report. */
struct event_total {
    const char *name;
    uint64_t value;
};

#define EVENT_TOTALS 10

void list_events(const struct fastclock_report *report, struct event_total totals[EVENT_TOTALS]);
void put_events(json_object *object, const struct fastclock_report *report);

#endif
