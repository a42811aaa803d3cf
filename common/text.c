#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "ns.h"

/* The length of the printable UTF-8 character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};

    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;

    const size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fu);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

static const char *escape(const char *text, bool keep_ascii, char *out, size_t size)
{
    size_t used = 0;

    while (*text && used + sizeof "\\xNN" <= size) {
        const unsigned char *bytes = (const unsigned char *)text;
        const size_t length = keep_ascii && *bytes < 0x80 ? 1 : printable_length(bytes);
        if (length == 0) {
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text++);
        } else {
            memcpy(out + used, text, length);
            used += length;
            text += length;
        }
    }
    out[used] = '\0';
    return out;
}

const char *printable_text(const char *text, char *out, size_t size)
{
    return escape(text, false, out, size);
}

const char *utf8_text(const char *text, char *out, size_t size)
{
    return escape(text, true, out, size);
}

const char *duration_text(int64_t ns, char *out, size_t size)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"h", 3600 * NS_PER_S}, {"min", 60 * NS_PER_S}, {"s", NS_PER_S},
                 {"ms", NS_PER_MS},      {"us", NS_PER_US},      {"ns", 1}};
    size_t unit = 0;

    while (ns % units[unit].ns != 0)
        unit++;
    snprintf(out, size, "%" PRId64 "%s", ns / units[unit].ns, units[unit].name);
    return out;
}

bool is_one_of(const char *text, size_t length, const char *words)
{
    for (; *words; words += strspn(words, " ")) {
        const size_t word_length = strcspn(words, " ");
        if (word_length == length && strncasecmp(words, text, length) == 0)
            return true;
        words += word_length;
    }
    return false;
}

static double unit_ns(const char *text, size_t length)
{
    static const struct {
        const char *names;
        double ns;
    } units[] = {
        {"ns nsec", 1},
        {"us usec \u00b5s \u03bcs", 1e3},
        {"ms msec", 1e6},
        {"s sec second seconds", 1e9},
        {"m min minute minutes", 60e9},
        {"h hr hour hours", 3600e9},
    };

    /* To systemd this one is a month. */
    if (length == 1 && *text == 'M')
        return 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_one_of(text, length, units[i].names))
            return units[i].ns;
    return 0;
}

bool parse_duration(const char *text, int64_t least_ns, int64_t most_ns, int64_t *ns)
{
    double total_ns = 0;

    while (*text) {
        const size_t digits = strspn(text, "0123456789.");
        char *end;
        const double number = strtod(text, &end);
        if (digits == 0 || end != text + digits)
            return false;

        const char *unit = end + strspn(end, " \t");
        const size_t unit_length = strcspn(unit, "0123456789. \t");
        const double scale_ns = unit_ns(unit, unit_length);
        if (scale_ns == 0)
            return false;
        total_ns += number * scale_ns;
        text = unit + unit_length + strspn(unit + unit_length, " \t");
    }
    if (round(total_ns) < (double)least_ns || round(total_ns) > (double)most_ns)
        return false;
    *ns = llround(total_ns);
    return true;
}

const char *rounded_duration_text(int64_t ns, char *out, size_t size)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;

    for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    snprintf(out, size, fabs(value) < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
    return out;
}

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
#define THEN_RELOAD "; then run systemctl reload fastclockd"

const struct doubt *describe_doubt(uint32_t doubt, uint64_t source)
{
    static const struct doubt reference_clock = {
        "no_bound", "chrony follows a reference clock, which states no error",
        SET_SOURCE_ERROR
        "the most that the clock can be from UTC, such as SourceError=1ms" THEN_RELOAD};
    static const struct doubt hardware_clock = {
        "no_bound", "the hardware clock, or the path to the grandmaster, states no error",
        SET_SOURCE_ERROR "the most that it can be from UTC, such as SourceError=1ms" THEN_RELOAD};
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
                              "for ntpd-rs" THEN_RELOAD},
        [FASTCLOCK_DOUBT_AWAITS_UPDATE] =
            {"awaits_update",
             "the time daemon has no sample from after a start, a step, a resume or a pause",
             "wait for its next poll; or, if the source is the kernel, for at least 5 minutes"},
        [FASTCLOCK_DOUBT_LEAP] = {"leap_second", "a leap second is near, or has just passed",
                                  "wait for the time daemon's next two polls"},
        [FASTCLOCK_DOUBT_CONTRADICTED] =
            {"contradicted", "two of the time daemon's measurements cannot both be true",
             "if that lasts, check its sources, and raise MaxDrift= or SourceError="},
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
        [FASTCLOCK_DOUBT_NOT_LOCKED] = {"not_locked", "ptp4l has not locked to its grandmaster",
                                        "wait for its port to be SLAVE, or see its log"},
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
                                           MEND_GRANDMASTER},
        [FASTCLOCK_DOUBT_UTC_OFFSET] = {"utc_offset",
                                        "the grandmaster does not claim currentUtcOffsetValid",
                                        MEND_GRANDMASTER},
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
    };

    if (doubt == FASTCLOCK_DOUBT_NO_BOUND && source == FASTCLOCK_TIME_SOURCE_CHRONY)
        return &reference_clock;
    if (doubt == FASTCLOCK_DOUBT_NO_BOUND && source >= FASTCLOCK_TIME_SOURCE_PTP4L)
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
