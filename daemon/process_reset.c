#include "process_reset.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/ns.h"

/* The kernel's default. A parent's can be longer than an epoch. */
#define TIMER_SLACK_NS 50000ul

/* A closed standard descriptor would go to the next file opened, and the log into the segment.
 * Each is taken by one that, like a closed one, can be neither read nor written. */
static void fill_standard_descriptors(void)
{
    int descriptor;

    do
        descriptor = open("/", O_PATH);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

/* A hard limit is the operator's last word, and running into one gets an error that names it. */
static void lift_soft_limits(void)
{
    const int resources[] = {RLIMIT_AS,      RLIMIT_CPU,   RLIMIT_DATA,   RLIMIT_FSIZE,
                             RLIMIT_MEMLOCK, RLIMIT_NICE,  RLIMIT_NOFILE, RLIMIT_NPROC,
                             RLIMIT_RTPRIO,  RLIMIT_RTTIME};
    struct rlimit limit;

    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (getrlimit((unsigned)resources[i], &limit) == 0)
            setrlimit((unsigned)resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void reset_process(void)
{
    /* The first three would end or stop the daemon over a write to its log. The rest come from
     * interval timers, which survive exec. */
    const int ignored[] = {SIGPIPE, SIGXFSZ, SIGTTOU, SIGALRM, SIGVTALRM, SIGPROF};

    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    lift_soft_limits();
    fill_standard_descriptors();
    umask(022);
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
}
