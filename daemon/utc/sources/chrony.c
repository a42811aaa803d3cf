/* chrony's own bound rests on a fit to many samples, which goes on for a while after the clock has
 * moved under it. A single sample needs no such trust: it is an offset, an error and an age.
 *
 * The protocol is version 6, which every chrony since 1.30 speaks. Numbers are big-endian. */
#include "chrony.h"

#include <endian.h>

#define PROTOCOL_VERSION 6
/* A sample's age is in whole seconds, and it is dated at the middle of its exchange. */
#define AGE_ROUNDING_NS NS_PER_S
/* A longer correction would not fit in nanoseconds. */
#define LONGEST_OFFSET_S 4e9
/* An update's reference time is that of its sample. chrony blurs it by up to a second, and gives
 * the sample's age in whole seconds. */
#define REFERENCE_BLUR_S 2
/* The bit of the reachability register for the last poll. */
#define LAST_POLL 1

/* These structs are the messages as they are sent. A `real` is a number in chrony's own form. */

struct PACKED source_data {
    uint8_t address[20];
    uint16_t poll, stratum, state, mode, flags, reachability;
    uint32_t age_s;
    uint32_t first_offset_real, adjusted_offset_real, error_real;
};

struct PACKED tracking_data {
    uint8_t reference_id[4], address[20];
    uint16_t stratum, leap;
    struct reference_time updated_at;
    uint32_t correction_real, last_offset_real, rms_offset_real, frequency_real;
    uint32_t unused[5];
};

struct PACKED reply {
    uint8_t version, type, reserved[2];
    uint16_t command, kind, status, padding[3];
    uint32_t sequence, more_padding[2];
    uint8_t body[sizeof(struct tracking_data)];
};

/* chrony answers only a request that is as long as its reply. */
struct PACKED request {
    uint8_t version, type, reserved[2];
    uint16_t command, attempt;
    uint32_t sequence, padding[2];
    uint32_t index;
    uint8_t filler[sizeof(struct reply) - 24];
};

struct query {
    uint16_t command, reply_kind;
    size_t body_bytes;
};

static const struct query count_query = {14, 2, sizeof(uint32_t)},
                          source_query = {15, 3, sizeof(struct source_data)},
                          tracking_query = {33, 5, sizeof(struct tracking_data)};

enum {
    TYPE_REQUEST = 1,
    TYPE_REPLY = 2,
    STATE_SELECTED = 0,
    STATE_NOT_SELECTABLE = 1,
    STATE_COMBINED = 4,
    STATE_SELECTABLE = 5,
    MODE_REFERENCE_CLOCK = 2
};

/* A signed exponent of 7 bits, and then a signed fraction of 25. */
static double get_real(uint32_t real)
{
    const uint32_t word = be32toh(real);

    return ldexp((int32_t)(word << 7) >> 7, ((int32_t)word >> 25) - 25);
}

static enum answer ask(struct chrony_source *chrony, const struct query *query, uint32_t index,
                       void *body)
{
    const size_t bytes = offsetof(struct reply, body) + query->body_bytes;
    const struct request request = {.version = PROTOCOL_VERSION,
                                    .type = TYPE_REQUEST,
                                    .command = htobe16(query->command),
                                    .sequence = htobe32(++chrony->sequence),
                                    .index = htobe32(index)};
    struct reply reply;
    size_t reply_bytes = sizeof reply;
    const enum answer answer =
        ask_chrony((const uint8_t *)&request, bytes, (uint8_t *)&reply, &reply_bytes);

    if (answer != ANSWERED)
        return answer;
    if (reply_bytes < bytes || reply.version != PROTOCOL_VERSION || reply.type != TYPE_REPLY ||
        reply.command != request.command || be16toh(reply.kind) != query->reply_kind ||
        reply.status != 0 || reply.sequence != request.sequence)
        return FAILED;
    memcpy(body, reply.body, query->body_bytes);
    return ANSWERED;
}

/* chrony's idea of the time is realtime plus the correction that it has yet to slew. That moves
 * while it slews, so the clocks are read on both sides of the question. */
struct tracking {
    struct tracking_data data;
    struct clock_reading before, after;
};

