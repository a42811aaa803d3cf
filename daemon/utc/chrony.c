/* chrony's own bound rests on a fit to many samples, which goes on for a while after the clock has
 * moved under it. A single sample needs no such trust: it is an offset, an error and an age.
 *
 * The protocol is version 6, which every chrony since 1.30 speaks. Numbers are big-endian. */
#include "chrony.h"

#include <math.h>

#define PROTOCOL_VERSION 6
#define REQUEST_HEADER_BYTES 20
#define REPLY_HEADER_BYTES 28
#define LONGEST_BODY_BYTES 76
/* More than any host has. It bounds the time that one round can take. */
#define MOST_SOURCES 64
/* A sample's age is in whole seconds, and it is dated at the middle of its exchange. */
#define AGE_ROUNDING_NS NS_PER_S
/* A longer correction would not fit in nanoseconds. */
#define LONGEST_OFFSET_S 4e9

struct query {
    uint16_t request, reply;
    size_t body_bytes;
};

static const struct query count_query = {14, 2, 4}, source_query = {15, 3, 48},
                          tracking_query = {33, 5, 76};

/* Where the fields lie in a header, and in each reply's body. */
enum {
    HEADER_TYPE = 1,
    HEADER_COMMAND = 4,
    REQUEST_SEQUENCE = 8,
    REPLY_KIND = 6,
    REPLY_STATUS = 8,
    REPLY_SEQUENCE = 16,

    SOURCE_STATE = 24,
    SOURCE_MODE = 26,
    SOURCE_REACHABILITY = 30,
    SOURCE_AGE = 32,
    SOURCE_ADJUSTED_OFFSET = 40,
    SOURCE_ERROR = 44,

    TRACKING_LEAP = 26,
    TRACKING_UPDATED_AT = 28,
    TRACKING_CORRECTION = 40,
    TRACKING_FREQUENCY = 52
};

enum {
    TYPE_REQUEST = 1,
    TYPE_REPLY = 2,
    STATE_SELECTED = 0,
    STATE_COMBINED = 4,
    STATE_SELECTABLE = 5,
    MODE_REFERENCE_CLOCK = 2
};

static uint32_t get(const uint8_t *bytes, size_t count)
{
    uint32_t value = 0;

    while (count-- > 0)
        value = value << 8 | *bytes++;
    return value;
}

static void put(uint8_t *bytes, size_t count, uint32_t value)
{
    for (; count > 0; value >>= 8)
        bytes[--count] = (uint8_t)value;
}

/* A signed exponent of 7 bits, and then a signed fraction of 25. */
static double get_real(const uint8_t *bytes)
{
    const uint32_t word = get(bytes, 4);

    return ldexp((int32_t)(word << 7) >> 7, ((int32_t)word >> 25) - 25);
}

static enum answer ask(struct chrony_source *chrony, const struct query *query, uint32_t index,
                       uint8_t body[LONGEST_BODY_BYTES])
{
    /* chrony answers only a request that is as long as the reply. */
    const size_t bytes = REPLY_HEADER_BYTES + query->body_bytes;
    uint8_t request[REPLY_HEADER_BYTES + LONGEST_BODY_BYTES] = {PROTOCOL_VERSION, TYPE_REQUEST};
    uint8_t reply[sizeof request];
    size_t reply_bytes = sizeof reply;

    put(request + HEADER_COMMAND, 2, query->request);
    put(request + REQUEST_SEQUENCE, 4, ++chrony->sequence);
    put(request + REQUEST_HEADER_BYTES, 4, index);
    const enum answer answer = ask_chrony(request, bytes, reply, &reply_bytes);
    if (answer != ANSWERED)
        return answer;
    if (reply_bytes < bytes || reply[0] != PROTOCOL_VERSION || reply[HEADER_TYPE] != TYPE_REPLY ||
        get(reply + HEADER_COMMAND, 2) != query->request ||
        get(reply + REPLY_KIND, 2) != query->reply || get(reply + REPLY_STATUS, 2) != 0 ||
        get(reply + REPLY_SEQUENCE, 4) != chrony->sequence)
        return FAILED;
    memcpy(body, reply + REPLY_HEADER_BYTES, query->body_bytes);
    return ANSWERED;
}

/* chrony's idea of the time is realtime plus the correction that it has yet to slew. That moves
 * while it slews, so the clocks are read on both sides of the question. */
struct tracking {
    uint8_t body[LONGEST_BODY_BYTES];
    struct clock_reading before, after;
};

static enum answer ask_tracking(struct chrony_source *chrony, struct tracking *tracking)
{
    tracking->before = read_clocks();
    const enum answer answer = ask(chrony, &tracking_query, 0, tracking->body);
    tracking->after = read_clocks();
    return answer;
}

/* The adjusted offset is how far chrony's present idea of the time, run backwards at its present
 * rate, was ahead of the source at the sample. False if the numbers make no sense. */
