/* At a Sync's ingress, the grandmaster's time was the ingress less ptp4l's master offset. The error
 * is the grandmaster's accuracy, plus the path delay, which is the most that asymmetry can hide,
 * plus any queue that the delay does not show yet, plus our own error in finding the ingress on the
 * raw clock. */
#include "ptp4l.h"

#include <stdio.h>

#include "common/utc_text.h"

/* The next round comes this long after a Sync is due, so that ptp4l has had its Follow_Up too. */
#define AFTER_SYNC_NS (20 * NS_PER_MS)
/* Longer than the usual gap between Syncs. */
#define GRACE_NS (5 * NS_PER_S)
/* A Sync that is dated worse than this fell beside a step or a pause, and would agree with
 * anything. */
#define WORST_DATING_NS NS_PER_MS
/* A grandmaster may change its leap flags and UTC offset up to two Announces from the leap. */
#define NEAR_LEAP_NS (60 * NS_PER_S)
/* So early in the day, a leap flag is left over from the midnight before. linuxptp draws that line
 * here too. */
#define STALE_FLAG_NS (6 * NS_PER_HOUR)
#define CLOCK_READS 3

/* The first test that keeps these Syncs from saying anything of UTC. The port need not be SLAVE: it
 * stays UNCALIBRATED under a servo that only hands each sample on, or steers nothing. */
static enum fastclock_doubt failed_test(const struct data_sets *heard)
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
    return FASTCLOCK_DOUBT_NONE;
}

static bool has_same_path(const struct data_sets *then, const struct data_sets *now)
{
    return memcmp(then->grandmaster, now->grandmaster, sizeof now->grandmaster) == 0 &&
           then->port == now->port && then->steps_removed == now->steps_removed;
}

static bool has_same_claims(const struct data_sets *then, const struct data_sets *now)
{
    return has_same_path(then, now) && then->clock_class == now->clock_class &&
           then->clock_accuracy == now->clock_accuracy &&
           (then->time_flags ^ now->time_flags) >> 2 == 0;
}

/* The path delay bounds the error of the whole path only if ptp4l measures it, right to the
 * grandmaster. A boundary clock on the way adds an error of its own, and peer delay is that of the
 * last link alone. */
static bool states_no_error(const struct data_sets *heard)
{
    return heard->path_delay_ns == 0 || heard->steps_removed > 1 || heard->uses_peer_delay;
}

/* PTP gives an interval as a power of two seconds. A shorter one than our rounds counts as a
 * second. */
static int64_t interval_ns(int8_t log_interval)
{
    return NS_PER_S << earlier_of(later_of(log_interval, 0), 8);
}

/* ptp4l learns late that a grandmaster has got worse: an Announce has to pass each clock on the
 * way, and ptp4l lets a few be lost. So the claims that it gives at `raw_ns` are certain only up to
 * this time. */
