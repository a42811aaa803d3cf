/* The calls that reach another time daemon or a hardware clock. Each can block. The
 * simulation and the fuzzer link their own. */
#ifndef FASTCLOCK_DAEMON_UTC_ASK_H
#define FASTCLOCK_DAEMON_UTC_ASK_H

#include "daemon/utc/measurement.h"
#include "host/ptp.h"

/* How long another daemon may take to answer. */
#define TIMEOUT_US 250000

enum answer {
    ANSWERED,
    ABSENT,  /* nothing is there */
    FAILED,  /* something may be there, but it was silent, or its answer was malformed */
    UNUSABLE /* it is there, and its report says why it cannot be read */
};

/* For the structs of chrony's and PTP's messages. */
#define PACKED __attribute__((packed))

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

/* Gives those of ptp4l's read-only sockets that exist, each once: the one named, or else the usual
 * ones. */
size_t ask_for_ptp4l_sockets(const char *named, char paths[MOST_PTP4LS][PTP_PATH_BYTES]);

#define PTP_REQUEST_BYTES 54

/* Sends `count` requests, and then hands each reply to `hear`, until that returns false. `link` is
 * below MOST_PTP4LS; it stays connected until an answer is not ANSWERED, or it is closed. */
enum answer ask_ptp4l(size_t link, const char *path, const uint8_t *requests, size_t count,
                      bool (*hear)(void *context, const uint8_t *reply, size_t bytes),
                      void *context);

#define MOST_PORT_CLOCKS 8

/* The hardware clocks on which a port with this MAC address can have its timestamps, each by its N
 * in /dev/ptpN. Returns their count, or -1 if that is not known. */
int ask_for_port_clocks(const uint8_t address[6], int clocks[MOST_PORT_CLOCKS]);

#define CLOCK_NAME_BYTES 40

/* The hardware clock at `path`, or else the first that states its error. Returns its N, and its
 * driver's name for it; or -1. */
int ask_for_phc(const char *path, char name[CLOCK_NAME_BYTES]);

#define KVM_CLOCK_NAME "KVM virtual PTP"

/* The N of KVM's clock, or -1. */
int ask_for_kvm_clock(void);

/* A clock showed `ns` within `blur_ns` of the raw time `raw_ns`. */
struct phc_reading {
    int64_t ns, raw_ns, blur_ns;
};

/* The sharpest of that many reads of /dev/ptpN, which is opened read-only. */
bool ask_phc(int clock, unsigned reads, struct phc_reading *reading);

#define STATES_NO_ERROR (-2)

/* The error that the device stated at its last read; STATES_NO_ERROR if its driver has none; or -1.
 */
int64_t ask_phc_error_ns(int clock);

/* These close the sockets that the calls above have left open. */
void close_ptp4l_link(size_t link);
void close_all_links(void);

#endif