static bool measure(const uint8_t *source, const struct tracking *tracking,
                    struct measurement *measurement)
{
    const struct clock_reading *before = &tracking->before, *after = &tracking->after;
    const double correction_s = get_real(tracking->body + TRACKING_CORRECTION);
    const double offset_s = get_real(source + SOURCE_ADJUSTED_OFFSET);
    const double error_s = get_real(source + SOURCE_ERROR);
    const double gain = get_real(tracking->body + TRACKING_FREQUENCY) * 1e-6;
    const int64_t age_ns = get(source + SOURCE_AGE, 4) * NS_PER_S + AGE_ROUNDING_NS;

    if (fabs(correction_s) + fabs(offset_s) > LONGEST_OFFSET_S || error_s <= 0 ||
        error_s * 1e9 >= LARGEST_ERROR_NS || fabs(gain) > 0.5)
        return false;

    /* Some moment of the question had that correction. Realtime minus raw was then between its
     * values at the two ends, or within the fastest slew of them. */
    const int64_t asking_ns = after->raw_ns - before->raw_ns;
    const int64_t blur_ns = asking_ns / 8 + before->blur_ns;
    /* Its numbers have 24 bits. */
    const double rounding_s = ldexp(fabs(correction_s) + fabs(offset_s) + error_s, -22);
    *measurement = (struct measurement){
        .raw_ns = before->raw_ns,
        .utc_ns = ns_plus(before->realtime_ns, llround((correction_s - offset_s) * 1e9)),
        .error_ns = (int64_t)ceil((error_s + rounding_s) * 1e9) + blur_ns,
        .age_ns = age_ns + asking_ns,
        .rate = -gain,
        /* Its exchange began at most its error earlier. */
        .taken_after_ns = before->raw_ns - age_ns - age_ns / 8 - (int64_t)(error_s * 1e9),
        .source_error = get(source + SOURCE_MODE, 2) == MODE_REFERENCE_CLOCK ? SOURCE_ERROR_ADDED
                                                                             : SOURCE_ERROR_UNUSED,
    };
    return true;
}

static enum answer take_source(struct chrony_source *chrony, uint32_t index,
                               const struct tracking *tracking, struct source_report *report)
{
    uint8_t source[LONGEST_BODY_BYTES];
    struct measurement measurement;

    if (ask(chrony, &source_query, index, source) != ANSWERED)
        return FAILED;

    const uint32_t state = get(source + SOURCE_STATE, 2);
    if ((state != STATE_SELECTED && state != STATE_COMBINED && state != STATE_SELECTABLE) ||
        get(source + SOURCE_AGE, 4) == UINT32_MAX)
        return ANSWERED;
    if (!measure(source, tracking, &measurement))
        return FAILED;
    report->trouble = FASTCLOCK_DOUBT_NONE;
    report->is_in_touch |= get(source + SOURCE_REACHABILITY, 2) != 0;
    if (measurement.taken_after_ns >= chrony->watched_since_ns && report->count < MOST_MEASUREMENTS)
        report->measurements[report->count++] = measurement;
    return ANSWERED;
}

/* An update moves the correction and every adjusted offset together, so a round that has seen half
 * of one is dropped. The time of the last update is blurred by up to a second, but changes with
 * each. */
static bool is_unchanged(const struct tracking *first, const struct tracking *last)
{
    return memcmp(first->body + TRACKING_UPDATED_AT, last->body + TRACKING_UPDATED_AT, 12) == 0 &&
           first->before.realtime_offset_ns == last->after.realtime_offset_ns;
}

enum answer chrony_report(struct chrony_source *chrony, struct source_report *report)
{
    struct tracking first, last;
    uint8_t count[LONGEST_BODY_BYTES];
    const enum answer answer = ask_tracking(chrony, &first);

    if (answer != ANSWERED)
        return answer;

    *report = empty_report(FASTCLOCK_TIME_SOURCE_CHRONY, &first.before);
    report->trouble = FASTCLOCK_DOUBT_UNSYNCHRONISED;
    report->is_leap_announced = announces_leap(get(first.body + TRACKING_LEAP, 2));
    if (ask(chrony, &count_query, 0, count) != ANSWERED)
        return FAILED;
    for (uint32_t index = 0; index < get(count, 4) && index < MOST_SOURCES; index++)
        if (take_source(chrony, index, &first, report) != ANSWERED)
            return FAILED;
    if (ask_tracking(chrony, &last) != ANSWERED)
        return FAILED;
    if (!is_unchanged(&first, &last))
        report->count = 0;

    /* A source may have had a new sample at any time in the round. */
    for (size_t i = 0; i < report->count; i++)
        report->measurements[i].age_ns += last.after.raw_ns - first.after.raw_ns;
    return ANSWERED;
}
