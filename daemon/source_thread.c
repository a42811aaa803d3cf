/* The thread that asks the time daemon, so that a slow answer delays nothing else. */
#include "mailbox.h"

#include "daemon/system/scheduling.h"
#include "daemon/system/wait.h"
#include "daemon/utc/sources.h"

void *source_thread_run(void *argument)
{
    struct mailbox *mailbox = argument;
    struct sources sources = {0};
    uint64_t configured = 0;

    take_ordinary_priority();
    /* Housekeeping sends this once the main thread has its first parameters. */
    wakeup_wait(mailbox->source_wakeup, NO_TIMEOUT);
    for (;;) {
        const uint64_t loads = FASTCLOCK_LOAD(mailbox->settings_loads);

        if (loads != configured)
            sources_configure(&sources, FASTCLOCK_LOAD(mailbox->wanted_source));
        configured = loads;

        const bool is_off = sources.wanted == FASTCLOCK_TIME_SOURCE_OFF;
        /* The main thread may have yet to take the last report, as when it has no segment. */
        if (!is_off && !FASTCLOCK_LOAD(mailbox->has_report)) {
            sources_report(&sources, &mailbox->report);
            FASTCLOCK_STORE(mailbox->has_report, true);
        }
        wakeup_wait(mailbox->source_wakeup, is_off ? NO_TIMEOUT : SOURCE_INTERVAL_NS);
    }
    return NULL;
}
