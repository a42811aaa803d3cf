/* What can be set, by a key of the configuration file or by its flag, and how that file is read. */
#ifndef FASTCLOCK_DAEMON_CONFIG_SETTINGS_H
#define FASTCLOCK_DAEMON_CONFIG_SETTINGS_H

#include <stdio.h>

#include "host/fitness.h"
#include "host/ptp.h"

#define DEFAULT_CONFIG "/etc/fastclock/fastclockd.conf"
#define CONFIG_MAX_BYTES ((size_t)64 * 1024)

#define CPU_AUTO (-1)
#define DRIFT_AUTO 0

struct settings {
    int cpu;
    enum counter_policy policy;
    int64_t epoch_ns;           /* at most; an epoch is a power of two cycles */
    int64_t coarse_interval_ns; /* 0 for no tick */
    int64_t history_ns;
    int64_t max_drift_ppb;
    int64_t source_error_ns; /* 0 for none */
    struct source_settings sources;
    bool guest_never_pauses;
};

enum setting {
    SETTING_CPU,
    SETTING_COUNTER,
    SETTING_EPOCH,
    SETTING_COARSE_INTERVAL,
    SETTING_HISTORY,
    SETTING_MAX_DRIFT,
    SETTING_SOURCE_ERROR,
    SETTING_TIME_SOURCE,
    SETTING_PTP_SOCKET,
    SETTING_PTP_DOMAIN,
    SETTING_PHC_DEVICE,
    SETTING_GUEST_PAUSES,
    SETTINGS
};

struct setting_name {
    const char *key;
    const char *flag;
    const char *allowed;
};

extern const struct setting_name setting_names[SETTINGS];
extern const struct settings default_settings;

/* An empty value means the default, as in systemd. False, with no change, if it is not allowed. */
bool settings_set(struct settings *settings, enum setting setting, const char *value);

/* Records enough for History= at the shortest epoch that Epoch= can give; 0 if that is too many. */
uint32_t settings_history_capacity(const struct settings *settings);

/* As a configuration file. */
void settings_print(const struct settings *settings, FILE *stream);

struct config_error {
    int line; /* 0 for the file as a whole */
    char text[384];
};

/* Each applies the file over *settings. On false, *settings is untouched and *error says why. */
bool config_parse(const char *bytes, size_t size, struct settings *settings,
                  struct config_error *error);
bool config_load(const char *path, bool may_be_missing, struct settings *settings,
                 struct config_error *error);

#endif
