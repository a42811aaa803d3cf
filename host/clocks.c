/* The counter, the kernel's clocks, and what the host's time daemon has left in the kernel. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <sys/timex.h>

#include "host.h"

typedef int gettime_function(clockid_t, struct timespec *);

static gettime_function *libc_gettime = clock_gettime;

/* Under the preload library, clock_gettime gives fastclock's own time, and the daemon would follow
 * itself. So it takes the function straight from libc. */
__attribute__((constructor)) static void find_libc_gettime(void)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = libc && sizeof(time_t) == sizeof(long) ? dlsym(libc, "clock_gettime") : NULL;

    if (symbol)
        memcpy(&libc_gettime, &symbol, sizeof libc_gettime);
}

uint64_t host_counter(void)
{
    return fastclock_counter_ordered();
}

int64_t host_clock_ns(clockid_t clock_id)
{
    struct timespec time = {0, 0};

    libc_gettime(clock_id, &time);
    return timespec_ns(time);
}

/* Both calls only read. */
void host_time_daemon(struct time_daemon_state *state)
{
    struct timex now = {.modes = 0}, adjtime = {.modes = ADJ_OFFSET_SS_READ};

    *state = (struct time_daemon_state){0};
    if (adjtimex(&now) < 0 || adjtimex(&adjtime) < 0) {
        state->error = errno;
        return;
    }
    state->max_error_us = now.maxerror;
    state->estimated_error_us = now.esterror;
    state->offset_ns = now.offset * (now.status & STA_NANO ? 1 : NS_PER_US);
    state->adjtime_ns = adjtime.offset * NS_PER_US;
    /* adjtimex(2): freq is in 1/65536 ppm, and tick is 10,000 µs at the nominal rate. */
    state->rate_ppm = (double)now.freq / 65536 + (double)(now.tick - 10000) * 100;
    state->uses_pll = now.status & STA_PLL;
    state->holds_frequency = now.status & STA_FREQHOLD;
    state->is_leap_announced = now.status & (STA_INS | STA_DEL);
    state->sets_rtc = !(now.status & STA_UNSYNC);
}
