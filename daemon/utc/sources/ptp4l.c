/* At a Sync's ingress, the grandmaster's time was the ingress less ptp4l's master offset. The error
 * is the grandmaster's accuracy, plus the path delay, which is the most that asymmetry can hide,
 * plus our own error in finding the ingress on the raw clock.
 *
 * The questions are IEEE 1588's management messages, all of them GETs. Numbers are big-endian. */
#include "ptp4l.h"

#include <stdio.h>

#include "common/utc_text.h"

/* Each search of the domains is a burst of questions, so a silent ptp4l is left alone this long. */
#define RETRY_INTERVAL_NS (3 * NS_PER_S)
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
/* Larger times and offsets could overflow when they are added. */
#define LARGEST_TIME_NS (INT64_MAX / 4)
#define CLOCK_READS 3

/* Where the fields lie in a message. */
enum {
    HEADER_TYPE = 0,
    HEADER_VERSION = 1,
    HEADER_LENGTH = 2,
    HEADER_DOMAIN = 4,
    HEADER_SOURCE_PORT = 28,
    HEADER_SEQUENCE = 30,
    HEADER_CONTROL = 32,
    HEADER_INTERVAL = 33,
    TARGET = 34,
    ACTION = 46,
    TLV_TYPE = 48,
    TLV_LENGTH = 50,
    MANAGEMENT_ID = 52,
    DATA = 54
};

enum {
    TYPE_MANAGEMENT = 0xd,
    ACTION_RESPONSE = 2,
    TLV_MANAGEMENT = 1,
    PORT_UNCALIBRATED = 8,
    PORT_SLAVE = 9,
    DELAY_PEER_TO_PEER = 2,

    CLOCK_DESCRIPTION = 0x0001,
    CURRENT_DATA_SET = 0x2001,
    PARENT_DATA_SET = 0x2002,
    TIME_PROPERTIES_DATA_SET = 0x2003,
    PORT_DATA_SET = 0x2004,
    TIME_STATUS_NP = 0xc000,

    FLAGS_LEAP = 3,
    FLAG_UTC_OFFSET_VALID = 4,
    FLAG_PTP_TIMESCALE = 8,
    FLAG_TIME_TRACEABLE = 16
};

/* ptp4l answers in order. The Sync is asked for first and last, to show that none came between. */
static const struct question {
    uint16_t id;
    size_t least_bytes;
} questions[] = {
    {TIME_STATUS_NP, 50},          {CURRENT_DATA_SET, 18}, {PARENT_DATA_SET, 32},
    {TIME_PROPERTIES_DATA_SET, 4}, {PORT_DATA_SET, 26},    {CLOCK_DESCRIPTION, 3},
    {TIME_STATUS_NP, 50},
};

struct round {
    uint16_t first_sequence;
    unsigned answered; /* a bit for each question */
    bool is_malformed;
    bool has_new_sync; /* one came in the middle */
    struct data_sets heard;
};

static void write_request(uint8_t request[PTP_REQUEST_BYTES], uint8_t transport_specific,
                          uint8_t domain, uint16_t sequence, uint16_t id)
{
    memset(request, 0, PTP_REQUEST_BYTES);
    request[HEADER_TYPE] = (uint8_t)(transport_specific << 4 | TYPE_MANAGEMENT);
    request[HEADER_VERSION] = 2;
    put_big_endian(request + HEADER_LENGTH, 2, PTP_REQUEST_BYTES);
    request[HEADER_DOMAIN] = domain;
    put_big_endian(request + HEADER_SEQUENCE, 2, sequence);
    request[HEADER_CONTROL] = 4;
    request[HEADER_INTERVAL] = 0x7f;
    memset(request + TARGET, 0xff, 10); /* every port; with no hops, so nothing is sent on */
    put_big_endian(request + TLV_TYPE, 2, TLV_MANAGEMENT);
    put_big_endian(request + TLV_LENGTH, 2, 2);
    put_big_endian(request + MANAGEMENT_ID, 2, id);
}

