/* At a Sync's ingress, the grandmaster's time was the ingress less ptp4l's master offset. The error
 * is the grandmaster's accuracy, plus the path delay, which is the most that asymmetry can hide,
 * plus our own error in finding the ingress on the raw clock. */
#include "ptp4l.h"

#include <stdio.h>

#include "common/utc_text.h"

/* The next round comes this long after a Sync is due, so that ptp4l has had its Follow_Up too. */
#define AFTER_SYNC_NS (20 * NS_PER_MS)
/* Longer than the usual gap between Syncs. */
#define GRACE_NS (5 * NS_PER_S)
/* By default, ptp4l's path delay catches up with a change in less than this. */
#define JITTER_PERIOD_NS (8 * NS_PER_S)
/* A grandmaster may change its leap flags and UTC offset up to two Announces from the leap. */
#define NEAR_LEAP_NS (60 * NS_PER_S)
/* So early in the day, a leap flag is left over from the midnight before. linuxptp draws that line
 * here too. */
#define STALE_FLAG_NS (6 * NS_PER_HOUR)
#define CLOCK_READS 3

/* With software timestamps, timemaster has ptp4l hand each sample to chrony, and steer nothing. Its
 * port then never leaves UNCALIBRATED. */
static bool may_stay_uncalibrated(const struct ptp4l_source *ptp4l)
{
    return strstr(ptp4l->link.path, "/timemaster/") && ptp4l->timestamping != HARDWARE_TIMESTAMPS;
}

/* The first test that keeps these Syncs from saying anything of UTC. */
static enum fastclock_doubt failed_test(const struct ptp4l_source *ptp4l,
                                        const struct data_sets *heard)
{
    if (!heard->has_grandmaster || heard->port_state == 0)
        return FASTCLOCK_DOUBT_NO_GRANDMASTER;
    if (heard->clock_class != 6 && heard->clock_class != 7)
        return FASTCLOCK_DOUBT_CLOCK_CLASS;
    if (clock_accuracy_ns(heard->clock_accuracy) == 0)
        return FASTCLOCK_DOUBT_CLOCK_ACCURACY;
    if (!(heard->time_flags & FLAG_PTP_TIMESCALE))
        return FASTCLOCK_DOUBT_TIMESCALE;
    if (!(heard->time_flags & FLAG_TIME_TRACEABLE))
        return FASTCLOCK_DOUBT_NOT_TRACEABLE;
    if (!(heard->time_flags & FLAG_UTC_OFFSET_VALID))
        return FASTCLOCK_DOUBT_UTC_OFFSET;
    if (heard->port_state != PORT_SLAVE && !may_stay_uncalibrated(ptp4l))
        return FASTCLOCK_DOUBT_NOT_LOCKED;
    return FASTCLOCK_DOUBT_NONE;
}

static bool has_same_claims(const struct data_sets *then, const struct data_sets *now)
{
    return memcmp(then->grandmaster, now->grandmaster, sizeof now->grandmaster) == 0 &&
           then->clock_class == now->clock_class && then->clock_accuracy == now->clock_accuracy &&
           (then->time_flags ^ now->time_flags) >> 2 == 0 && then->port == now->port;
}

/* A grandmaster's Announce has to pass each clock on the way, so ptp4l learns late that it has got
 * worse. The claims of the last round are certain only up to this raw time. */
static int64_t claims_confirmed_until_ns(const struct ptp4l_source *ptp4l)
{
    const int log_interval = (int)earlier_of(later_of(ptp4l->last.log_announce_interval, 0), 8);

    return later_of(ptp4l->last_round_ns -
                        (NS_PER_S << log_interval) * later_of(ptp4l->last.steps_removed, 1),
                    1);
}

static bool read_port_clock(int number, struct phc_reading *reading)
{
    if (number >= 0)
        return ask_phc(number, CLOCK_READS, reading) && reading->ns >= 0 &&
               reading->ns <= LARGEST_TIME_NS;

    const struct clock_reading now = read_clocks();
    *reading = (struct phc_reading){now.realtime_ns, now.raw_ns, now.blur_ns};
    return true;
}

