/* What the host's time daemon has left in the kernel. Both calls only read. */
#include <errno.h>
#include <sys/timex.h>

#include "host.h"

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
}
