#include "findings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"
#include "ctl/status/observe.h"

/* Clocksources that are a device on a bus, where each read takes half a microsecond or more. */
#define SLOW_CLOCKSOURCES "hpet acpi_pm pit"

__attribute__((format(printf, 3, 4))) static struct finding
finding(enum level level, const char *advice, const char *format, ...)
{
    struct finding finding = {.level = level, .advice = advice};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    return finding;
}

static struct finding assess_cpu(const struct host_facts *facts)
{
    const char *flags = facts->cpu_flags[0] ? facts->cpu_flags : "none";

    if (!facts->survey.has_counter)
        return finding(LEVEL_FAIL, "nothing: programs work, on the kernel's clock",
                       "this architecture has no counter that fastclock knows");
    if (facts->survey.invariant)
        return finding(LEVEL_OK, "", "the counter is invariant (flags: %s)", flags);
    return finding(LEVEL_WARN,
                   facts->hypervisor[0] ? "give the guest the invtsc CPU flag"
                                        : "update the firmware, or use a newer CPU",
                   "the counter is not said to be invariant (flags: %s)", flags);
}

static struct finding assess_clocksource(const struct host_facts *facts)
{
    const struct survey *survey = &facts->survey;
    const bool slow = is_one_of(survey->current, strlen(survey->current), SLOW_CLOCKSOURCES);
    const bool counter_is_good = survey->invariant && facts->cores.skewed_cpu < 0;

    if (!survey->current[0])
        return finding(LEVEL_WARN, "mount /sys", "cannot be read");
    if (survey_shows_jiffies(survey))
        return finding(LEVEL_FAIL, "take clocksource= off the kernel's command line, or see dmesg",
                       "%s, which moves only once a jiffy (available: %s)", survey->current,
                       survey->available);
    if (survey_is_early(survey))
        return finding(LEVEL_NOTE, "run this again in a few seconds",
                       "%s; the kernel is still calibrating tsc", survey->current);
    if (slow && counter_is_good)
        return finding(LEVEL_WARN,
                       survey_trusts_counter(survey)
                           ? "run fastclockd, and take clocksource= off the kernel's command line"
                           : "see 'dmesg | grep -i tsc'; if the kernel was wrong to drop it, boot "
                             "with tsc=reliable or set Counter=force",
                       "this host pays for %s, about 20 times the cost a read, although its TSC "
                       "looks good (available: %s)",
                       survey->current, survey->available);
    if (!survey_trusts_counter(survey))
        return finding(LEVEL_WARN, "see 'dmesg | grep -i tsc' for why the kernel dropped it",
                       "%s, and %s is not trusted (available: %s)", survey->current,
                       survey->counter_name, survey->available);
    return finding(LEVEL_OK, "", "%s (available: %s)", survey->current, survey->available);
}

static struct finding assess_hypervisor(const struct host_facts *facts)
{
    if (!facts->hypervisor[0])
        return finding(LEVEL_OK, "", "none detected");
    return finding(LEVEL_NOTE, "if guests migrate, watch counter jumps in 'fastclockctl status'",
                   "%s; after a migration the daemon recalibrates", facts->hypervisor);
}

static struct finding assess_cores(const struct host_facts *facts)
{
    const struct core_comparison *cores = &facts->cores;

    if (cores->skewed_cpu >= 0)
        return finding(LEVEL_FAIL, "reboot, update the firmware, or take that CPU offline",
                       "CPU %d's counter is %+" PRId64 " cycles from CPU %d's", cores->skewed_cpu,
                       cores->skew_cycles, cores->home_cpu);
    if (cores->unanswered > 0)
        return finding(LEVEL_WARN, "run this again when they are idle",
                       "%d CPUs were too busy to be compared", cores->unanswered);
    if (cores->forbidden > 0)
        return finding(LEVEL_WARN, "run this once on the host, outside any cpuset",
                       "%d CPUs go unchecked, since they are outside this process's cpuset",
                       cores->forbidden);
    if (cores->compared == 0)
        return finding(LEVEL_OK, "", "no other CPU to compare with");
    return finding(LEVEL_OK, "", "the counters of %d CPUs agree to within %" PRIu64 " cycles",
                   cores->compared + 1, cores->widest_cycles);
}

