/* The thread that asks the time daemon, so that a slow answer delays nothing else. */
#include "mailbox.h"

#include "common/text.h"
#include "daemon/system/log.h"
#include "daemon/system/scheduling.h"
#include "daemon/system/wait.h"
#include "daemon/utc/sources.h"

void *source_thread_run(void *argument)
{
    struct mailbox *mailbox = argument;
    enum fastclock_time_source logged = FASTCLOCK_TIME_SOURCE_NONE;
    struct sources sources = {0};
    uint64_t configured = 0;

    take_ordinary_priority();
    /* Housekeeping sends this once the main thread has its first parameters. */
    wakeup_wait(mailbox->source_wakeup, NO_TIMEOUT);
    for (;; wakeup_wait(mailbox->source_wakeup, SOURCE_INTERVAL_NS)) {
        const uint64_t loads = FASTCLOCK_LOAD(mailbox->settings_loads);

        /* The main thread has yet to take the last report, as when it has no segment. */
        if (FASTCLOCK_LOAD(mailbox->has_report))
            continue;
        if (loads != configured)
            sources_configure(&sources, FASTCLOCK_LOAD(mailbox->wanted_source));
        configured = loads;
        sources_report(&sources, &mailbox->report);
        FASTCLOCK_STORE(mailbox->has_report, true);
        if (sources.present != logged && sources.present != FASTCLOCK_TIME_SOURCE_NONE)
            log_event(EVENT_UTC, LOG_INFO, "true time's source: %s",
                      time_source_name(logged = sources.present));
    }
    return NULL;
}