/* Reads every clock that the ingress can be on, and first finds them if need be. */
static bool read_port_clocks(struct ptp4l_run *run, const struct data_sets *heard)
{
    if (run->clock_count == 0) {
        int numbers[1 + MOST_PORT_CLOCKS] = {-1};
        const int count =
            heard->has_address ? ask_for_port_clocks(heard->address, numbers + 1) : -1;
        if (count < 0)
            return false;
        for (; run->clock_count <= (size_t)count; run->clock_count++)
            run->clocks[run->clock_count] = (struct port_clock){numbers[run->clock_count], {{0}}};
    }
    for (struct port_clock *clock = run->clocks; clock < run->clocks + run->clock_count; clock++) {
        memmove(clock->readings, clock->readings + 1, 2 * sizeof *clock->readings);
        if (!read_port_clock(clock->number, &clock->readings[2])) {
            run->clock_count = 0;
            return false;
        }
    }
    return true;
}

/* The raw times between which something happened. */
struct span {
    int64_t from_ns, to_ns;
};

/* Finds the ingress between the clock's last three readings; false if it is not there.
 *
 * The clock is steered, and may have been stepped, so it is not quite a straight line between two
 * readings. The error is how far the line through those misses the third. */
static bool date_on(const struct port_clock *clock, int64_t ingress_ns, struct span *span)
{
    const struct phc_reading *middle = &clock->readings[1];
    const bool is_later = ingress_ns >= middle->ns;
    const struct phc_reading *near = &clock->readings[is_later ? 2 : 0],
                             *far = &clock->readings[is_later ? 0 : 2];
    const double rate = (double)(far->ns - middle->ns) / (double)(far->raw_ns - middle->raw_ns);
    const double near_ns = (double)(near->ns - middle->ns),
                 since_ns = (double)(ingress_ns - middle->ns);
    const double bent_ns = fabs(near_ns - (double)(near->raw_ns - middle->raw_ns) * rate);

    if (fabs(since_ns) > fabs(near_ns) + bent_ns)
        return false;

    const double share = fmin(fabs(since_ns) / fmax(fabs(near_ns), 1), 1);
    const int64_t raw_ns =
        middle->raw_ns + llround(share * (double)(near->raw_ns - middle->raw_ns));
    /* A clock that is slewed can run an eighth slower than raw. */
    const int64_t error_ns = (int64_t)ceil(fmin(bent_ns * 8 / 7 + share * (double)near->blur_ns +
                                                    (1 - share) * (double)middle->blur_ns,
                                                LARGEST_ERROR_NS));
    *span = (struct span){raw_ns - error_ns - 1, raw_ns + error_ns + 1};
    return true;
}

/* ptp4l does not say which clock its timestamps are on. A guess between realtime and a hardware
 * clock could be 37 s wrong, so that is settled only by a Sync which fits one kind alone. Among
 * hardware clocks that all fit, the span covers every one. */
static enum fastclock_doubt date_sync(struct ptp4l_source *ptp4l, int64_t ingress_ns,
                                      struct span *span)
{
    const struct ptp4l_run *run = &ptp4l->run;
    struct span software, hardware = {INT64_MAX, INT64_MIN}, each;
    const bool fits_software = date_on(&run->clocks[0], ingress_ns, &software);

    for (size_t i = 1; i < run->clock_count; i++)
        if (date_on(&run->clocks[i], ingress_ns, &each))
            hardware = (struct span){earlier_of(hardware.from_ns, each.from_ns),
                                     later_of(hardware.to_ns, each.to_ns)};

    const bool fits_hardware = hardware.from_ns <= hardware.to_ns;
    if (ptp4l->timestamping == EITHER_TIMESTAMPS && fits_software && fits_hardware)
        return FASTCLOCK_DOUBT_WHICH_CLOCK;
    if (ptp4l->timestamping == EITHER_TIMESTAMPS && fits_software != fits_hardware)
        ptp4l->timestamping = fits_software ? SOFTWARE_TIMESTAMPS : HARDWARE_TIMESTAMPS;
    if (ptp4l->timestamping == SOFTWARE_TIMESTAMPS ? !fits_software : !fits_hardware)
        return FASTCLOCK_DOUBT_DEVICE_UNREADABLE;
    *span = ptp4l->timestamping == SOFTWARE_TIMESTAMPS ? software : hardware;
    return FASTCLOCK_DOUBT_NONE;
}