static bool is_response(const uint8_t *reply, size_t bytes)
{
    return bytes >= DATA && (reply[HEADER_TYPE] & 0xf) == TYPE_MANAGEMENT &&
           (reply[HEADER_VERSION] & 0xf) == 2 && (reply[ACTION] & 0xf) == ACTION_RESPONSE &&
           get_big_endian(reply + TLV_TYPE, 2) == TLV_MANAGEMENT;
}

static bool hear_domain(void *context, const uint8_t *reply, size_t bytes)
{
    struct ptp4l_source *ptp4l = context;

    if (!is_response(reply, bytes))
        return true;
    ptp4l->transport_specific = reply[HEADER_TYPE] >> 4;
    ptp4l->domain = reply[HEADER_DOMAIN];
    return false;
}

/* ptp4l is silent unless the domain is its own, and so is transportSpecific, which is 1 in gPTP. */
static enum answer find_domain(struct ptp4l_source *ptp4l, const struct source_settings *settings)
{
    const size_t count = settings->has_ptp_domain ? 2 : 2 * (UINT8_MAX + 1);
    uint8_t requests[2 * (UINT8_MAX + 1)][PTP_REQUEST_BYTES];

    for (size_t i = 0; i < count; i++)
        write_request(requests[i], i % 2, (uint8_t)(settings->ptp_domain + i / 2), ptp4l->sequence,
                      TIME_STATUS_NP);
    return ask_ptp4l(ptp4l->link, ptp4l->path, *requests, count, hear_domain, ptp4l);
}

/* A TimeInterval is nanoseconds times 2^16. This gives its size, rounded up. */
static int64_t get_delay_ns(const uint8_t *bytes)
{
    const int64_t scaled = (int64_t)get_big_endian(bytes, 8);

    return scaled == 0 ? 0 : llabs(scaled / 65536) + 1;
}

static void hear_time_status(struct round *round, const uint8_t *data)
{
    struct data_sets *heard = &round->heard;
    const int64_t offset_ns = (int64_t)get_big_endian(data, 8),
                  ingress_ns = (int64_t)get_big_endian(data + 8, 8);

    round->has_new_sync = round->answered != 0 &&
                          (ingress_ns != heard->ingress_ns || offset_ns != heard->master_offset_ns);
    round->is_malformed |= ingress_ns < 0 || ingress_ns > LARGEST_TIME_NS ||
                           offset_ns < -LARGEST_TIME_NS || offset_ns > LARGEST_TIME_NS;
    heard->master_offset_ns = offset_ns;
    heard->ingress_ns = ingress_ns;
    heard->has_grandmaster = get_big_endian(data + 38, 4) != 0;
}

static void hear_port(struct data_sets *heard, const uint8_t *data)
{
    if (data[10] != PORT_SLAVE && data[10] != PORT_UNCALIBRATED)
        return;
    heard->port = (uint16_t)get_big_endian(data + 8, 2);
    heard->port_state = data[10];
    heard->log_announce_interval = (int8_t)data[20];
    if (data[23] == DELAY_PEER_TO_PEER)
        heard->path_delay_ns = get_delay_ns(data + 12);
}

/* The address comes after a text, and each has its length in front. */
static void hear_description(struct data_sets *heard, const uint8_t *reply, size_t bytes)
{
    const size_t at = (size_t)DATA + 3 + reply[DATA + 2];

    if (get_big_endian(reply + HEADER_SOURCE_PORT, 2) != heard->port ||
        at + 2 + sizeof heard->address > bytes ||
        get_big_endian(reply + at, 2) != sizeof heard->address)
        return;
    heard->has_address = true;
    memcpy(heard->address, reply + at + 2, sizeof heard->address);
}

