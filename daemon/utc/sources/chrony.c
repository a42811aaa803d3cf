/* chrony's own bound rests on a fit to many samples, which goes on for a while after the clock has
 * moved under it. A single sample needs no such trust: it is an offset, an error and an age.
 *
 * The protocol is version 6, which every chrony since 1.30 speaks. Numbers are big-endian. */
#include "chrony.h"

#define PROTOCOL_VERSION 6
#define REQUEST_HEADER_BYTES 20
#define REPLY_HEADER_BYTES 28
#define LONGEST_BODY_BYTES 76
/* A sample's age is in whole seconds, and it is dated at the middle of its exchange. */
#define AGE_ROUNDING_NS NS_PER_S
/* A longer correction would not fit in nanoseconds. */
#define LONGEST_OFFSET_S 4e9
/* An update's reference time is that of its sample. chrony blurs it by up to a second, and gives
 * the sample's age in whole seconds. */
#define REFERENCE_BLUR_S 2
/* The bit of the reachability register for the last poll. */
#define LAST_POLL 1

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

    SOURCE_ADDRESS = 0,
    SOURCE_POLL = 20,
    SOURCE_STATE = 24,
    SOURCE_MODE = 26,
    SOURCE_REACHABILITY = 30,
    SOURCE_AGE = 32,
    SOURCE_FIRST_OFFSET = 36,
    SOURCE_ADJUSTED_OFFSET = 40,
    SOURCE_ERROR = 44,

    TRACKING_REFERENCE_ID = 0,
    TRACKING_ADDRESS = 4,
    TRACKING_LEAP = 26,
    TRACKING_UPDATED_AT = 28,
    TRACKING_UPDATED_AT_S = 32, /* the low half of its seconds */
    TRACKING_CORRECTION = 40,
    TRACKING_LAST_OFFSET = 44,
    TRACKING_FREQUENCY = 52
};

enum {
    TYPE_REQUEST = 1,
    TYPE_REPLY = 2,
    STATE_SELECTED = 0,
    STATE_NOT_SELECTABLE = 1,
    STATE_COMBINED = 4,
    STATE_SELECTABLE = 5,
    MODE_REFERENCE_CLOCK = 2
};

