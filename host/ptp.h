/* What the daemon's settings, its sources and the tool all need to know of PTP on a host. */
#ifndef FASTCLOCK_HOST_PTP_H
#define FASTCLOCK_HOST_PTP_H

#include "common/ns.h"

/* glob(3) patterns, with braces. ptp4l's read-only socket is in the first place on Debian, in the
 * second upstream, and in the third under timemaster. Its other socket takes commands. */
#define PTP4L_SOCKETS "/run/{ptp4lro,ptp/ptp4lro,timemaster/ptp4lro.*.socket}"
#define PTP4L_COMMAND_SOCKETS "/run/{ptp4l,ptp/ptp4l,timemaster/ptp4l.*.socket}"

/* As long as a Unix socket's path can be. */
#define PTP_PATH_BYTES 108

/* Whom true time asks. Zeros mean `auto` throughout. */
struct source_settings {
    enum fastclock_time_source wanted;
    bool has_ptp_domain;
    uint8_t ptp_domain;
    char ptp_socket[PTP_PATH_BYTES];
    char phc_device[PTP_PATH_BYTES];
};

#endif
