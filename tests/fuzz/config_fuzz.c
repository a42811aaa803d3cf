/* The configuration parser. What it accepts must survive being printed and read again. */
#include "daemon/config/settings.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings = default_settings, again = default_settings;
    struct config_error error;
    char *text = NULL;
    size_t length = 0;

    if (!config_parse((const char *)data, size, &settings, &error))
        require(error.text[0] && error.line >= 0);
    settings_history_capacity(&settings);

    FILE *stream = open_memstream(&text, &length);
    settings_print(&settings, stream);
    fclose(stream);
    require(config_parse(text, length, &again, &error));
    require(again.cpu == settings.cpu && again.policy == settings.policy &&
            again.epoch_ns == settings.epoch_ns &&
            again.coarse_interval_ns == settings.coarse_interval_ns &&
            again.history_ns == settings.history_ns);
    free(text);
    return 0;
}