static struct finding assess_io_uring(const struct host_facts *facts)
{
    if (facts->io_uring_error == 0)
        return finding(LEVEL_OK, "", "available");
    return finding(LEVEL_NOTE, "nothing: the daemon waits with ppoll, and is as accurate",
                   "refused (%s)", strerror(facts->io_uring_error));
}

static struct finding assess_ntp(const struct host_facts *facts)
{
    if (facts->time_daemon.error != 0)
        return finding(LEVEL_NOTE, "ask the time daemon: chronyc tracking, or timedatectl",
                       "its state cannot be read (%s)", strerror(facts->time_daemon.error));
    /* Not STA_UNSYNC, which chrony leaves set unless it has rtcsync. */
    if (facts->time_daemon.max_error_us < UNSYNCHRONISED_ERROR_US)
        return finding(LEVEL_OK, "", "synchronised; the kernel's rate is corrected by %+.3f ppm",
                       facts->time_daemon.rate_ppm);
    return finding(LEVEL_NOTE, "run chrony, ntpd or ptp4l: fastclock is as right as the kernel is",
                   "the kernel's clock is not synchronised");
}

static struct finding assess_utc(const struct host_facts *facts)
{
    if (facts->has_old_ptp4l)
        return finding(
            LEVEL_NOTE,
            "for true time from PTP, run linuxptp 4.0 or later; or, if uds_ro_address is "
            "set, give that path as PtpSocket=",
            "%s; ptp4l has no read-only socket", facts->utc);
    return finding(facts->is_utc_known ? LEVEL_OK : LEVEL_NOTE,
                   facts->is_utc_known ? "" : facts->utc_advice, "%s", facts->utc);
}

static struct finding assess_tai(const struct host_facts *facts)
{
    if (facts->tai_offset_s == 0)
        return finding(LEVEL_WARN, TAI_ADVICE, TAI_UNSET);
    return finding(LEVEL_OK, "", "%" PRId64 " s ahead of UTC", facts->tai_offset_s);
}

static struct finding assess_verdict(const struct host_facts *facts)
{
    const struct fitness fitness = fitness_judge(POLICY_AUTO, &facts->survey, &facts->cores);

    if (fitness.usable)
        return finding(LEVEL_OK, "", "fit: %s", fitness.reason);
    if (fitness.verdict == FASTCLOCK_VERDICT_PENDING)
        return finding(LEVEL_WARN, "run this again in a few seconds", "not known yet: %s",
                       fitness.reason);
    return finding(LEVEL_FAIL, "until then, programs work on the kernel's clock", "not fit: %s",
                   fitness.reason);
}

void assess_host(const struct host_facts *facts, struct finding findings[TOPICS])
{
    static const struct {
        const char *name;
        struct finding (*assess)(const struct host_facts *);
    } topics[TOPICS] = {
        [TOPIC_CPU] = {"cpu", assess_cpu},
        [TOPIC_CLOCKSOURCE] = {"clocksource", assess_clocksource},
        [TOPIC_HYPERVISOR] = {"hypervisor", assess_hypervisor},
        [TOPIC_CORES] = {"cores", assess_cores},
        [TOPIC_IO_URING] = {"io_uring", assess_io_uring},
        [TOPIC_NTP] = {"ntp", assess_ntp},
        [TOPIC_UTC] = {"utc", assess_utc},
        [TOPIC_TAI] = {"tai", assess_tai},
        [TOPIC_VERDICT] = {"verdict", assess_verdict},
    };

    for (int topic = 0; topic < TOPICS; topic++) {
        findings[topic] = topics[topic].assess(facts);
        findings[topic].topic = topics[topic].name;
    }
}
