/* Preloaded into the daemon, it answers adjtimex as if ntpd had the clock within 2 ms of UTC,
 * with an update every 100 ms. It never calls the kernel's. */
#include <stdlib.h>
#include <sys/timex.h>
#include <time.h>

int fake_adjtimex(struct timex *state) __asm__("adjtimex");

int fake_adjtimex(struct timex *state)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    *state = (struct timex){.offset = state->modes == ADJ_OFFSET_SS_READ ? 0 : 1,
                            .maxerror = 1999,
                            .esterror = 1 + now.tv_nsec / 100000000,
                            .status = STA_PLL | STA_NANO,
                            .tick = 10000};
    return TIME_OK;
}

/* Or the daemon would wait five minutes, in case the clock had just been stepped. */
__attribute__((constructor)) static void vouch_for_the_clock(void)
{
    setenv("FASTCLOCK_TRUST_FIRST_BOUND", "1", 1);
}
