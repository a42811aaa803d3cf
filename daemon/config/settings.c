/* Each setting's names, its default, and the values that it allows. */
#include "settings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "common/segment_check.h"
#include "common/text.h"
#include "common/utc_text.h"
#include "host/affinity.h"

/* The ring's slots are in the history too. */
#define SPARE_RECORDS 4

const struct setting_name setting_names[SETTINGS] = {
    [SETTING_CPU] = {"CPU", "cpu", "auto or one CPU's number, 0 to 8191"},
    [SETTING_COUNTER] = {"Counter", "counter", "auto, force or off"},
    [SETTING_EPOCH] = {"Epoch", "epoch", "a time from 2ms to 100ms, with its unit"},
    [SETTING_COARSE_INTERVAL] = {"CoarseInterval", "coarse-interval",
                                 "off or a time from 100us to 100ms, with its unit"},
    [SETTING_HISTORY] = {"History", "history", "a time from 1s to 1h, with its unit"},
    [SETTING_MAX_DRIFT] = {"MaxDrift", "max-drift",
                           "a rate from 1ppb to 100000ppm, with its unit, or auto"},
    [SETTING_SOURCE_ERROR] = {"SourceError", "source-error",
                              "off or a time from 1ns to 10s, with its unit"},
    [SETTING_TIME_SOURCE] = {"TimeSource", "time-source",
                             "auto, ptp4l, phc, chrony, timesyncd, kernel or off"},
    [SETTING_PTP_SOCKET] =
        {"PtpSocket", "ptp-socket",
         "auto or the full path of ptp4l's read-only socket, of up to 107 bytes"},
    [SETTING_PTP_DOMAIN] = {"PtpDomain", "ptp-domain", "auto or a number from 0 to 255"},
    [SETTING_PHC_DEVICE] = {"PhcDevice", "phc-device",
                            "auto or the full path of a device, of up to 107 bytes"},
    [SETTING_GUEST_PAUSES] = {"GuestPauses", "guest-pauses", "auto or never"},
};

const struct settings default_settings = {
    .cpu = CPU_AUTO,
    .policy = POLICY_AUTO,
    .epoch_ns = 16 * NS_PER_MS,
    .coarse_interval_ns = 0,
    .history_ns = 60 * NS_PER_S,
    .max_drift_ppb = DRIFT_AUTO,
};

static const char *const policy_names[] = {
    [POLICY_AUTO] = "auto", [POLICY_FORCE] = "force", [POLICY_OFF] = "off"};

static bool means_off(const char *text)
{
    return is_one_of(text, strlen(text), "off no false 0");
}

/* `auto` gives -1. */
static bool parse_number(const char *text, int limit, int *number)
{
    char *end;

    if (!*text || strcasecmp(text, "auto") == 0) {
        *number = -1;
        return true;
    }
    const long value = strtol(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value >= limit)
        return false;
    *number = (int)value;
    return true;
}

static bool parse_domain(const char *text, struct source_settings *sources)
{
    int domain;

    if (!parse_number(text, UINT8_MAX + 1, &domain))
        return false;
    sources->has_ptp_domain = domain >= 0;
    sources->ptp_domain = domain >= 0 ? (uint8_t)domain : 0;
    return true;
}

/* `auto` gives an empty path. */
static bool parse_path(const char *text, char path[PTP_PATH_BYTES])
{
    if (strcasecmp(text, "auto") == 0)
        text = "";
    if ((*text && *text != '/') || strlen(text) >= PTP_PATH_BYTES)
        return false;
    strncpy(path, text, PTP_PATH_BYTES);
    return true;
}

static bool parse_policy(const char *text, enum counter_policy *policy)
{
    if (means_off(text))
        text = policy_names[POLICY_OFF];
    for (size_t i = 0; i < COUNT_OF(policy_names); i++) {
        if (strcasecmp(text, policy_names[i]) == 0) {
            *policy = (enum counter_policy)i;
            return true;
        }
    }
    return false;
}

static bool parse_drift(const char *text, int64_t *ppb)
{
    const size_t digits = strspn(text, "0123456789.");
    const char *unit = text + digits + strspn(text + digits, " \t");
    const bool is_ppm = strcasecmp(unit, "ppm") == 0;
    char *end;
    const double value = round(strtod(text, &end) * (is_ppm ? 1000 : 1));

    if (digits == 0 || end != text + digits || (!is_ppm && strcasecmp(unit, "ppb") != 0) ||
        value < 1 || value > 1e8)
        return false;
    *ppb = (int64_t)value;
    return true;
}

static bool parse_source_error(const char *text, int64_t *ns)
{
    /* Not "0" or "0s": that would read as a perfect source, and means the opposite. */
    if (*text && !is_one_of(text, strlen(text), "off no false"))
        return parse_duration(text, 1, 10 * NS_PER_S, ns);
    *ns = 0;
    return true;
}

