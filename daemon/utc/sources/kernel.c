#include "kernel.h"

#include "ask.h"

/* The kernel adds this to maxerror once a second, though it can be late in doing so. */
#define GROWTH_US 500
#define LONGEST_WITHOUT_GROWTH_NS (2200 * NS_PER_MS)
/* The kernel cuts an offset down to this, so a larger one cannot be told from it. */
#define LARGEST_OFFSET_NS (500 * NS_PER_MS)
/* ntpd can go eight polls without an update, and its poll can double, so a healthy gap can be this
 * many times the longest so far. The limits are eight of its polls of 128 s, and of 1,024 s. */
#define SILENT_GAPS 16
#define LEAST_SILENCE_NS (1100 * NS_PER_S)
#define MOST_SILENCE_NS (8400 * NS_PER_S)
/* ntpd's jitter is a root mean square of the differences between successive offsets, in which the
 * newest has a weight of 1/8. So that difference is at most the root of 8 times the jitter. */
#define JITTERS_IN_A_DIFFERENCE 3

/* ntpd hands the kernel each offset that it measures, and no real one is 0 to the nanosecond. So it
 * has measured nothing: it has only just started, or follows the host's own clock as a source. */
static bool has_measured_nothing(const struct time_daemon_state *state)
{
    return state->uses_pll && !state->holds_frequency && state->offset_ns == 0;
}

static bool is_unsynchronised(const struct time_daemon_state *state)
{
    return state->max_error_us < 0 || state->max_error_us >= UNSYNCHRONISED_ERROR_US ||
           llabs(state->offset_ns) >= LARGEST_OFFSET_NS - NS_PER_MS || has_measured_nothing(state);
}

/* The look after which the time daemon has written its bound; null if it has not. Any growth that
 * the kernel could have made is taken for the kernel's, however late or long the look was. */
static const struct kernel_look *look_before_update(const struct kernel_source *kernel,
                                                    const struct kernel_look *now)
{
    const struct time_daemon_state *last = &kernel->last.state;
    const int64_t growth_us = now->state.max_error_us - last->max_error_us;

    if (growth_us < 0 || growth_us % GROWTH_US != 0 ||
        now->state.estimated_error_us != last->estimated_error_us)
        return &kernel->last;
    /* If the bound has failed to grow, the time daemon has written the same figure again. */
    if (growth_us == 0 &&
        now->before.raw_ns - kernel->last_change.after.raw_ns > LONGEST_WITHOUT_GROWTH_NS)
        return &kernel->last_change;
    return NULL;
}

/* The update came at some time after `since`. The clock has run at its own rate from then on, so
 * whatever it has gained on raw is an error too. */
static struct measurement date_update(const struct kernel_look *since,
                                      const struct kernel_look *now)
{
    const int64_t age_ns = now->after.raw_ns - since->before.raw_ns;
    const int64_t gained_ns = now->after.realtime_ns - since->before.realtime_ns - age_ns;

    return (struct measurement){.error_ns = llabs(gained_ns) + since->before.blur_ns,
                                .age_ns = age_ns,
                                .taken_after_ns = since->before.raw_ns};
}

/* The kernel's growth has covered the time since the update, up to the last whole second. */
static struct measurement date_old_bound(const struct kernel_look *now)
{
    const int64_t most_age_ns = (now->state.max_error_us / GROWTH_US + 1) * NS_PER_S;

    return (struct measurement){.error_ns = GROWTH_US * NS_PER_US,
                                .age_ns = now->after.raw_ns - now->before.raw_ns,
                                .taken_after_ns = now->before.raw_ns - most_age_ns};
}

int64_t ntpd_corrections_add(struct ntpd_corrections *corrections, struct correction correction,
                             int64_t jitter_ns)
{
    const struct correction unseen = {.slew_ns =
                                          correction.slew_ns + JITTERS_IN_A_DIFFERENCE * jitter_ns};
    int64_t moved_ns = 0;

    for (size_t i = 0; i < NTPD_SAMPLES; i++) {
        struct correction *earlier = &corrections->recent[i];
        if (corrections->count == 0)
            *earlier = unseen;
        moved_ns += earlier->slew_ns + (int64_t)ceil(earlier->rate_change *
                                                     (double)(correction.raw_ns - earlier->raw_ns));
    }
    corrections->recent[corrections->count++ % NTPD_SAMPLES] = correction;
    return moved_ns;
}

