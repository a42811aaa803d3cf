#include "phc.h"

/* Hyper-V's driver does not ask the host at each read. It carries the host's last message forward
 * on the guest's own counter, and refuses only once that is this old. */
#define HYPERV_AGE_NS (600 * NS_PER_S)
#define GRACE_NS (10 * NS_PER_S)

static bool is_ena(const char *name)
{
    return strncmp(name, "ena-ptp-", strlen("ena-ptp-")) == 0;
}

static bool is_hyperv(const char *name)
{
    return strcmp(name, "hyperv") == 0;
}

/* Goes by the driver's name for the clock. A network card's clock may be on TAI, on UTC or on
 * nothing. */
static bool is_on_utc(const char *name)
{
    return is_ena(name) || strcmp(name, KVM_CLOCK_NAME) == 0 || is_hyperv(name);
}

/* ENA's stated error is that of the last read, so it is asked for afterwards. Only Amazon's driver
 * states one; the kernel's own does not. */
static bool measure(struct phc_source *phc)
{
    const int64_t age_ns = is_hyperv(phc->name) ? HYPERV_AGE_NS : 0;
    struct phc_reading reading;

    if (!ask_phc(phc->clock, 1, &reading))
        return false;

    const int64_t stated_ns = is_ena(phc->name) ? ask_phc_error_ns(phc->clock) : STATES_NO_ERROR;
    const bool states_error = stated_ns != STATES_NO_ERROR;
    const int64_t error_ns = states_error ? stated_ns : 0;
    if (error_ns < 0 || error_ns >= LARGEST_ERROR_NS || reading.ns <= 0)
        return false;
    phc->measurement = (struct measurement){
        .raw_ns = reading.raw_ns,
        .utc_ns = reading.ns,
        .error_ns = error_ns + reading.blur_ns + reading.blur_ns / 1000 + 1,
        .age_ns = age_ns,
        .taken_after_ns = reading.raw_ns - reading.blur_ns - age_ns,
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
    return phc->is_found    ? FASTCLOCK_DOUBT_NONE
           : phc->clock < 0 ? FASTCLOCK_DOUBT_DEVICE_MISSING
           : is_refused     ? FASTCLOCK_DOUBT_DEVICE_REFUSED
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
    report->states_no_error = phc->measurement.source_error == SOURCE_ERROR_NEEDED;
    report->sees_pauses = !is_hyperv(phc->name);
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