static int64_t claims_confirmed_until_ns(const struct data_sets *heard, int64_t raw_ns)
{
    return raw_ns -
           interval_ns(heard->log_announce_interval) *
               (later_of(heard->steps_removed, 1) - 1 + later_of(heard->announce_timeout, 1));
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
static bool read_port_clocks(struct ptp4l_path *path, const struct data_sets *heard)
{
    if (path->clock_count == 0) {
        int numbers[1 + MOST_PORT_CLOCKS] = {-1};
        const int count =
            heard->has_address ? ask_for_port_clocks(heard->address, numbers + 1) : -1;
        if (count < 0)
            return false;
        for (; path->clock_count <= (size_t)count; path->clock_count++)
            path->clocks[path->clock_count] =
                (struct port_clock){numbers[path->clock_count], {{0}}};
    }
    for (struct port_clock *clock = path->clocks; clock < path->clocks + path->clock_count;
         clock++) {
        memmove(clock->readings, clock->readings + 1, 2 * sizeof *clock->readings);
        if (!read_port_clock(clock->number, &clock->readings[2])) {
            path->clock_count = 0;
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
 * readings. The error is how far the line through those misses the third. The servo's answer to
 * this very Sync can hide some of that, and is at most twice the offset's change in a second. */
static bool date_on(const struct port_clock *clock, int64_t ingress_ns, double change_ns,
                    struct span *span)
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
    const double steered_ns = (bent_ns + 2 * change_ns * share * (1 - share)) * 8 / 7;
    const double blur_ns = share * (double)near->blur_ns + (1 - share) * (double)middle->blur_ns;
    const int64_t error_ns = (int64_t)ceil(fmin(steered_ns + blur_ns, LARGEST_ERROR_NS));
    *span = (struct span){raw_ns - error_ns - 1, raw_ns + error_ns + 1};
    return true;
}

/* ptp4l does not say which clock its timestamps are on. A guess between realtime and a hardware
 * clock could be 37 s wrong, so that is settled only by a Sync which fits one kind alone. Among
 * hardware clocks that all fit, the span covers every one. */
static enum fastclock_doubt date_sync(struct ptp4l_source *ptp4l, const struct data_sets *heard,
                                      struct span *span)
{
    const double change_ns = fabs((double)(heard->master_offset_ns - ptp4l->last.master_offset_ns));
    const struct ptp4l_path *path = &ptp4l->path;
    struct span software, hardware = {INT64_MAX, INT64_MIN}, each;
    const bool fits_software = date_on(&path->clocks[0], heard->ingress_ns, change_ns, &software);

    for (size_t i = 1; i < path->clock_count; i++)
        if (date_on(&path->clocks[i], heard->ingress_ns, change_ns, &each))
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

/* A queue can only make a Sync late, so it moves only the latest that UTC can be. While the queue
 * is unknown, a Sync can still show that the interval is too early, as it is after a pause. */
static enum fastclock_doubt measure(struct ptp4l_source *ptp4l, const struct data_sets *heard,
                                    struct span span)
{
    /* With software timestamps, ptp4l has taken the UTC offset off already. */
    const int64_t utc_offset_ns = heard->utc_offset_s * NS_PER_S;
    const int64_t utc_ns = heard->ingress_ns - heard->master_offset_ns -
                           (ptp4l->timestamping == HARDWARE_TIMESTAMPS ? utc_offset_ns : 0);
    const int64_t half_ns = (span.to_ns - span.from_ns) / 2 + 1, raw_ns = span.from_ns + half_ns;

    if (half_ns > WORST_DATING_NS)
        return ptp4l->path.trouble;
    ptp4l->path.synced_at_ns = raw_ns;
    ptp4l->due_ns = span.to_ns + NS_PER_S + AFTER_SYNC_NS;

    const int64_t most_queued_ns = queue_watch_take(
        &ptp4l->path.queue,
        (struct sync_arrival){raw_ns, utc_ns + utc_offset_ns - heard->path_delay_ns,
                              heard->path_delay_ns},
        interval_ns(heard->log_delay_interval));
    const int64_t queued_ns = most_queued_ns < 0 ? NS_PER_S : most_queued_ns;
    if (!is_offset_current(ptp4l, heard, utc_ns))
        return FASTCLOCK_DOUBT_LEAP;
    /* An earlier Sync may have come under other claims. */
    if (ptp4l->run.began_ns != 0 && span.from_ns > ptp4l->run.began_ns)
        ptp4l->run.latest = (struct measurement){
            .raw_ns = raw_ns,
            .utc_ns = utc_ns + queued_ns / 2,
            /* The delay may have changed since ptp4l worked out the offset. */
            .error_ns = clock_accuracy_ns(heard->clock_accuracy) +
                        later_of(heard->path_delay_ns, ptp4l->last.path_delay_ns) + queued_ns / 2 +
                        1 + half_ns + half_ns / 1000,
            .taken_after_ns = span.from_ns,
            .source_error = states_no_error(heard) ? SOURCE_ERROR_NEEDED : SOURCE_ERROR_ADDED,
            .only_contradicts = most_queued_ns < 0,
            .is_provisional = true,
        };
    return most_queued_ns < 0 ? FASTCLOCK_DOUBT_NOT_LOCKED : FASTCLOCK_DOUBT_NONE;
}

/* While ptp4l is uncalibrated, it can note a Sync's ingress and yet keep the offset of an earlier
 * one. */
static void follow_sync(struct ptp4l_source *ptp4l, const struct data_sets *heard)
{
    struct ptp4l_path *path = &ptp4l->path;
    const bool is_new = heard->ingress_ns != 0 && heard->ingress_ns != ptp4l->last.ingress_ns &&
                        (heard->port_state == PORT_SLAVE ||
                         heard->master_offset_ns != ptp4l->last.master_offset_ns);
    struct span span;

    if (!read_port_clocks(path, heard)) {
        path->trouble = FASTCLOCK_DOUBT_DEVICE_UNREADABLE;
    } else if (is_new && path->clocks[0].readings[0].raw_ns != 0) {
        const enum fastclock_doubt trouble = date_sync(ptp4l, heard, &span);
        path->trouble = trouble != FASTCLOCK_DOUBT_NONE ? trouble : measure(ptp4l, heard, span);
    }
}

/* Adds the run's samples to the report, the confirmed one first. */
static void report_samples(struct ptp4l_run *run, int64_t confirmed_until_ns,
                           struct source_report *report)
{
    if (run->waiting.raw_ns != 0 && run->waiting.raw_ns <= confirmed_until_ns) {
        run->confirmed = run->waiting;
        run->confirmed.is_provisional = false;
    }
    if (run->waiting.raw_ns == run->confirmed.raw_ns)
        run->waiting = run->latest;

    if (run->latest.raw_ns != 0)
        report->unconfirmed_since_ns = later_of(run->confirmed.raw_ns, run->began_ns);

    const struct measurement *const samples[] = {&run->confirmed, &run->waiting, &run->latest};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        if (samples[i]->raw_ns != 0)
            report->measurements[report->count++] = *samples[i];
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

static void take_round(struct ptp4l_source *ptp4l, const struct data_sets *heard, int64_t asked_ns,
                       struct source_report *report)
{
    const enum fastclock_doubt failed = failed_test(heard);

    if (failed == FASTCLOCK_DOUBT_NO_GRANDMASTER || !has_same_path(&ptp4l->last, heard))
        ptp4l->path = (struct ptp4l_path){.trouble = FASTCLOCK_DOUBT_NOT_LOCKED};
    if (failed != FASTCLOCK_DOUBT_NONE || !has_same_claims(&ptp4l->last, heard))
        ptp4l->run = (struct ptp4l_run){0};
    /* The path is watched whatever the claims, so that a queue is known when they are good again.
     */
    if (failed != FASTCLOCK_DOUBT_NO_GRANDMASTER)
        follow_sync(ptp4l, heard);
    if (failed == FASTCLOCK_DOUBT_NONE && ptp4l->run.began_ns == 0)
        ptp4l->run.began_ns = report->raw_ns;
    ptp4l->last = *heard;

    report->trouble = failed != FASTCLOCK_DOUBT_NONE ? failed : ptp4l->path.trouble;
    report->reference = describe(heard, report->trouble);
    report->grace_ns = GRACE_NS;
    report->sees_pauses = true;
    report->states_no_error = failed == FASTCLOCK_DOUBT_NONE && states_no_error(heard);
    report->is_in_touch = failed == FASTCLOCK_DOUBT_NONE && ptp4l->path.synced_at_ns != 0 &&
                          report->raw_ns - ptp4l->path.synced_at_ns < GRACE_NS;
    /* To heed a leap flag can only widen the interval, so it counts from any grandmaster. */
    report->is_leap_announced =
        failed != FASTCLOCK_DOUBT_NO_GRANDMASTER && heard->time_flags & FLAGS_LEAP;
    report_samples(&ptp4l->run, claims_confirmed_until_ns(heard, asked_ns), report);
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
    const int64_t asked_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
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
    take_round(ptp4l, &heard, asked_ns, report);
    return ANSWERED;
}
