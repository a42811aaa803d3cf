/* True time, an oscillator that drifts against it, and the kernel's NTP state. */
#ifndef FASTCLOCK_TESTS_SIM_WORLD_H
#define FASTCLOCK_TESTS_SIM_WORLD_H

#include "ptp.h"
#include "sim.h"
#include "time_daemons.h"

#define SAMPLE_ERROR_NS (2 * NS_PER_MS)
#define SECONDS(count) ((count)*NS_PER_S)
#define MINUTE_NS (60 * NS_PER_S)

struct world {
    int64_t poll_ns;
    int64_t sample_error_ns; /* what a server's reply says of itself */
    int64_t jitter_ns;       /* how wrong it really is, at most */
    double oscillator_ppm;   /* how much faster true time runs; it may be changed at any moment */
    bool has_servers;
    int64_t second_lateness_ns; /* of the kernel's work at each whole second */
    void (*on_read)(const struct fastclock_interval *interval, int64_t realtime_ns);
    int stalls_one_call_in; /* of the source thread's uses of the machine, for up to 60 ms */

    /* What the checks have seen, since forget_intervals. */
    int64_t reads, known_reads, free_running_reads;
    double total_width_ns;
    enum fastclock_sync last_state;

    int64_t utc_ns, utc_at_ns; /* true time, as of that simulated time */
    int64_t leap_ns, last_second;
    int leap_direction;       /* 1 inserts a second, and -1 deletes one */
    int64_t excused_until_ns; /* a pause is not seen at once */
};

extern struct world world;

/* After boot. The kernel's clock starts `off_ns` ahead of true time. */
void world_start(struct world start, enum time_daemon daemon, int64_t off_ns);
/* Runs the simulation, and checks that every interval that is not unknown holds true time. */
void live_for(int64_t duration_ns);
void check_interval(struct client *client);
void forget_intervals(void);

int64_t utc_now_ns(void);
/* As if there were no leap second, so 37 s behind TAI. */
int64_t unleapt_utc_ns(void);
/* NTP's leap indicator: 0 if no leap second is due. */
uint32_t leap_indicator(void);

/* As an operator would; the kernel then drops its bound. */
void step_by_hand(int64_t by_ns);
/* The kernel misjudges how long it has slept, by `error_ns`. */
void suspend_and_misjudge(int64_t for_ns, int64_t error_ns);
/* The hypervisor stops the guest, and only the RTC runs on. A restore also shows in VMClock. */
void pause_guest(int64_t for_ns, bool is_restore);
/* At the coming midnight. */
void announce_leap_second(int direction);

/* Boots a host whose time daemon polls every 16 s; the second goes on until true time is known. */
void begin_world(struct setup setup, enum time_daemon daemon, int64_t off_ns);
void begin_known(struct setup setup, enum time_daemon daemon);

/* Each of these lives for that long. */
void expect_state_after(int64_t duration_ns, enum fastclock_sync state);
void expect_doubt_after(int64_t duration_ns, enum fastclock_doubt doubt);
void expect_known_throughout(int64_t duration_ns);
int64_t mean_width_over(int64_t duration_ns);

#endif
