/* Time daemons that behave as the real ones were seen to, in the world of world.h. */
#ifndef FASTCLOCK_SIM_TIME_DAEMONS_H
#define FASTCLOCK_SIM_TIME_DAEMONS_H

#include "daemon/utc/sources/ask.h"

enum time_daemon {
    NO_TIME_DAEMON,
    CHRONY,    /* four servers; slews by the rate, at up to 83,333 ppm */
    TIMESYNCD, /* hands the kernel each offset, steps above 400 ms, and writes a bound of 0 */
    NTPD,      /* hands it the offset of the best of 8 samples, or steps above 128 ms */
    NTPD_RS,   /* steers by frequency, and writes its servers' delay for a bound */
    PHC2SYS    /* corrects by frequency alone, and writes a bound of 0 */
};

#define CHRONY_SERVERS 4
/* Commands of chrony's protocol, in byte 5 of a request and of its reply. */
#define COUNT_REQUEST 14
#define SOURCE_REQUEST 15

/* The ways in which chrony hears a server and does not follow it, as its source shows them. */
enum refusal {
    FOLLOWS,
    NOT_SELECTABLE,    /* noselect, maxdistance, trust, authselectmode, local orphan */
    TOO_JITTERY,       /* maxjitter */
    NO_MAJORITY,       /* every source is a falseticker */
    WAITS_FOR_SOURCES, /* minsources, require */
    REFUSES_CHANGE,    /* maxchange, initstepslew, -Q: still selected, but nothing is updated */
    SERVES_LOCAL,      /* that, and `local` or `settime` keeps another reference's time fresh */
    FALLS_BACK,        /* that, and `fallbackdrift` nudges the old reference time */
    REFUSALS
};

/* How a time daemon treats a question. */
enum manner {
    ANSWERS,
    HAS_NO_PORT, /* chrony with `cmdport 0` */
    IS_SILENT,
    SENDS_NONSENSE
};

struct time_daemon_model {
    enum time_daemon kind;
    enum manner manner;
    int64_t next_poll_ns;
    double base_ppm, slew_ppm; /* their sum is the kernel's rate */
    double foreign_ppm;        /* and another program adds this */
    int64_t lie_ns;            /* how wrong every server is */
    bool follows_nobody;       /* timesyncd's or ntpd's settings refuse every reply */
    bool leaves_clock_alone;   /* chronyd -x, or a timesyncd that may not set it */

    /* chrony */
    struct chrony_sample {
        int64_t taken_ns; /* raw; 0 if there is none */
        double offset_ns; /* adjusted, as chrony reports it */
        double first_offset_ns;
        double dispersion_ns; /* added to its error when a slew ends */
        int64_t made_ns;      /* raw: later than taken_ns, if it is a mean */
        uint8_t reachability;
    } samples[CHRONY_SERVERS];
    int64_t polls, updates;
    int64_t reference_ns; /* by its own clock */
    double update_ns;
    enum refusal refusal;
    double correction_ns; /* still to slew, at corrected_at_ns of raw */
    int64_t corrected_at_ns, slew_until_ns;
    int misled_polls; /* for which its fit sees little of the offset, and its bound stays small */
    bool has_falseticker, has_reference_clock;
    bool has_filter;      /* a sample is a mean over its poll, as a reference clock's is */
    int64_t paused_at_ns; /* raw: a mean that reaches over this is spoilt */
    bool ignores_leaps;   /* `leapsecmode ignore` or `slew`: the kernel is told nothing */
    void (*before_reply)(uint8_t *reply);

    struct ntp_exchange exchange; /* timesyncd */

    struct ntpd_filter {
        struct {
            int64_t offset_ns, delay;
        } samples[8];
        int64_t taken, used; /* the count of samples, and the number of the last one to be used */
    } filter;
    bool follows_own_clock; /* `refclock local` */
    bool has_rising_delays; /* so that ntpd always chooses its oldest sample */
    double jitter_ns, last_offset_ns, rate_error_ppm;
};

extern struct time_daemon_model model;

/* NO_TIME_DAEMON kills it, and leaves the kernel as it is. */
void start_time_daemon(enum time_daemon kind);
/* Does whatever is due. */
void run_time_daemon(void);
void apply_rate(void);
/* An update: moves chrony's correction and every adjusted offset together. */
void correct_as_chrony(double by_ns);

#endif