/* How far ntpd's own corrections may have moved the clock since the sample behind this update. */
static int64_t corrected_ns(struct kernel_source *kernel, const struct kernel_look *now)
{
    const double last_ppm = (kernel->has_looked ? &kernel->last : now)->state.rate_ppm;
    const struct correction correction = {now->after.raw_ns, still_to_slew_ns(&now->state),
                                          fabs(now->state.rate_ppm - last_ppm) * 1e-6};

    return ntpd_corrections_add(&kernel->corrections, correction,
                                now->state.estimated_error_us * NS_PER_US);
}

/* timesyncd and phc2sys write a bound of 0, so all that is there is the kernel's own growth since.
 * A real bound can be such a multiple too; but it is larger, or comes with ntpd's jitter. */
static bool wrote_no_bound(const struct kernel_look *now, int64_t written_after_ns)
{
    const struct time_daemon_state *state = &now->state;
    const int64_t most_growths =
        (now->after.raw_ns - written_after_ns + LONGEST_WITHOUT_GROWTH_NS) / NS_PER_S;

    return state->max_error_us % GROWTH_US == 0 &&
           state->max_error_us / GROWTH_US <= most_growths &&
           !(state->uses_pll && state->estimated_error_us != 0);
}

static void add_measurement(struct kernel_source *kernel, const struct kernel_look *now,
                            struct measurement measurement, struct source_report *report)
{
    /* Of the daemons that steer the clock without the kernel's loop, only chrony writes a bound.
     * ntpd-rs writes its servers' delay, which looks no different. */
    const bool states_bound = !wrote_no_bound(now, measurement.taken_after_ns) &&
                              (now->state.uses_pll || ask_whether_chronyd_runs());

    measurement.raw_ns = now->after.raw_ns;
    measurement.utc_ns = now->after.realtime_ns;
    /* maxerror is cut to whole microseconds. */
    measurement.error_ns += (now->state.max_error_us + 1) * NS_PER_US +
                            still_to_slew_ns(&now->state) + now->after.blur_ns;
    measurement.source_error = states_bound ? SOURCE_ERROR_ADDED : SOURCE_ERROR_NEEDED;
    if (now->state.uses_pll && states_bound)
        measurement.error_ns += corrected_ns(kernel, now);
    else
        kernel->corrections.count = 0;
    report->measurements[report->count++] = measurement;
    report->states_no_error = !states_bound;

    if (kernel->updated_at_ns != 0)
        kernel->longest_gap_ns =
            later_of(kernel->longest_gap_ns, measurement.raw_ns - kernel->updated_at_ns);
    kernel->updated_at_ns = measurement.raw_ns;
}

static bool is_in_touch(const struct kernel_source *kernel, int64_t raw_ns)
{
    return kernel->updated_at_ns != 0 &&
           raw_ns - kernel->updated_at_ns <
               earlier_of(later_of(SILENT_GAPS * kernel->longest_gap_ns, LEAST_SILENCE_NS),
                          MOST_SILENCE_NS);
}

void kernel_report(struct kernel_source *kernel, bool trusts_old_bound,
                   struct source_report *report)
{
    struct kernel_look now = {.before = read_clocks()};

    host_time_daemon(&now.state);
    now.after = read_clocks();
    restart_report(report, &now.after);
    report->trouble = FASTCLOCK_DOUBT_NONE;
    report->is_in_touch = false;
    report->rests_on_past_samples = true;
    if (now.state.error != 0) {
        report->trouble = FASTCLOCK_DOUBT_REFUSED;
        return;
    }

    const struct kernel_look *since = kernel->has_looked ? look_before_update(kernel, &now) : NULL;
    if (is_unsynchronised(&now.state))
        report->trouble = FASTCLOCK_DOUBT_UNSYNCHRONISED;
    else if (since)
        add_measurement(kernel, &now, date_update(since, &now), report);
    /* A clock that is running off faster than the kernel assumes has outgrown an old bound. */
    else if (!kernel->has_looked && trusts_old_bound &&
             fabs(now.state.rate_ppm) * 1e-6 <= NOMINAL_TOLERANCE)
        add_measurement(kernel, &now, date_old_bound(&now), report);
    report->is_leap_announced = now.state.is_leap_announced;
    report->is_in_touch = is_in_touch(kernel, now.after.raw_ns);

    if (!kernel->has_looked || since || now.state.max_error_us != kernel->last.state.max_error_us)
        kernel->last_change = now;
    kernel->last = now;
    kernel->has_looked = true;
}
