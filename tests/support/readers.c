/* readers COUNT PAUSE_MS: runs that many witnesses on the segment in the environment. It answers
 * each empty line of input with what they have all just been: "fast", "slow" or "mixed". At any
 * other input it prints their totals and ends, with failure if time ever went back. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon.h"
#include "witness.h"

static const char *next_burst(const struct court *court, int count)
{
    int fast = 0;

    for (const struct witness *witness = court->witnesses; witness < court->witnesses + count;
         witness++) {
        const int64_t reads = FASTCLOCK_LOAD(witness->reads);
        const int64_t fast_reads = FASTCLOCK_LOAD(witness->fast_reads);
        for (int waited_ms = 0; FASTCLOCK_LOAD(witness->reads) < reads + 10 && waited_ms < 5000;
             waited_ms++)
            sleep_ms(1);
        fast += FASTCLOCK_LOAD(witness->fast_reads) > fast_reads + 1;
    }
    return fast == count ? "fast" : fast == 0 ? "slow" : "mixed";
}

int main(int argc, char **argv)
{
    static pid_t pids[MOST_WITNESSES];
    const long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    struct court *court = court_open();
    char line[80];

    if (count < 1 || count > MOST_WITNESSES) {
        fputs("usage: readers COUNT PAUSE_MS\n", stderr);
        return 2;
    }
    court_call(court, (int)count, strtol(argv[2], NULL, 10), pids);
    setvbuf(stdout, NULL, _IOLBF, 0);
    while (fgets(line, sizeof line, stdin) && line[0] == '\n')
        puts(next_burst(court, (int)count));

    const struct witness total = court_adjourn(court, (int)count, pids);
    printf("reads=%" PRId64 " fast_reads=%" PRId64 " steps_back=%" PRId64 " beyond_bound=%" PRId64
           " worst_ns=%" PRId64 "\n",
           total.reads, total.fast_reads, total.steps_back, total.beyond_bound, total.worst_ns);
    return total.steps_back != 0;
}
