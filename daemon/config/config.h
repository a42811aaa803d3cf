/* The configuration file. */
#ifndef FASTCLOCK_DAEMON_CONFIG_CONFIG_H
#define FASTCLOCK_DAEMON_CONFIG_CONFIG_H

#include "settings.h"

#define DEFAULT_CONFIG "/etc/fastclock/fastclockd.conf"
#define CONFIG_MAX_BYTES ((size_t)64 * 1024)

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
