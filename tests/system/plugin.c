/* A plugin with its own copy of the static library. */
#include <fastclock.h>

bool plugin_reads(void);
bool plugin_converts(void);

bool plugin_reads(void)
{
    return fastclock_realtime_ns() > 0 && fastclock_attach(0) == FASTCLOCK_REASON_FAST;
}

bool plugin_converts(void)
{
    int64_t ns;

    return fastclock_counter_to_realtime(&(uint64_t){fastclock_counter()}, &ns, 1) == 1;
}
