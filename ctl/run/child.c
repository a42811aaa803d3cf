/* Running the user's program: in place of this process, or as a child, so that it and its caller
 * notice as little as possible.
 *
 * A signal that is sent to us alone is meant for the program, and is handed on. One that is sent to
 * the process group has reached the program already. Nothing in a signal says which it is, so a
 * third process of the group, the bystander, is asked whether it got the signal too. */
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/ns.h"
#include "ctl/output.h"

/* systemd signals a service's processes one after another. */
#define BYSTANDER_WAIT_NS (10 * NS_PER_MS)
#define INHERITED_DESCRIPTORS 1024

int exec_program(char **program)
{
    execvp(program[0], program);
    const int error = errno;
    complain("cannot run %s: %s", program[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static sigset_t only(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* Whoever reads the program's output must see its end when the program closes it. Our own
 * descriptors are those that close on exec. */
static void close_inherited(void)
{
    for (int descriptor = 0; descriptor < INHERITED_DESCRIPTORS; descriptor++)
        if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
            close(descriptor);
}

static void stand_by(int questions)
{
    prctl(PR_SET_NAME, "fastclock-group"); /* so that `pkill fastclockctl` passes it over */
    close_inherited();
    for (int number; read(questions, &number, sizeof number) == sizeof number;) {
        const sigset_t set = only(number);
        const bool got_it =
            sigtimedwait(&set, NULL, &(struct timespec){.tv_nsec = BYSTANDER_WAIT_NS}) > 0;
        send(questions, &got_it, sizeof got_it, 0);
    }
}

static bool was_sent_to_group(int bystander, int number)
{
    bool got_it;

    return send(bystander, &number, sizeof number, 0) > 0 &&
           recv(bystander, &got_it, sizeof got_it, 0) > 0 && got_it;
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_pending(int number)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

/* Has the signal's default effect on us, though we keep it blocked. */
static void take_signal(int number)
{
    const sigset_t set = only(number);

    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static int wait_for(pid_t child, int bystander, const sigset_t *signals, struct rusage *usage)
{
    siginfo_t signal;
    int status = 0;

    while (wait4(child, &status, WNOHANG, usage) == 0) {
        if (sigwaitinfo(signals, &signal) <= 0 || signal.si_signo == SIGCHLD)
            continue;
        const int number = signal.si_signo;
        const bool has_it = (was_sent_to_group(bystander, number) && getpgid(child) == getpgrp()) ||
                            signal.si_pid == child;
        /* A SIGCONT that came while we asked the bystander has already ended this stop. */
        if (is_stop(number) && is_pending(SIGCONT))
            continue;
        if (!has_it && signal.si_code == SI_QUEUE)
            sigqueue(child, number, signal.si_value);
        else if (!has_it)
            kill(child, number);
        /* We stop with the program, so that the shell sees its job stop. */
        if (is_stop(number))
            take_signal(number);
    }
    return status;
}

int supervise(char **program, struct rusage *usage, void (*clean_up)(void))
{
    const pid_t self = getpid();
    sigset_t signals, before;
    int ends[2];

    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, &before);
    /* If it is ignored, the kernel keeps no status to wait for. */
    void (*const on_child)(int) = signal(SIGCHLD, SIG_DFL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;

    const pid_t bystander = fork();
    if (bystander == 0) {
        close(ends[0]);
        stand_by(ends[1]);
        clean_up();
        _exit(0);
    }
    close(ends[1]);

    const pid_t child = bystander < 0 ? -1 : fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be handed on */
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(getppid() == self ? exec_program(program) : EXIT_OWN_FAILURE);
    }
    if (child < 0)
        return -1;
    close_inherited();

    const int status = wait_for(child, ends[0], &signals, usage);
    kill(bystander, SIGKILL);
    waitpid(bystander, NULL, 0);
    return status;
}

int end_as(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours would take the place of the program's */
    signal(WTERMSIG(wait_status), SIG_DFL);
    take_signal(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}
