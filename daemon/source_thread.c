/* The thread that asks the time daemon, so that a slow answer delays nothing else. */
#include "mailbox.h"

#include "common/cleanup.h"
#include "daemon/system/scheduling.h"
#include "daemon/system/wait.h"
#include "daemon/utc/sources/sources.h"

void *source_thread_run(void *argument)
{
    struct mailbox *mailbox = argument;
    struct sources sources = {0};

    take_ordinary_priority();
    /* Housekeeping sends this once the main thread has its first parameters. */
    wakeup_wait(mailbox->source_wakeup, NO_TIMEOUT);
    for (;;) {
        AUTO_FREE struct source_settings *settings =
            __atomic_exchange_n(&mailbox->source_settings, NULL, __ATOMIC_ACQ_REL);
        int64_t wait_ns = SOURCE_INTERVAL_NS;

        if (settings)
            sources_configure(&sources, settings);
        if (sources.settings.wanted == FASTCLOCK_TIME_SOURCE_OFF) {
            wait_ns = NO_TIMEOUT;
        } else if (!FASTCLOCK_LOAD(mailbox->has_report)) {
            /* The main thread may have yet to take the last reports, as when it has no segment. */
            wait_ns = sources_report(&sources, &mailbox->reports);
            FASTCLOCK_STORE(mailbox->has_report, true);
        }
        wakeup_wait(mailbox->source_wakeup, wait_ns);
    }
    return NULL;
}