static enum answer ask_tracking(struct chrony_source *chrony, struct tracking *tracking)
{
    tracking->before = read_clocks();
    const enum answer answer = ask(chrony, &tracking_query, 0, &tracking->data);
    tracking->after = read_clocks();
    return answer;
}

/* All that one round of questions has heard. */
struct round {
    struct tracking first, last;
    size_t count;
    struct source_data sources[MOST_CHRONY_SERVERS];
};

static bool has_sample(const struct source_data *source)
{
    return be32toh(source->age_s) != UINT32_MAX;
}

static bool is_usable(const struct source_data *source)
{
    const uint32_t state = be16toh(source->state);

    return has_sample(source) &&
           (state == STATE_SELECTED || state == STATE_COMBINED || state == STATE_SELECTABLE);
}

static bool is_reference_clock(const struct source_data *source)
{
    return be16toh(source->mode) == MODE_REFERENCE_CLOCK;
}

static bool is_plausible_sample(const struct source_data *source)
{
    const double error_s = get_real(source->error_real);

    return has_sample(source) && error_s > 0 && error_s * 1e9 < LARGEST_ERROR_NS &&
           fabs(get_real(source->adjusted_offset_real)) < LONGEST_OFFSET_S;
}

static enum answer ask_round(struct chrony_source *chrony, struct round *round)
{
    uint32_t count;
    const enum answer answer = ask_tracking(chrony, &round->first);

