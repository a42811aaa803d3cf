/* The calls that reach another time daemon. Each can block for a quarter of a second. The
 * simulation and the fuzzer link their own. */
#ifndef FASTCLOCK_DAEMON_UTC_ASK_H
#define FASTCLOCK_DAEMON_UTC_ASK_H

#include "common/ns.h"

enum answer {
    ANSWERED,
    ABSENT, /* nothing is there */
    FAILED  /* something may be there, but it was silent, or its answer was malformed */
};

/* Sends one datagram to chronyd's monitoring port, and takes the reply. `*reply_bytes` is the room
 * for it, and then its length. */
enum answer ask_chrony(const uint8_t *request, size_t request_bytes, uint8_t *reply,
                       size_t *reply_bytes);

/* timesyncd's last exchange with its server, in microseconds. Zeros before its first. */
struct ntp_exchange {
    uint32_t leap;     /* RFC 5905's leap indicator */
    int32_t precision; /* of the server's clock: 2 to this power, in seconds */
    uint64_t root_delay_us, root_dispersion_us;
    uint64_t sent_us, received_us; /* by this host's realtime */
    uint64_t server_received_us, server_sent_us;
    bool is_spike; /* timesyncd did not act on it */
    uint64_t poll_interval_us;
};

enum answer ask_timesyncd(struct ntp_exchange *exchange);

/* Whether chronyd runs in this network namespace, even with its monitoring port turned off. */
bool ask_whether_chronyd_runs(void);

/* Closes whatever those have left open. */
void ask_nobody(void);

#endif
