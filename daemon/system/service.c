#include "service.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-id128.h>

#include "log.h"

/* Housekeeping may rightly be slow, as when it compares many busy cores. So it has hung only once a
 * round has lasted this many of the watchdog's timeouts, and this long. */
#define HUNG_TIMEOUTS 5
#define LEAST_HANG_NS (2 * NS_PER_S)

static bool is_ready;

bool service_is_supervised(void)
{
    return getenv("NOTIFY_SOCKET") != NULL;
}

void service_report(const struct fitness *fitness)
{
    static char reported[FASTCLOCK_REASON_BYTES];
    const char *source = fitness->usable ? "the counter" : "the kernel's clock";

    if (strcmp(reported, fitness->reason) == 0)
        return;
    sd_notifyf(0, "READY=1\nSTATUS=Clients read %s: %s", source, fitness->reason);
    if (!is_ready)
        log_event(EVENT_LIFE, LOG_INFO, "ready: clients read %s", source);
    FASTCLOCK_STORE(is_ready, true);
    memcpy(reported, fitness->reason, sizeof reported);
}

/* Until the daemon is ready, systemd's limit on the start applies instead. */
static bool housekeeping_has_hung(int64_t round_ns, int64_t timeout_ns)
{
    static bool was_hung;
    const bool has_hung =
        FASTCLOCK_LOAD(is_ready) && round_ns > later_of(HUNG_TIMEOUTS * timeout_ns, LEAST_HANG_NS);

    if (has_hung && !was_hung)
        log_error("housekeeping has not run for %.0f s; not feeding systemd's watchdog",
                  (double)round_ns / 1e9);
    return was_hung = has_hung;
}

int64_t service_feed_watchdog(int64_t round_ended_ns)
{
    static int64_t due_ns;
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);
    uint64_t timeout_us;

    if (now_ns >= due_ns && sd_watchdog_enabled(0, &timeout_us) <= 0) {
        due_ns = INT64_MAX;
    } else if (now_ns >= due_ns) {
        if (!housekeeping_has_hung(now_ns - round_ended_ns, (int64_t)timeout_us * NS_PER_US))
            sd_notify(0, "WATCHDOG=1");
        due_ns = now_ns + (int64_t)timeout_us * NS_PER_US / 4;
    }
    return due_ns - now_ns;
}

void service_stopping(void)
{
    sd_notify(0, "STOPPING=1");
}

void service_boot_id(uint8_t boot_id[16])
{
    sd_id128_t id;

    if (sd_id128_get_boot(&id) < 0)
        id = SD_ID128_NULL;
    memcpy(boot_id, id.bytes, sizeof id.bytes);
}