static bool hear(void *context, const uint8_t *reply, size_t bytes)
{
    struct round *round = context;
    struct data_sets *heard = &round->heard;
    const uint8_t *data = reply + DATA;

    if (!is_response(reply, bytes))
        return true;

    const uint16_t number =
        (uint16_t)(get_big_endian(reply + HEADER_SEQUENCE, 2) - round->first_sequence);
    if (number >= COUNT_OF(questions) || bytes < DATA + questions[number].least_bytes ||
        get_big_endian(reply + MANAGEMENT_ID, 2) != questions[number].id)
        return true;
    switch (questions[number].id) {
    case TIME_STATUS_NP:
        hear_time_status(round, data);
        break;
    case CURRENT_DATA_SET:
        heard->steps_removed = (uint16_t)get_big_endian(data, 2);
        heard->path_delay_ns = get_delay_ns(data + 10);
        break;
    case PARENT_DATA_SET:
        heard->clock_class = data[19];
        heard->clock_accuracy = data[20];
        memcpy(heard->grandmaster, data + 24, sizeof heard->grandmaster);
        break;
    case TIME_PROPERTIES_DATA_SET:
        heard->utc_offset_s = (int16_t)get_big_endian(data, 2);
        heard->time_flags = data[2];
        break;
    case PORT_DATA_SET:
        hear_port(heard, data);
        break;
    default:
        hear_description(heard, reply, bytes);
    }
    round->answered |= 1u << number;
    return number + 1u < COUNT_OF(questions);
}

static enum answer ask_round(struct ptp4l_source *ptp4l, struct round *round)
{
    uint8_t requests[COUNT_OF(questions)][PTP_REQUEST_BYTES];

    *round = (struct round){.first_sequence = (uint16_t)(ptp4l->sequence + 1)};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        write_request(requests[i], ptp4l->transport_specific, ptp4l->domain, ++ptp4l->sequence,
                      questions[i].id);

    const enum answer answer =
        ask_ptp4l(ptp4l->link, ptp4l->path, *requests, COUNT_OF(questions), hear, round);
    const bool is_whole =
        round->answered == (1u << COUNT_OF(questions)) - 1 && !round->is_malformed;
    return answer == ANSWERED && !is_whole ? FAILED : answer;
}

/* Gives a round with no Sync in its middle. */
static enum answer ask(struct ptp4l_source *ptp4l, const struct source_settings *settings,
                       struct round *round)
{
    enum answer answer = ptp4l->is_reached ? ANSWERED : find_domain(ptp4l, settings);

    for (int tries = 0; answer == ANSWERED && tries < 3; tries++) {
        answer = ask_round(ptp4l, round);
        if (answer == ANSWERED && !round->has_new_sync)
            return ANSWERED;
    }
    return answer == ANSWERED ? FAILED : answer;
}

/* With software timestamps, timemaster has ptp4l hand each sample to chrony, and steer nothing. Its
 * port then never leaves UNCALIBRATED. */
static bool may_stay_uncalibrated(const struct ptp4l_source *ptp4l)
{
    return strstr(ptp4l->path, "/timemaster/") && ptp4l->timestamping != HARDWARE_TIMESTAMPS;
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

/* The time from which a grandmaster may have been worse than ptp4l knew: its Announce has to pass
 * each clock on the way. */
static int64_t untold_since_ns(const struct ptp4l_source *ptp4l)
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
            report->retracts_after_ns = untold_since_ns(ptp4l);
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
    if (strcmp(ptp4l->path, path) == 0)
        return;
    ask_no_ptp4l(link);
    *ptp4l = (struct ptp4l_source){.link = link};
    snprintf(ptp4l->path, sizeof ptp4l->path, "%s", path);
}

enum answer ptp4l_report(struct ptp4l_source *ptp4l, const struct source_settings *settings,
                         struct source_report *report)
{
    struct round round;

    if (!*ptp4l->path)
        return ABSENT;

    const int64_t raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    const enum answer answer = raw_ns < ptp4l->retry_ns ? FAILED : ask(ptp4l, settings, &round);
    ptp4l->due_ns = 0;
    ptp4l->is_reached = answer == ANSWERED;
    if (answer != ANSWERED) {
        /* What answers next may be another ptp4l. */
        ptp4l->timestamping = EITHER_TIMESTAMPS;
        ptp4l->run = (struct ptp4l_run){0};
        if (answer == FAILED && raw_ns >= ptp4l->retry_ns)
            ptp4l->retry_ns = raw_ns + RETRY_INTERVAL_NS;
        return answer;
    }

    const struct clock_reading now = read_clocks();
    *report = empty_report(FASTCLOCK_TIME_SOURCE_PTP4L, &now);
    take_round(ptp4l, &round.heard, report);
    return ANSWERED;
}