static const char *time_source_word(enum fastclock_time_source source)
{
    return source == FASTCLOCK_TIME_SOURCE_NONE ? "auto" : time_source_name(source);
}

static bool parse_time_source(const char *text, enum fastclock_time_source *source)
{
    if (means_off(text))
        text = "off";
    for (enum fastclock_time_source each = 0; each < TIME_SOURCES; each++) {
        if (strcasecmp(text, time_source_word(each)) == 0) {
            *source = each;
            return true;
        }
    }
    return false;
}

bool settings_set(struct settings *settings, enum setting setting, const char *value)
{
    char fallback[32];

    switch (setting) {
    case SETTING_CPU:
        return parse_number(value, MOST_CPUS, &settings->cpu);
    case SETTING_COUNTER:
        return parse_policy(*value ? value : "auto", &settings->policy);
    case SETTING_EPOCH:
        if (!*value)
            value = duration_text(default_settings.epoch_ns, fallback, sizeof fallback);
        return parse_duration(value, 2 * NS_PER_MS, 100 * NS_PER_MS, &settings->epoch_ns);
    case SETTING_COARSE_INTERVAL:
        if (!*value || means_off(value))
            value = "0s";
        return parse_duration(value, 0, 0, &settings->coarse_interval_ns) ||
               parse_duration(value, 100 * NS_PER_US, 100 * NS_PER_MS,
                              &settings->coarse_interval_ns);
    case SETTING_HISTORY:
        if (!*value)
            value = duration_text(default_settings.history_ns, fallback, sizeof fallback);
        return parse_duration(value, NS_PER_S, 3600 * NS_PER_S, &settings->history_ns);
    case SETTING_MAX_DRIFT:
        if (*value && strcasecmp(value, "auto") != 0)
            return parse_drift(value, &settings->max_drift_ppb);
        settings->max_drift_ppb = DRIFT_AUTO;
        return true;
    case SETTING_SOURCE_ERROR:
        return parse_source_error(value, &settings->source_error_ns);
    case SETTING_TIME_SOURCE:
        return parse_time_source(*value ? value : "auto", &settings->sources.wanted);
    case SETTING_PTP_SOCKET:
        return parse_path(value, settings->sources.ptp_socket);
    case SETTING_PTP_DOMAIN:
        return parse_domain(value, &settings->sources);
    case SETTING_PHC_DEVICE:
        return parse_path(value, settings->sources.phc_device);
    case SETTING_GUEST_PAUSES:
        if (*value && !is_one_of(value, strlen(value), "auto never"))
            return false;
        settings->guest_never_pauses = strcasecmp(value, "never") == 0;
        return true;
    default:
        return false;
    }
}

uint32_t settings_history_capacity(const struct settings *settings)
{
    const int64_t records = settings->history_ns / (settings->epoch_ns / 2) + SPARE_RECORDS;
    uint32_t capacity = 1;

    if (records > HISTORY_MAX_CAPACITY)
        return 0;
    while (capacity < records)
        capacity *= 2;
    return capacity;
}

void settings_print(const struct settings *settings, FILE *stream)
{
    const struct source_settings *sources = &settings->sources;
    char text[32];

    fputs("[Clock]\n", stream);
    if (settings->cpu == CPU_AUTO)
        fputs("CPU=auto\n", stream);
    else
        fprintf(stream, "CPU=%d\n", settings->cpu);
    fprintf(stream, "Counter=%s\n", policy_names[settings->policy]);
    fprintf(stream, "Epoch=%s\n", duration_text(settings->epoch_ns, text, sizeof text));
    fprintf(stream, "CoarseInterval=%s\n",
            settings->coarse_interval_ns
                ? duration_text(settings->coarse_interval_ns, text, sizeof text)
                : "off");
    fprintf(stream, "History=%s\n", duration_text(settings->history_ns, text, sizeof text));
    if (settings->max_drift_ppb == DRIFT_AUTO)
        fputs("MaxDrift=auto\n", stream);
    else
        fprintf(stream, "MaxDrift=%.9gppm\n", (double)settings->max_drift_ppb / 1000);
    fprintf(stream, "SourceError=%s\n",
            settings->source_error_ns ? duration_text(settings->source_error_ns, text, sizeof text)
                                      : "off");
    fprintf(stream, "TimeSource=%s\n", time_source_word(sources->wanted));
    fprintf(stream, "PtpSocket=%s\n", *sources->ptp_socket ? sources->ptp_socket : "auto");
    if (sources->has_ptp_domain)
        fprintf(stream, "PtpDomain=%u\n", sources->ptp_domain);
    else
        fputs("PtpDomain=auto\n", stream);
    fprintf(stream, "PhcDevice=%s\n", *sources->phc_device ? sources->phc_device : "auto");
    fprintf(stream, "GuestPauses=%s\n", settings->guest_never_pauses ? "never" : "auto");
}