/* A Sync that was held up on its way shows as a change in the offset, and so does the servo's last
 * correction. The largest recent change counts as an error. */
static int64_t note_jitter(struct ptp4l_run *run, int64_t change_ns, int64_t raw_ns)
{
    if (raw_ns - run->jitter_began_ns > JITTER_PERIOD_NS) {
        run->jitter_ns[1] = run->jitter_ns[0];
        run->jitter_ns[0] = 0;
        run->jitter_began_ns = raw_ns;
    }
    run->jitter_ns[0] = later_of(run->jitter_ns[0], llabs(change_ns));
    return later_of(run->jitter_ns[0], run->jitter_ns[1]);
}

/* Whether the UTC offset is the one for this side of a leap second. */
static bool is_offset_current(struct ptp4l_source *ptp4l, const struct data_sets *heard,
                              int64_t utc_ns)
{
    const int64_t midnight_ns = utc_ns - utc_ns % NS_PER_DAY + NS_PER_DAY;

    if (heard->time_flags & FLAGS_LEAP && utc_ns % NS_PER_DAY < STALE_FLAG_NS)
        return false;
    if (heard->time_flags & FLAGS_LEAP && ptp4l->leap_utc_ns != midnight_ns) {
        ptp4l->leap_utc_ns = midnight_ns;
        ptp4l->offset_before_leap_s = heard->utc_offset_s;
    }
    return llabs(utc_ns - ptp4l->leap_utc_ns) > NEAR_LEAP_NS ||
           (utc_ns >= ptp4l->leap_utc_ns) == (heard->utc_offset_s != ptp4l->offset_before_leap_s);
}

static void measure(struct ptp4l_source *ptp4l, const struct data_sets *heard, struct span span,
                    int64_t jitter_ns)
{
    /* With software timestamps, ptp4l has taken the UTC offset off already. */
    const int64_t utc_ns =
        heard->ingress_ns - heard->master_offset_ns -
        (ptp4l->timestamping == HARDWARE_TIMESTAMPS ? heard->utc_offset_s * NS_PER_S : 0);
    const int64_t half_ns = (span.to_ns - span.from_ns) / 2 + 1;

    if (half_ns < AFTER_SYNC_NS)
        ptp4l->due_ns = span.to_ns + NS_PER_S + AFTER_SYNC_NS;
    if (!is_offset_current(ptp4l, heard, utc_ns))
        ptp4l->run.trouble = FASTCLOCK_DOUBT_LEAP;
    else
        ptp4l->run.measurement = (struct measurement){
            .raw_ns = span.from_ns + half_ns,
            .utc_ns = utc_ns,
            .error_ns = clock_accuracy_ns(heard->clock_accuracy) + heard->path_delay_ns +
                        jitter_ns + half_ns + half_ns / 1000,
            .taken_after_ns = span.from_ns,
            /* A ptp4l that measures no delay has nothing to bound the path with. */
            .source_error = heard->path_delay_ns != 0 ? SOURCE_ERROR_ADDED : SOURCE_ERROR_NEEDED,
        };
}

/* Only a Sync that has come since a round with the same claims is taken. While ptp4l is
 * uncalibrated, it can note a Sync's ingress and yet keep the offset of an earlier one. */
static void follow_sync(struct ptp4l_source *ptp4l, const struct data_sets *heard, int64_t raw_ns)
{
    struct ptp4l_run *run = &ptp4l->run;
    const int64_t change_ns = heard->master_offset_ns - ptp4l->last.master_offset_ns;
    const bool is_new = run->has_sync && heard->ingress_ns != 0 &&
                        heard->ingress_ns != ptp4l->last.ingress_ns &&
                        (heard->port_state == PORT_SLAVE || change_ns != 0);
    const int64_t jitter_ns = is_new ? note_jitter(run, change_ns, raw_ns) : 0;
    struct span span;

    run->has_sync = heard->ingress_ns != 0;
    if (!read_port_clocks(run, heard))
        run->trouble = FASTCLOCK_DOUBT_DEVICE_UNREADABLE;
    else if (is_new && run->clocks[0].readings[0].raw_ns != 0 &&
             (run->trouble = date_sync(ptp4l, heard->ingress_ns, &span)) == FASTCLOCK_DOUBT_NONE &&
             failed_test(ptp4l, heard) == FASTCLOCK_DOUBT_NONE)
        measure(ptp4l, heard, span, jitter_ns);
}

