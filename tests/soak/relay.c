#include "relay.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon.h"

#define BURST_EXCHANGES 50

/* Our time goes out, theirs comes back, and ours is read again: the three must be in order. */
static void exchange(const struct court *court, struct witness *witness, int channel)
{
    const int64_t changeovers = FASTCLOCK_LOAD(court->changeovers);
    const int64_t sent_ns = fastclock_monotonic_ordered_ns();
    char answer[9] = {0};
    int64_t ns;

    if (write(channel, "", 1) != 1 ||
        recv(channel, answer, sizeof answer, MSG_WAITALL) != sizeof answer)
        _exit(EXIT_FAILURE);
    memcpy(&ns, answer, sizeof ns);

    const bool is_between = sent_ns <= ns && ns <= fastclock_monotonic_ordered_ns();
    const bool must_agree = witness->attached && changeovers % 2 == 0 &&
                            FASTCLOCK_LOAD(court->changeovers) == changeovers;
    witness->steps_back += ns < witness->latest_ns || (must_agree && !is_between);
    witness->latest_ns = ns;
    witness->attached |= answer[8] && fastclock_is_fast();
    witness->fast_reads += answer[8];
    witness->reads++;
}

pid_t relay_call(struct court *court, struct witness *witness, const char *program)
{
    const pid_t pid = fork();
    int channel[2];

    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        _exit(EXIT_FAILURE);
    if (fork() == 0) {
        dup2(channel[1], STDIN_FILENO);
        dup2(channel[1], STDOUT_FILENO);
        execl(program, program, NULL);
        _exit(EXIT_FAILURE);
    }
    close(channel[1]);
    for (; !FASTCLOCK_LOAD(court->adjourned); witness->bursts++, sleep_ms(1))
        for (int i = 0; i < BURST_EXCHANGES; i++)
            exchange(court, witness, channel[0]);
    _exit(EXIT_SUCCESS);
}
