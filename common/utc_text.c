#include "utc_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "text.h"

const char *time_source_name(uint64_t source)
{
    static const char *const names[TIME_SOURCES] = {"",    "chrony", "timesyncd", "kernel",
                                                    "off", "ptp4l",  "phc"};

    return names[source < TIME_SOURCES ? source : FASTCLOCK_TIME_SOURCE_NONE];
}

const char *sync_name(enum fastclock_sync state)
{
    static const char *const names[] = {"unknown", "synchronized", "free_running"};

    return (size_t)state < COUNT_OF(names) ? names[state] : names[0];
}

#define SET_SOURCE_ERROR "in /etc/fastclock/fastclockd.conf, set SourceError= to "
#define MEND_GRANDMASTER \
    "lock the grandmaster to its reference; in a lab, set TimeSource=kernel and SourceError="
#define MEND_FLAG                                                                              \
    "have the grandmaster set that flag; if it cannot, as ptp4u cannot, run phc2sys, and set " \
    "TimeSource=kernel and SourceError="
#define THEN_RELOAD "; then run systemctl reload fastclockd"

const struct doubt *describe_doubt(uint32_t doubt, uint64_t source)
{
    static const struct doubt reference_clock = {
        "no_bound", "chrony follows a reference clock, which states no error",
        SET_SOURCE_ERROR
        "the most that the clock can be from UTC, such as SourceError=1ms" THEN_RELOAD};
    static const struct doubt hardware_clock = {
        "no_bound", "the hardware clock states no error",
        SET_SOURCE_ERROR "the most that it can be from UTC, such as SourceError=1ms" THEN_RELOAD};
    static const struct doubt ptp_path = {
        "no_bound",
        "ptp4l's path delay does not reach to the grandmaster, as behind boundary clocks or under "
        "peer delay",
        SET_SOURCE_ERROR "the most error that the clocks and links before the last can add, such "
                         "as SourceError=10us, which vouches for them" THEN_RELOAD};
    static const struct doubt doubts[] = {
        [FASTCLOCK_DOUBT_NONE] = {"no_daemon", "no running fastclockd gives a bound",
                                  "start fastclockd, outside any time namespace"},
        [FASTCLOCK_DOUBT_UNSYNCHRONISED] =
            {"unsynchronised", "the host's clock is not synchronised",
             "run chrony, systemd-timesyncd or ntpd, and check its "
             "sources; sfptpd, busybox's ntpd and ntpd -x give no bound"},
        [FASTCLOCK_DOUBT_NO_BOUND] =
            {"no_bound", "the time daemon states no bound, as ntpd-rs and phc2sys do not",
             SET_SOURCE_ERROR "the most that this host can be from UTC, such as SourceError=50ms "
                              "for ntpd-rs" THEN_RELOAD
                              "; or, in a pod beside chrony, set hostNetwork: true"},
        [FASTCLOCK_DOUBT_AWAITS_UPDATE] =
            {"awaits_update",
             "the time daemon has no sample from after a start, a step, a resume or a pause",
             "wait for its next poll; or, if the source is the kernel, for at least 5 minutes"},
        [FASTCLOCK_DOUBT_LEAP] = {"leap_second", "a leap second is near, or has just passed",
                                  "wait for the time daemon's next two polls"},
        [FASTCLOCK_DOUBT_CONTRADICTED] =
            {"contradicted", "two measurements of UTC cannot both be true",
             "if that lasts, mend the source that is wrong or keep it out with TimeSource=; or "
             "raise MaxDrift= or SourceError="},
        [FASTCLOCK_DOUBT_REFUSED] = {"adjtimex_refused", "fastclockd may not call adjtimex",
                                     "take ProtectClock= out of its unit; it only reads"},
        [FASTCLOCK_DOUBT_NO_ANSWER] =
            {"no_answer", "the time daemon does not answer",
             "start it; let it be reached on loopback, the system bus or its socket; or check "
             "TimeSource=, PtpSocket= and PtpDomain="},
        [FASTCLOCK_DOUBT_NOT_FOLLOWED] =
            {"not_followed", "the time daemon hears a server, but refuses to follow it",
             "see chronyc selectdata and chrony's log; minsources, maxchange or servers that "
             "disagree can do this"},
        [FASTCLOCK_DOUBT_OFF] = {"off", "true time is turned off",
                                 "take TimeSource=off out of the configuration"},
        [FASTCLOCK_DOUBT_NO_GRANDMASTER] = {"no_grandmaster", "ptp4l follows no grandmaster",
                                            "check the link and the grandmaster; if this host is "
                                            "the grandmaster, set TimeSource=kernel"},
        [FASTCLOCK_DOUBT_NOT_LOCKED] =
            {"not_locked",
             "ptp4l has not followed its grandmaster for long enough to show any queue",
             "wait for 20 s of Syncs, or see its log"},
        [FASTCLOCK_DOUBT_CLOCK_CLASS] = {"clock_class",
                                         "the grandmaster's clockClass is not 6 or 7",
                                         MEND_GRANDMASTER},
        [FASTCLOCK_DOUBT_CLOCK_ACCURACY] = {"clock_accuracy",
                                            "the grandmaster states no clockAccuracy",
                                            MEND_GRANDMASTER},
        [FASTCLOCK_DOUBT_TIMESCALE] = {"timescale", "the grandmaster does not claim ptpTimescale",
                                       MEND_GRANDMASTER},
        [FASTCLOCK_DOUBT_NOT_TRACEABLE] = {"not_traceable",
                                           "the grandmaster does not claim timeTraceable",
                                           MEND_FLAG},
        [FASTCLOCK_DOUBT_UTC_OFFSET] = {"utc_offset",
                                        "the grandmaster does not claim currentUtcOffsetValid",
                                        MEND_FLAG},
        [FASTCLOCK_DOUBT_WHICH_CLOCK] =
            {"which_clock",
             "the system clock and the port's hardware clock show the same time, so one is 37 s "
             "off, and ptp4l does not say which it uses",
             "keep the system clock on UTC and the hardware clock on TAI, as phc2sys -w does"},
        [FASTCLOCK_DOUBT_DEVICE_UNREADABLE] =
            {"device_unreadable", "the hardware clock cannot be found or read",
             "let the group fastclock read /dev/ptp*, and run fastclockd in ptp4l's network "
             "namespace; or check PhcDevice="},
        [FASTCLOCK_DOUBT_DEVICE_REFUSED] =
            {"device_refused",
             "PhcDevice= is not ENA's, KVM's or Hyper-V's clock, so nothing says whether it is on "
             "UTC or TAI",
             "take PhcDevice= out; a network card's clock is found through ptp4l"},
        [FASTCLOCK_DOUBT_NO_WITNESS] =
            {"no_witness", "nothing would show this guest that its hypervisor had paused it",
             "give it an RTC, or run modprobe ptp_kvm; or, in /etc/fastclock/fastclockd.conf, set "
             "GuestPauses=never, which vouches that it is never paused, migrated or "
             "restored" THEN_RELOAD},
        [FASTCLOCK_DOUBT_PTP4L_SILENT] =
            {"no_answer", "ptp4l is there, but silent",
             "check PtpDomain=; move any spp from its [global] section to its ports'; or, under "
             "SELinux, let ptp4l_t send to fastclockd, as the RPM's module does" THEN_RELOAD},
        [FASTCLOCK_DOUBT_DEVICE_MISSING] =
            {"device_unreadable", "there is no such hardware clock",
             "check PhcDevice=; for KVM's clock, run modprobe ptp_kvm"},
        [FASTCLOCK_DOUBT_STEP] = {"step", "the clock was stepped", ""},
        [FASTCLOCK_DOUBT_PAUSE] = {"pause", "the host was paused or suspended", ""},
        [FASTCLOCK_DOUBT_UNCONFIRMED] = {"unconfirmed",
                                         "the grandmaster's claims were not confirmed", ""},
    };

    if (doubt == FASTCLOCK_DOUBT_NO_BOUND && source == FASTCLOCK_TIME_SOURCE_CHRONY)
        return &reference_clock;
    if (doubt == FASTCLOCK_DOUBT_NO_BOUND && source == FASTCLOCK_TIME_SOURCE_PTP4L)
        return &ptp_path;
    if (doubt == FASTCLOCK_DOUBT_NO_BOUND && source == FASTCLOCK_TIME_SOURCE_PHC)
        return &hardware_clock;
    return &doubts[doubt < COUNT_OF(doubts) ? doubt : FASTCLOCK_DOUBT_NONE];
}

