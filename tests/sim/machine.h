/* A simulated counter and kernel, behind host.h. Time moves
 * only when something reads it, or when a scenario moves it. */
#ifndef FASTCLOCK_SIM_MACHINE_H
#define FASTCLOCK_SIM_MACHINE_H

#include "host/host.h"

#define JIFFY_NS (4 * NS_PER_MS)

struct machine {
    int64_t now_ns; /* true time, which no program sees */
    uint64_t random;

    /* Both lines start at origin_ns. */
    int64_t origin_ns;
    uint64_t origin_counter;
    int64_t origin_monotonic_ns;
    int64_t counter_hz;
    uint64_t counter_step; /* it moves this many cycles at a time */
    double rate_ppm;

    int64_t suspended_ns;
    int64_t offset_ns[FASTCLOCK_CLOCKS];
    int64_t coarse_ns, coarse_jiffy;
    int64_t call_ns; /* of clock_gettime */
    bool stepped;    /* the step timer has fired */

    struct time_daemon_state time_daemon;
    int64_t rtc_offset_ns; /* the RTC minus true time */
    uint64_t disruption_marker;
    struct survey survey;
    struct core_comparison cores;
    struct fastclock_segment *segment; /* null while the file is missing */
    size_t file_bytes;
    size_t files_made;
    uint8_t boot; /* for the segment's boot_id */

    bool is_frozen; /* reading the machine takes no time */

    /* Called before each use of the machine, to interrupt or kill whoever is running. */
    void (*before_call)(void);
    /* Inside the machine, where the single-stepper must not stop. */
    volatile bool busy;
};

extern struct machine machine;

/* A realtime of 0 gives the start of 2027. */
void machine_reset(int64_t counter_hz, uint64_t counter, int64_t uptime_ns, int64_t realtime_ns,
                   uint64_t seed);
void machine_create_segment(uint32_t history_capacity);

/* These take no time. */
uint64_t true_counter(void);
int64_t true_ns(enum fastclock_clock clock);
int64_t true_raw_ns(void);

void machine_set_rate(double ppm);
void machine_set_counter(uint64_t counter, int64_t counter_hz);
void machine_step(enum fastclock_clock clock, int64_t by_ns);
void machine_suspend(int64_t for_ns);
void machine_set_clocksources(const char *current, const char *available);

#endif
