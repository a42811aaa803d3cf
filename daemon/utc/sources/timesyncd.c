#include "timesyncd.h"

/* timesyncd slews offsets of up to 0.4 s, and the kernel takes up to a quarter of one in a second.
 */
#define LARGEST_SHARE_NS (100 * NS_PER_MS)
/* Each of the four times is cut to a microsecond, and the server's two figures to 15 µs. */
#define ROUNDING_NS (30 * NS_PER_US)
/* Later times would not fit in nanoseconds. */
#define LATEST_US (INT64_MAX / NS_PER_US / 2)
#define LONGEST_POLL_US (UINT64_C(86400) * 1000000)
/* After this many polls with no reply, it has lost its server. */
#define SILENT_POLLS 3

static bool is_plausible(const struct ntp_exchange *exchange)
{
    const uint64_t largest_us = UNSYNCHRONISED_ERROR_US;

    return exchange->received_us < LATEST_US && exchange->server_sent_us < LATEST_US &&
           exchange->sent_us <= exchange->received_us &&
           exchange->received_us - exchange->sent_us < largest_us &&
           exchange->server_received_us <= exchange->server_sent_us &&
           exchange->server_sent_us - exchange->server_received_us <=
               exchange->received_us - exchange->sent_us &&
           exchange->root_delay_us < largest_us && exchange->root_dispersion_us < largest_us &&
           exchange->poll_interval_us < LONGEST_POLL_US && exchange->leap < LEAP_UNSYNCHRONISED;
}

static int64_t round_trip_ns(const struct ntp_exchange *exchange)
{
    return (int64_t)(exchange->received_us - exchange->sent_us) * NS_PER_US;
}

/* Since the exchange, timesyncd has had the kernel slew or step the clock by its offset, and has
 * got anywhere from none to all of the way. So UTC is within half of that offset of the middle. */
static struct measurement measure(const struct ntp_exchange *exchange,
                                  const struct clock_reading *now)
{
    const int64_t out_ns = (int64_t)(exchange->server_received_us - exchange->sent_us) * NS_PER_US;
    const int64_t back_ns = (int64_t)(exchange->received_us - exchange->server_sent_us) * NS_PER_US;
    const int64_t offset_ns = out_ns / 2 - back_ns / 2;
    const int64_t root_distance_ns =
        (int64_t)(exchange->root_delay_us / 2 + exchange->root_dispersion_us) * NS_PER_US;
    /* RFC 5905 counts it in a sample's dispersion. */
    const int64_t precision_ns =
        (int64_t)ceil(fmin(ldexp(1e9, exchange->precision), LARGEST_ERROR_NS));

    return (struct measurement){
        .raw_ns = now->raw_ns,
        .utc_ns = ns_plus(now->realtime_ns, offset_ns / 2),
        .error_ns = llabs(offset_ns) / 2 + (out_ns + back_ns) / 2 + root_distance_ns +
                    precision_ns + ROUNDING_NS + now->blur_ns,
        /* The age is by realtime, which timesyncd's own step may have put back by the offset. */
        .age_ns = later_of(now->realtime_ns - (int64_t)exchange->sent_us * NS_PER_US, 0) +
                  llabs(offset_ns) + round_trip_ns(exchange),
    };
}

/* The measurement of an exchange that is seen for the first time. `before` is from before the
 * question, and `now` and `kernel` from after it. */
static struct measurement date_exchange(const struct timesyncd_source *timesyncd,
                                        const struct ntp_exchange *exchange,
                                        const struct clock_reading *before,
                                        const struct clock_reading *now,
                                        const struct time_daemon_state *kernel)
{
    const struct clock_reading *last = &timesyncd->looked_at;
    struct measurement measurement = measure(exchange, now);

    measurement.rate = kernel->rate_ppm * 1e-6;
    measurement.error_ns += (now->raw_ns - before->raw_ns) / 8;
    if (last->raw_ns == 0) {
        measurement.taken_after_ns = before->raw_ns - measurement.age_ns;
        measurement.error_ns += LARGEST_SHARE_NS;
        return measurement;
    }

    /* The clock has also been moved by what was left of the exchange before, and by any other
     * program's slew. Monotonic shows those, and leaves out timesyncd's own step. */
    const int64_t moved_ns =
        now->realtime_ns - now->realtime_offset_ns - (last->realtime_ns - last->realtime_offset_ns);
    measurement.taken_after_ns = last->raw_ns - round_trip_ns(exchange);
    measurement.error_ns +=
        timesyncd->to_slew_ns +
        strayed_ns((double)moved_ns, now->raw_ns - last->raw_ns, measurement.rate);
    return measurement;
}

enum answer timesyncd_report(struct timesyncd_source *timesyncd, struct source_report *report)
{
    const struct clock_reading before = read_clocks();
    struct time_daemon_state earlier, kernel;
    struct ntp_exchange exchange;

    host_time_daemon(&earlier);
    const enum answer answer = ask_timesyncd(&exchange);
    if (answer != ANSWERED || !is_plausible(&exchange))
        return answer == ANSWERED ? FAILED : answer;

    const struct clock_reading now = read_clocks();
    host_time_daemon(&kernel);
    *report = empty_report(FASTCLOCK_TIME_SOURCE_TIMESYNCD, &now);
    report->is_leap_announced = announces_leap(exchange.leap);
    /* Any step but its own makes the kernel unsynchronised, until its next exchange. */
    if (kernel.error != 0)
        report->trouble = FASTCLOCK_DOUBT_REFUSED;
    else if (exchange.received_us == 0 || kernel.max_error_us >= UNSYNCHRONISED_ERROR_US)
        report->trouble = FASTCLOCK_DOUBT_UNSYNCHRONISED;
    /* A newer exchange, which came as we asked, may already have changed the kernel's rate. */
    if (kernel.rate_ppm != earlier.rate_ppm)
        return ANSWERED;

    if (exchange.received_us != timesyncd->received_us)
        timesyncd->measurement = date_exchange(timesyncd, &exchange, &before, &now, &kernel);
    timesyncd->looked_at = before;
    timesyncd->to_slew_ns = still_to_slew_ns(&earlier);
    timesyncd->received_us = exchange.received_us;
    report->is_in_touch = exchange.received_us != 0 &&
                          now.raw_ns - timesyncd->measurement.taken_after_ns <
                              SILENT_POLLS * (int64_t)exchange.poll_interval_us * NS_PER_US;
    if (report->trouble == FASTCLOCK_DOUBT_NONE && !exchange.is_spike)
        report->measurements[report->count++] = timesyncd->measurement;
    return ANSWERED;
}