const char *reference_text(const struct fastclock_reference *reference,
                           char out[REFERENCE_TEXT_BYTES])
{
    const int64_t accuracy_ns = clock_accuracy_ns(reference->clock_accuracy);
    const struct doubt *doubt = describe_doubt(reference->doubt, reference->source);
    char name[sizeof reference->name + 1] = "", text[4 * sizeof name];
    int used;

    memcpy(name, reference->name, sizeof reference->name);
    printable_text(name, text, sizeof text);
    if (!*name)
        used = sprintf(out, "%s", time_source_name(reference->source));
    else if (reference->source == FASTCLOCK_TIME_SOURCE_PHC)
        used = sprintf(out, "the hardware clock '%s'", text);
    else
        used = sprintf(out, "grandmaster %s, class %u, accuracy %s", text, reference->clock_class,
                       accuracy_ns ? rounded_duration_text(accuracy_ns, name, sizeof name)
                                   : "unknown");

    const size_t room = REFERENCE_TEXT_BYTES - (size_t)used;
    if (reference->doubt != FASTCLOCK_DOUBT_NONE)
        snprintf(out + used, room, " gives no time: %s; to use it, %s", doubt->text, doubt->advice);
    else if (reference->steps_removed > 1)
        snprintf(out + used, room,
                 ", %" PRIu32 " steps away; SourceError= must cover all but the last of them",
                 reference->steps_removed);
    return out;
}