static uint32_t get(const uint8_t *bytes, size_t count)
{
    return (uint32_t)get_big_endian(bytes, count);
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

    put_big_endian(request + HEADER_COMMAND, 2, query->request);
    put_big_endian(request + REQUEST_SEQUENCE, 4, ++chrony->sequence);
    put_big_endian(request + REQUEST_HEADER_BYTES, 4, index);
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

/* All that one round of questions has heard. */
struct round {
    struct tracking first, last;
    size_t count;
    uint8_t sources[MOST_CHRONY_SERVERS][LONGEST_BODY_BYTES];
};

static bool has_sample(const uint8_t *source)
{
    return get(source + SOURCE_AGE, 4) != UINT32_MAX;
}

static bool is_usable(const uint8_t *source)
{
    const uint32_t state = get(source + SOURCE_STATE, 2);

    return has_sample(source) &&
           (state == STATE_SELECTED || state == STATE_COMBINED || state == STATE_SELECTABLE);
}

static bool is_reference_clock(const uint8_t *source)
{
    return get(source + SOURCE_MODE, 2) == MODE_REFERENCE_CLOCK;
}

static bool is_plausible_sample(const uint8_t *source)
{
    const double error_s = get_real(source + SOURCE_ERROR);

    return has_sample(source) && error_s > 0 && error_s * 1e9 < LARGEST_ERROR_NS &&
           fabs(get_real(source + SOURCE_ADJUSTED_OFFSET)) < LONGEST_OFFSET_S;
}

static enum answer ask_round(struct chrony_source *chrony, struct round *round)
{
    uint8_t count[LONGEST_BODY_BYTES];
    const enum answer answer = ask_tracking(chrony, &round->first);

    if (answer != ANSWERED)
        return answer;
    if (fabs(get_real(round->first.body + TRACKING_CORRECTION)) > LONGEST_OFFSET_S ||
        fabs(get_real(round->first.body + TRACKING_FREQUENCY)) > 5e5 ||
        ask(chrony, &count_query, 0, count) != ANSWERED)
        return FAILED;
    round->count = (size_t)earlier_of(get(count, 4), MOST_CHRONY_SERVERS);
    for (uint32_t index = 0; index < round->count; index++) {
        uint8_t *source = round->sources[index];
        if (ask(chrony, &source_query, index, source) != ANSWERED ||
            (is_usable(source) && !is_plausible_sample(source)))
            return FAILED;
    }
    return ask_tracking(chrony, &round->last) == ANSWERED ? ANSWERED : FAILED;
}

/* An update moves the correction and every adjusted offset together, so a round that has seen half
 * of one is of no use. Nor is one with a step in it. */
static bool is_whole(const struct round *round)
{
    return memcmp(round->first.body + TRACKING_UPDATED_AT, round->last.body + TRACKING_UPDATED_AT,
                  12) == 0 &&
           round->first.before.realtime_offset_ns == round->last.after.realtime_offset_ns;
}

static bool has_updated(const struct chrony_look *then, const struct chrony_look *now)
{
    return memcmp(then->updated_at, now->updated_at, sizeof now->updated_at) != 0;
}

/* chrony carries a sample forward by its own clock. That strays from the rate which chrony believes
 * in when another program slews realtime, as it may under `chronyd -x`. */
static struct chrony_look look_at_clock(const struct chrony_look *last,
                                        const struct tracking *tracking)
{
    struct chrony_look look = {
        .raw_ns = tracking->before.raw_ns,
        .realtime_ns = tracking->before.realtime_ns,
        .correction_s = get_real(tracking->body + TRACKING_CORRECTION),
        .rate = -get_real(tracking->body + TRACKING_FREQUENCY) * 1e-6,
    };

    memcpy(look.updated_at, tracking->body + TRACKING_UPDATED_AT, sizeof look.updated_at);
    if (last->raw_ns == 0)
        return look;

    const double update_s =
        has_updated(last, &look) ? get_real(tracking->body + TRACKING_LAST_OFFSET) : 0;
    const double moved_ns = (double)ns_minus(look.realtime_ns, last->realtime_ns) +
                            (look.correction_s - last->correction_s + update_s) * 1e9;
    look.strayed_ns =
        ns_plus(last->strayed_ns, strayed_ns(moved_ns, look.raw_ns - last->raw_ns, last->rate));
    return look;
}

/* The adjusted offset is how far chrony's present idea of the time, run backwards at its present
 * rate, was ahead of the source at the sample. */
static struct measurement measure(const uint8_t *source, const struct round *round,
                                  const struct chrony_look *look)
{
    const double offset_s = get_real(source + SOURCE_ADJUSTED_OFFSET);
    const double error_s = get_real(source + SOURCE_ERROR);
    const int64_t age_ns = get(source + SOURCE_AGE, 4) * NS_PER_S + AGE_ROUNDING_NS;
    /* Some moment of the first question had that correction. Realtime minus raw was then between
     * its values at the two ends, or within the fastest slew of them. */
    const int64_t blur_ns =
        (round->first.after.raw_ns - look->raw_ns) / 8 + round->first.before.blur_ns;
    /* Its numbers have 24 bits. */
    const double rounding_s = ldexp(fabs(look->correction_s) + fabs(offset_s) + error_s, -22);

    return (struct measurement){
        .raw_ns = look->raw_ns,
        .utc_ns = ns_plus(look->realtime_ns, llround((look->correction_s - offset_s) * 1e9)),
        .error_ns = (int64_t)ceil((error_s + rounding_s) * 1e9) + blur_ns,
        /* The sample may have come at any time in the round. */
        .age_ns = age_ns + round->last.after.raw_ns - look->raw_ns,
        .rate = look->rate,
        /* Its exchange began at most its error earlier. */
        .taken_after_ns = look->raw_ns - age_ns - age_ns / 8 - (int64_t)(error_s * 1e9),
        .source_error = is_reference_clock(source) ? SOURCE_ERROR_NEEDED : SOURCE_ERROR_UNUSED,
    };
}

/* A reference clock's sample is a mean of all the readings since its last one. So is a server's
 * under the `filter` option, which shows in a sample that is old when it first appears. */
static bool is_mean(const uint8_t *source, const struct chrony_look *last,
                    const struct chrony_look *look)
{
    return is_reference_clock(source) ||
           get(source + SOURCE_AGE, 4) * NS_PER_S > look->raw_ns - last->raw_ns + AGE_ROUNDING_NS;
}

/* What is known of a source, brought up to this look. */
static struct chrony_server follow_server(const struct chrony_source *chrony, const uint8_t *source,
                                          const struct round *round, const struct chrony_look *look)
{
    const struct chrony_look *last = &chrony->last_look;
    struct chrony_server old = {.age_s = UINT32_MAX, .before = *last}, server;

    for (size_t i = 0; i < chrony->server_count; i++)
        if (memcmp(chrony->servers[i].address, source + SOURCE_ADDRESS, sizeof old.address) == 0)
            old = chrony->servers[i];
    server = old;
    memcpy(server.address, source + SOURCE_ADDRESS, sizeof server.address);
    server.offset_bits = get(source + SOURCE_FIRST_OFFSET, 4);
    server.age_s = get(source + SOURCE_AGE, 4);
    /* Its error does not tell, since chrony adds to that whenever a slew ends. */
    if (server.offset_bits == old.offset_bits && server.age_s >= old.age_s)
        return server;

    /* A sample that began before our first look may be from before a step that nobody saw. */
    const struct chrony_look *began = is_mean(source, last, look) ? &old.before : last;
    server.before = *last;
    server.is_dated = began->raw_ns != 0 && is_plausible_sample(source);
    if (!server.is_dated)
        return server;
    server.measurement = measure(source, round, look);
    /* Doubled, since an exchange can begin a little before the look that last missed it. */
    server.measurement.error_ns +=
        2 * earlier_of(ns_minus(look->strayed_ns, began->strayed_ns), LARGEST_ERROR_NS);
    if (began != last)
        server.measurement.taken_after_ns =
            earlier_of(server.measurement.taken_after_ns, began->raw_ns);
    return server;
}

/* Whether chrony has set its clock by the selected source's last sample. It keeps a source selected
 * although `maxchange` has refused that, and its leap status stays normal. But its reference time
 * then stays behind the sample; or, under `local` or `settime`, is another reference's. */
static bool was_used(const uint8_t *source, const struct chrony_server *server,
                     const uint8_t *tracking, const struct chrony_look *look)
{
    const bool is_the_reference =
        is_reference_clock(source)
            ? memcmp(tracking + TRACKING_REFERENCE_ID, server->address, 4) == 0
            : memcmp(tracking + TRACKING_ADDRESS, server->address, sizeof server->address) == 0;
    const int64_t now_s = ns_plus(look->realtime_ns, llround(look->correction_s * 1e9)) / NS_PER_S;
    const int64_t update_age_s =
        (int32_t)((uint32_t)now_s - get(tracking + TRACKING_UPDATED_AT_S, 4));

    return is_the_reference && has_updated(&server->before, look) &&
           update_age_s <= (int64_t)server->age_s + REFERENCE_BLUR_S;
}

static void add_measurement(const struct chrony_server *server, bool only_narrows,
                            struct source_report *report)
{
    if (!server->is_dated || report->count == MOST_MEASUREMENTS)
        return;
    report->measurements[report->count] = server->measurement;
    report->measurements[report->count++].only_narrows = only_narrows;
}

/* chrony follows its selected source. With none, as under `minsources`, it follows nobody. */
static void judge(struct chrony_source *chrony, const struct round *round,
                  struct source_report *report)
{
    const struct chrony_look *look = &chrony->last_look;
    size_t selected = round->count;
    bool hears_any = false, is_answered = false;

    for (size_t i = 0; i < round->count; i++) {
        const uint8_t *source = round->sources[i];
        const uint32_t state = get(source + SOURCE_STATE, 2);
        const bool has_answered = get(source + SOURCE_REACHABILITY, 2) & LAST_POLL;
        hears_any |= has_answered && state != STATE_NOT_SELECTABLE;
        is_answered |= has_answered && is_usable(source);
        if (state == STATE_SELECTED && has_sample(source))
            selected = i;
    }
    chrony->trouble = hears_any ? FASTCLOCK_DOUBT_NOT_FOLLOWED : FASTCLOCK_DOUBT_UNSYNCHRONISED;
    if (selected == round->count)
        return;

    const uint8_t *source = round->sources[selected];
    chrony->states_no_error = is_reference_clock(source);
    if (was_used(source, &chrony->servers[selected], round->first.body, look)) {
        chrony->trouble = FASTCLOCK_DOUBT_NONE;
        add_measurement(&chrony->servers[selected], false, report);
        /* For one more poll, since chrony has none selected while it waits to change to another. */
        if (is_answered)
            chrony->in_touch_until_ns =
                look->raw_ns +
                (NS_PER_S << later_of(earlier_of((int16_t)get(source + SOURCE_POLL, 2), 24), 0));
    }
    for (size_t i = 0; i < round->count; i++)
        if (i != selected && is_usable(round->sources[i]))
            add_measurement(&chrony->servers[i], true, report);
}

enum answer chrony_report(struct chrony_source *chrony, struct source_report *report)
{
    struct round round;
    const enum answer answer = ask_round(chrony, &round);

    if (answer != ANSWERED)
        return answer;
    *report = empty_report(FASTCLOCK_TIME_SOURCE_CHRONY, &round.first.before);
    if (is_whole(&round)) {
        const struct chrony_look look = look_at_clock(&chrony->last_look, &round.first);
        struct chrony_server servers[MOST_CHRONY_SERVERS];

        for (size_t i = 0; i < round.count; i++)
            servers[i] = follow_server(chrony, round.sources[i], &round, &look);
        memcpy(chrony->servers, servers, round.count * sizeof *servers);
        chrony->server_count = round.count;
        chrony->last_look = look;
        judge(chrony, &round, report);
    }
    report->trouble = chrony->trouble;
    report->states_no_error = chrony->states_no_error;
    report->is_in_touch = report->raw_ns < chrony->in_touch_until_ns;
    report->is_leap_announced = announces_leap(get(round.first.body + TRACKING_LEAP, 2));
    return ANSWERED;
}
