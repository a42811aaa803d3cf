#include "phc.h"

#define GRACE_NS (10 * NS_PER_S)

static bool is_ena(const char *name)
{
    return strncmp(name, "ena-ptp-", strlen("ena-ptp-")) == 0;
}

/* Goes by the driver's name for the clock. A network card's clock may be on TAI, on UTC or on
 * nothing. */
static bool is_on_utc(const char *name)
{
    return is_ena(name) || strcmp(name, "KVM virtual PTP") == 0 || strcmp(name, "hyperv") == 0;
}

/* ENA's stated error is that of the last read, so it is asked for afterwards. */
static bool measure(struct phc_source *phc)
{
    const bool states_error = is_ena(phc->name);
    struct phc_reading reading;

    if (!ask_phc(phc->clock, 1, &reading))
        return false;

    const int64_t error_ns = states_error ? ask_phc_error_ns(phc->clock) : 0;
    if (error_ns < 0 || error_ns >= LARGEST_ERROR_NS || reading.ns <= 0)
        return false;
    phc->measurement = (struct measurement){
        .raw_ns = reading.raw_ns,
        .utc_ns = reading.ns,
        .error_ns = error_ns + reading.blur_ns + reading.blur_ns / 1000 + 1,
        .taken_after_ns = reading.raw_ns - reading.blur_ns,
        .source_error = states_error ? SOURCE_ERROR_ADDED : SOURCE_ERROR_NEEDED,
    };
    return true;
}

/* After a failure the device is looked for again, since another may now have its number. */
static enum fastclock_doubt read_clock(struct phc_source *phc, const char *path)
{
    if (!phc->is_found)
        phc->clock = ask_for_phc(path, phc->name);

    const bool is_refused = phc->clock >= 0 && !is_on_utc(phc->name);
    phc->is_found = phc->clock >= 0 && !is_refused && measure(phc);
    return phc->is_found ? FASTCLOCK_DOUBT_NONE
           : is_refused  ? FASTCLOCK_DOUBT_DEVICE_REFUSED
                         : FASTCLOCK_DOUBT_DEVICE_UNREADABLE;
}

enum answer phc_report(struct phc_source *phc, const struct source_settings *settings,
                       struct source_report *report)
{
    const struct clock_reading now = read_clocks();
    const enum fastclock_doubt trouble = read_clock(phc, settings->phc_device);
    struct time_daemon_state kernel;

    /* A clock that nobody asked for, and that has never been read, must not displace the kernel. */
    if (phc->measurement.raw_ns == 0 && !*settings->phc_device &&
        settings->wanted != FASTCLOCK_TIME_SOURCE_PHC)
        return ABSENT;

    *report = empty_report(FASTCLOCK_TIME_SOURCE_PHC, &now);
    report->trouble = trouble;
    report->is_in_touch = phc->is_found;
    report->grace_ns = GRACE_NS;
    report->states_no_error = !is_ena(phc->name);
    report->reference.source = FASTCLOCK_TIME_SOURCE_PHC;
    report->reference.doubt = (uint8_t)trouble;
    memcpy(report->reference.name, phc->name, sizeof phc->name);
    /* The device announces no leap second, but a time daemon may have told the kernel of one. */
    host_time_daemon(&kernel);
    report->is_leap_announced = kernel.is_leap_announced;
    if (phc->is_found)
        report->measurements[report->count++] = phc->measurement;
    return phc->is_found ? ANSWERED : UNUSABLE;
}
