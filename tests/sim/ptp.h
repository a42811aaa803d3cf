/* A grandmaster, ptp4l and hardware clocks that behave as the real ones do, in world.h's world. */
#ifndef FASTCLOCK_SIM_PTP_H
#define FASTCLOCK_SIM_PTP_H

#include "daemon/utc/sources/ask.h"

#define TAI_OFFSET_NS (37 * NS_PER_S)
#define ANNOUNCE_INTERVAL_NS (2 * NS_PER_S)
#define DELAY_FILTER_LENGTH 10

enum {
    LEAP_61 = 1,
    LEAP_59 = 2,
    UTC_OFFSET_VALID = 4,
    PTP_TIMESCALE = 8,
    TIME_TRACEABLE = 16,

    END_TO_END = 1,
    PEER_TO_PEER = 2,
    COMMON_PEER_TO_PEER = 3,

    LISTENING = 4,
    UNCALIBRATED = 8,
    SLAVE = 9
};

/* The model writes its messages byte by byte, and so checks the daemon's structs. */
static inline void put_big_endian(uint8_t *bytes, size_t count, uint64_t value)
{
    for (; count > 0; value >>= 8)
        bytes[--count] = (uint8_t)value;
}

struct claims {
    uint8_t identity, clock_class, clock_accuracy, flags, utc_offset_s, steps_removed;
};

struct ptp_model {
    /* The grandmaster, and the path to it. */
    struct claims claims;
    bool is_cut_off;
    double wrong_by_ns, wrong_ppm; /* its own error, and how fast that grows */
    int64_t tells_leap_late_ns;
    int64_t sync_interval_ns, delay_ns, noise_ns;
    int64_t asymmetry_ns;          /* a Sync takes this much longer than the mean */
    double queue_ns, queue_growth; /* and this much in a queue; and how fast that grows */

    /* ptp4l */
    const char *socket; /* null if there is none */
    bool runs, is_silent, uses_software, steers_nothing;
    uint8_t delay_mechanism;
    int64_t reply_ns; /* how long each reply takes */
    uint8_t domain, transport_specific, port_state;
    struct claims heard;
    int64_t ingress_ns, offset_ns, syncs, next_sync_ns, next_announce_ns;
    int64_t delays_ns[DELAY_FILTER_LENGTH], delay_count, measured_delay_ns;
    double integral_ppm, steered_ppm;
    void (*before_reply)(uint8_t *reply, size_t *bytes);
    int64_t requests;

    /* The port's hardware clock, and perhaps another virtual clock of the same card. */
    double phc_offset_ns, phc_ppm; /* from TAI; and its oscillator's error */
    int64_t at_ns;                 /* raw: as of when */
    bool has_no_phc, is_unreadable, has_sibling;

    /* A cloud's clock. */
    const char *cloud; /* its name; null if there is none */
    int64_t stated_error_ns, cloud_offset_ns, cloud_reads;
    int64_t cloud_latency_ns; /* from when it takes its time to when the read returns */
    bool cloud_fails;
};

extern struct ptp_model ptp;

/* A good grandmaster of 100 ns on a path of 2 us, and a card whose clock starts on UTC. */
void make_ptp_network(void);
void start_ptp4l(void);
/* Does whatever has come due. */
void run_ptp(void);

#endif