static struct fastclock_reference describe(const struct data_sets *heard,
                                           enum fastclock_doubt doubt)
{
    struct fastclock_reference reference = {
        FASTCLOCK_TIME_SOURCE_PTP4L, (uint8_t)doubt, 0, 0, 0, ""};
    const uint8_t *identity = heard->grandmaster;

    if (doubt == FASTCLOCK_DOUBT_NO_GRANDMASTER)
        return reference;
    reference.clock_class = heard->clock_class;
    reference.clock_accuracy = heard->clock_accuracy;
    reference.steps_removed = heard->steps_removed;
    /* As ptp4l's log has it. */
    snprintf(reference.name, sizeof reference.name, "%02x%02x%02x.%02x%02x.%02x%02x%02x",
             identity[0], identity[1], identity[2], identity[3], identity[4], identity[5],
             identity[6], identity[7]);
    return reference;
}

static void take_round(struct ptp4l_source *ptp4l, const struct data_sets *heard,
                       struct source_report *report)
{
    struct ptp4l_run *run = &ptp4l->run;
    const struct measurement *measurement = &run->measurement;
    const enum fastclock_doubt failed = failed_test(ptp4l, heard);

    if (failed != FASTCLOCK_DOUBT_NONE || !has_same_claims(&ptp4l->last, heard)) {
        if (measurement->raw_ns != 0)
            report->retracts_after_ns = claims_confirmed_until_ns(ptp4l);
        *run = (struct ptp4l_run){0};
    }
    if (failed == FASTCLOCK_DOUBT_NONE)
        follow_sync(ptp4l, heard, report->raw_ns);
    ptp4l->last = *heard;
    ptp4l->last_round_ns = report->raw_ns;

    report->trouble = failed != FASTCLOCK_DOUBT_NONE ? failed : run->trouble;
    report->reference = describe(heard, report->trouble);
    report->grace_ns = GRACE_NS;
    if (measurement->raw_ns == 0)
        return;
    report->measurements[report->count++] = *measurement;
    report->states_no_error = measurement->source_error == SOURCE_ERROR_NEEDED;
    report->is_in_touch = report->raw_ns - measurement->raw_ns < GRACE_NS;
    report->is_leap_announced =
        heard->time_flags & FLAGS_LEAP &&
        measurement->utc_ns + report->raw_ns - measurement->raw_ns < ptp4l->leap_utc_ns;
}

void ptp4l_set_socket(struct ptp4l_source *ptp4l, size_t link, const char *path)
{
    if (strcmp(ptp4l->link.path, path) == 0)
        return;
    close_ptp4l_link(link);
    *ptp4l = (struct ptp4l_source){.link.number = link};
    snprintf(ptp4l->link.path, sizeof ptp4l->link.path, "%s", path);
}

enum answer ptp4l_report(struct ptp4l_source *ptp4l, const struct source_settings *settings,
                         struct source_report *report)
{
    struct data_sets heard;
    const enum answer answer =
        *ptp4l->link.path ? ptp_get_data_sets(&ptp4l->link, settings, &heard) : ABSENT;

    ptp4l->due_ns = 0;
    if (answer != ANSWERED) {
        /* What answers next may be another ptp4l. */
        ptp4l->timestamping = EITHER_TIMESTAMPS;
        ptp4l->run = (struct ptp4l_run){0};
        return answer;
    }

    const struct clock_reading now = read_clocks();
    *report = empty_report(FASTCLOCK_TIME_SOURCE_PTP4L, &now);
    take_round(ptp4l, &heard, report);
    return ANSWERED;
}
