/* A plugin with its own copies of the embedded library and the client. */
#include <fastclock/embedded.h>

int64_t plugin_embeds(void);

/* Returns the time if it came from this copy's embedded clock, or else 0. */
int64_t plugin_embeds(void)
{
    return fastclock_embed() == FASTCLOCK_REASON_FAST && fastclock_is_embedded() &&
                   fastclock_is_fast()
               ? fastclock_monotonic_ns()
               : 0;
}
