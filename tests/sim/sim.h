/* The real daemon's core and reader on the simulated machine. A scenario makes things happen
 * and lets time run; every read on the way is checked against the promises (checks.c). */
#ifndef FASTCLOCK_SIM_H
#define FASTCLOCK_SIM_H

#include "client/core/attach.h"
#include "daemon/counter_check.h"
#include "daemon/main_loop.h"
#include "daemon/utc/sources/sources.h"
#include "machine.h"
#include "process.h"
#include "testing.h"

#define CLIENTS 3
#define YEAR_NS (365 * NS_PER_DAY)
/* The distance from the kernel while its rate is steady. */
#define STEADY_NS 20

struct client {
    struct process process;
    int64_t latest_ns[FASTCLOCK_CLOCKS];
    int64_t latest_coarse_ns[2];
    int64_t read_at_ns[FASTCLOCK_CLOCKS];
    /* The segment on which it has had a fast read, and must agree with the others that have. */
    const struct fastclock_segment *attached;

    /* displace.c, by the host's monotonic clock */
    bool is_displaced, was_restored;
    int64_t frozen_until_ns;
    int64_t on_own_clocks_from_ns;
    int64_t first_settled_read_ns;
    bool may_go_back;
};

enum daemon_state {
    DAEMON_DEAD,
    DAEMON_STALLED,
    DAEMON_RUNNING
};

/* Zeros give a 2.6 GHz host, up for a day, with the default settings. */
struct setup {
    int64_t counter_hz;
    uint64_t counter;
    int64_t uptime_ns;
    int64_t realtime_ns;
    int64_t epoch_ns;
    int64_t coarse_interval_ns;
    enum counter_policy policy;
    double max_drift;
    int64_t source_error_ns;
    enum fastclock_time_source time_source;
    struct source_settings ptp; /* but for its `wanted`, which is the above */
    bool has_rtc, has_kvm_clock, has_vmclock;
    bool has_no_witness;     /* it is a guest, with neither of those two clocks */
    bool doubts_first_bound; /* as a real daemon does; most scenarios skip that wait */
    uint64_t seed;
};

struct sim {
    struct client clients[CLIENTS];
    struct setup setup;
    enum daemon_state daemon;
    struct mailbox mailbox;
    struct main_loop main_loop;
    struct counter_check counter_check;
    struct parameters parameters;
    struct sources sources;
    bool is_asking; /* the source thread is running */
    struct pause_watch watch;
    int64_t watch_due_ns;      /* raw */
    int64_t watch_lateness_ns; /* the most by which a reading comes late */
    bool kernel_sets_rtc;
    struct pause last_pause; /* that the daemon would have logged */
    bool checks_only_true_time;
    int64_t due_ns, check_due_ns, source_due_ns; /* monotonic */
    int64_t read_gap_ns;                         /* the mean time between reads */
    int64_t epoch_before_migration_ns;           /* slots from before it may still stand */
    bool counter_is_fit;

    /* What the checks must allow for, and until when (true time). */
    int64_t may_be_slow_until_ns;
    int64_t may_lag_step_until_ns;
    int64_t may_go_back_until_ns;
    int64_t allowance_ns, allowance_until_ns;
    int64_t clamped_until_ns;
    int64_t orphaned_until_ns;

    /* What they have seen since forget_measurements. */
    int64_t latest_ns; /* among clients attached to the present segment */
    int64_t reads, fast_reads, reads_beyond_steady;
    int64_t worst_ns;
    int64_t last_beyond_steady_ns; /* true time */
    int64_t last_slow_ns;
};

extern struct sim sim;

/* A host with no daemon yet; and one whose daemon has settled. */
void boot(struct setup setup);
void boot_and_settle(struct setup setup);

void run_for(int64_t duration_ns);
/* The length that the daemon's epochs have, or would have. */
int64_t epochs(double count);
void forget_measurements(void);

void start_daemon(void);
void stall_daemon(void);
void continue_daemon(void);
void kill_daemon(void);
/* Applies sim.setup to a running daemon. */
void reload_daemon(void);
/* One wake-up, now. */
void wake_daemon(void);
void restart_client(struct client *client);
/* `child` becomes a new process, which has returned whatever times its parent has. */
void fork_client(struct client *parent, struct client *child);
/* A running daemon makes it again at once, and a dead one's successor when it starts. */
void delete_segment(void);
/* In place, under a running daemon, which then makes another. */
void zero_segment(void);

void change_rate(double ppm);
void step_realtime(int64_t by_ns);
void leap_second(int direction); /* 1 inserts, -1 deletes */
void set_tai_offset(int64_t seconds);
void suspend(int64_t for_ns, bool counter_resets);
void migrate(int64_t jump_ns, int64_t counter_hz);
void set_counter_fit(bool fit);

/* displace.c: each gives a client clocks that are not the host's, and tells it nothing. */
void enter_time_namespace(struct client *client, int64_t monotonic_ns, int64_t boottime_ns);
void fake_clocks(struct client *client, int64_t realtime_ns, int64_t monotonic_ns);
/* As CRIU does: the process is frozen, and its monotonic clocks carry on from where they were. */
void checkpoint_and_restore(struct client *client, int64_t gap_ns);
/* The same across a reboot, after which the host has this uptime. */
void restore_after_reboot(struct client *client, int64_t uptime_ns);
void check_displaced(struct client *client);

/* checks.c */
static inline struct reader *reader_of(struct client *client)
{
    return process_reader(&client->process);
}

int64_t checked_coarse_read(struct client *client, enum fastclock_clock clock);
int64_t client_ns(struct client *client, enum fastclock_clock clock, bool *fast);
int64_t checked_read(struct client *client, enum fastclock_clock clock);
void check_everything(struct client *client);
void accept_reading(struct client *client, int64_t monotonic_ns);
void expect_reason(enum fastclock_reason reason, const char *detail);
__attribute__((format(printf, 1, 2))) void broken(const char *format, ...);
extern bool broken_exits; /* in a forked branch of a scenario, where cmocka must not carry on */

#endif
