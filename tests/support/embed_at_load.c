/* Linked into a program, this embeds the clock if FASTCLOCK_TEST_EMBED is set, and
 * waits until that is fast. */
#include <fastclock/embedded.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void embed_if_asked(void)
{
    if (!getenv("FASTCLOCK_TEST_EMBED") || fastclock_embed() != FASTCLOCK_REASON_FAST)
        return;
    for (int waits = 0; waits < 5000 && !fastclock_is_fast(); waits++)
        usleep(1000);
}