    if (answer != ANSWERED)
        return answer;
    if (fabs(get_real(round->first.data.correction_real)) > LONGEST_OFFSET_S ||
        fabs(get_real(round->first.data.frequency_real)) > 5e5 ||
        ask(chrony, &count_query, 0, &count) != ANSWERED)
        return FAILED;
    round->count = (size_t)earlier_of(be32toh(count), MOST_CHRONY_SERVERS);
    for (uint32_t index = 0; index < round->count; index++) {
        struct source_data *source = &round->sources[index];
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
    return memcmp(&round->first.data.updated_at, &round->last.data.updated_at,
                  sizeof(struct reference_time)) == 0 &&
           round->first.before.realtime_offset_ns == round->last.after.realtime_offset_ns;
}

static bool has_updated(const struct chrony_look *then, const struct chrony_look *now)
{
    return memcmp(&then->updated_at, &now->updated_at, sizeof now->updated_at) != 0;
}

/* chrony carries a sample forward by its own clock. That strays from the rate which chrony believes
 * in when another program slews realtime, as it may under `chronyd -x`. */
static struct chrony_look look_at_clock(const struct chrony_look *last,
                                        const struct tracking *tracking)
{
    struct chrony_look look = {
        .raw_ns = tracking->before.raw_ns,
        .realtime_ns = tracking->before.realtime_ns,
        .correction_s = get_real(tracking->data.correction_real),
        .rate = -get_real(tracking->data.frequency_real) * 1e-6,
        .updated_at = tracking->data.updated_at,
    };

    if (last->raw_ns == 0)
        return look;

    const double update_s =
        has_updated(last, &look) ? get_real(tracking->data.last_offset_real) : 0;
    const double moved_ns = (double)ns_minus(look.realtime_ns, last->realtime_ns) +
                            (look.correction_s - last->correction_s + update_s) * 1e9;
    look.strayed_ns =
        ns_plus(last->strayed_ns, strayed_ns(moved_ns, look.raw_ns - last->raw_ns, last->rate));
    return look;
}

/* The adjusted offset is how far chrony's present idea of the time, run backwards at its present
 * rate, was ahead of the source at the sample. */
static struct measurement measure(const struct source_data *source, const struct round *round,
                                  const struct chrony_look *look)
{
    const double offset_s = get_real(source->adjusted_offset_real);
    const double error_s = get_real(source->error_real);
    const int64_t age_ns = be32toh(source->age_s) * NS_PER_S + AGE_ROUNDING_NS;
    /* Some moment of the first question had that correction. Realtime minus raw was then between
     * its values at the two ends, or within the fastest slew of them. */
    const int64_t blur_ns =
        (round->first.after.raw_ns - look->raw_ns) / 8 + round->first.before.blur_ns;
    /* chrony sends its numbers with only 24 significant bits. */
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
static bool is_mean(const struct source_data *source, const struct chrony_look *last,
                    const struct chrony_look *look)
{
    return is_reference_clock(source) ||
           be32toh(source->age_s) * NS_PER_S > look->raw_ns - last->raw_ns + AGE_ROUNDING_NS;
}

/* What is known of a source, brought up to this look. */
static struct chrony_server follow_server(const struct chrony_source *chrony,
                                          const struct source_data *source,
                                          const struct round *round, const struct chrony_look *look)
{
    const struct chrony_look *last = &chrony->last_look;
    struct chrony_server old = {.age_s = UINT32_MAX, .before = *last}, server;

    for (size_t i = 0; i < chrony->server_count; i++)
        if (memcmp(chrony->servers[i].address, source->address, sizeof old.address) == 0)
            old = chrony->servers[i];
    server = old;
    memcpy(server.address, source->address, sizeof server.address);
    server.offset_bits = source->first_offset_real;
    server.age_s = be32toh(source->age_s);
    /* A changed error does not mean a new sample: chrony adds to it whenever a slew ends. */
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
static bool was_used(const struct source_data *source, const struct chrony_server *server,
                     const struct tracking_data *tracking, const struct chrony_look *look)
{
    const bool is_the_reference =
        is_reference_clock(source)
            ? memcmp(tracking->reference_id, server->address, 4) == 0
            : memcmp(tracking->address, server->address, sizeof server->address) == 0;
    const int64_t now_s = ns_plus(look->realtime_ns, llround(look->correction_s * 1e9)) / NS_PER_S;
    const int64_t update_age_s = (int32_t)((uint32_t)now_s - be32toh(tracking->updated_at.low_s));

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
        const struct source_data *source = &round->sources[i];
        const uint32_t state = be16toh(source->state);
        const bool has_answered = be16toh(source->reachability) & LAST_POLL;
        hears_any |= has_answered && state != STATE_NOT_SELECTABLE;
        is_answered |= has_answered && is_usable(source);
        if (state == STATE_SELECTED && has_sample(source))
            selected = i;
    }
    report->trouble = hears_any ? FASTCLOCK_DOUBT_NOT_FOLLOWED : FASTCLOCK_DOUBT_UNSYNCHRONISED;
    if (selected == round->count)
        return;

    const struct source_data *source = &round->sources[selected];
    report->states_no_error = is_reference_clock(source);
    if (was_used(source, &chrony->servers[selected], &round->first.data, look)) {
        report->trouble = FASTCLOCK_DOUBT_NONE;
        add_measurement(&chrony->servers[selected], false, report);
        /* For one more poll, since chrony has none selected while it waits to change to another. */
        if (is_answered)
            chrony->in_touch_until_ns =
                look->raw_ns +
                (NS_PER_S << later_of(earlier_of((int16_t)be16toh(source->poll), 24), 0));
    }
    for (size_t i = 0; i < round->count; i++)
        if (i != selected && is_usable(&round->sources[i]))
            add_measurement(&chrony->servers[i], true, report);
}

enum answer chrony_report(struct chrony_source *chrony, struct source_report *report)
{
    struct round round;
    const enum answer answer = ask_round(chrony, &round);

    if (answer != ANSWERED)
        return answer;
    restart_report(report, &round.first.before);
    if (is_whole(&round)) {
        const struct chrony_look look = look_at_clock(&chrony->last_look, &round.first);
        struct chrony_server servers[MOST_CHRONY_SERVERS];

        for (size_t i = 0; i < round.count; i++)
            servers[i] = follow_server(chrony, &round.sources[i], &round, &look);
        memcpy(chrony->servers, servers, round.count * sizeof *servers);
        chrony->server_count = round.count;
        chrony->last_look = look;
        judge(chrony, &round, report);
    }
    report->is_in_touch = report->raw_ns < chrony->in_touch_until_ns;
    report->is_leap_announced = announces_leap(be16toh(round.first.data.leap));
    return ANSWERED;
}
