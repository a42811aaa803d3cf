/* True time, an oscillator that drifts against it, the kernel's NTP state, and time daemons that
 * behave as the real ones were seen to. */
#ifndef FASTCLOCK_SIM_TIME_DAEMONS_H
#define FASTCLOCK_SIM_TIME_DAEMONS_H

#include "sim.h"

enum time_daemon {
    NO_TIME_DAEMON,
    CHRONY,    /* slews by the rate, at up to 83,333 ppm; its bound includes what is left to slew */
    NTPD,      /* hands the kernel the offset of the best of 8 samples, or steps above 128 ms */
    TIMESYNCD, /* does so with its newest sample, steps above 400 ms, and resets the bound to 0 */
};

struct world {
    enum time_daemon daemon;
    bool has_reference;
    int64_t poll_ns;
    int64_t source_error_ns; /* a measurement is wrong by up to this */
    double oscillator_ppm;   /* how much faster true time runs; it may be changed at any moment */

    int misled_polls; /* for which chrony's fit sees only half of the offset */

    struct ntpd_filter {
        struct {
            int64_t offset_ns, delay;
        } samples[8];
        int64_t taken, used; /* the count of samples, and the number of the last one to be used */
    } filter;
    bool has_rising_delays; /* so that ntpd always chooses its oldest sample */
    double jitter_ns, last_offset_ns, rate_error_ppm;

    /* What the checks have seen. */
    int64_t reads, known_reads;
    int64_t widest_ns;
    enum fastclock_sync last_state;

    int64_t utc_ns, utc_at_ns; /* true time, as of that simulated time */
    int64_t next_poll_ns, slew_until_ns, leap_ns;
    double slew_ppm, base_ppm;
};

extern struct world world;

/* After boot. The kernel's clock starts `off_ns` ahead of true time. */
void world_start(struct world start, int64_t off_ns);
void start_time_daemon(enum time_daemon daemon);
/* Runs the simulation, and checks that every interval that is not unknown holds true time. */
void live_for(int64_t duration_ns);

/* As an operator would; the kernel then drops its bound. */
void step_by_hand(int64_t by_ns);
/* The kernel misjudges how long it has slept, by `error_ns`. */
void suspend_and_misjudge(int64_t for_ns, int64_t error_ns);
/* At the coming midnight. */
void announce_leap_second(void);

#endif
