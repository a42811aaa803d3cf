#include "stepper.h"

#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "sim.h"

#ifdef __x86_64__

#define TRAP_FLAG 0x100

static const struct branching *current;
static volatile bool stepping;
static int branches, failures;

static void finish_branch(void)
{
    current->afterwards();
    _exit(EXIT_SUCCESS);
}

/* The signal is synchronous and the subject takes no locks, so the handler may do anything. */
static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    int status = 1;

    (void)number, (void)info;
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    if (!stepping || machine.busy || !current->is_wanted())
        return;

    const pid_t branch = fork();
    if (branch == 0) {
        broken_exits = true;
        stepping = false;
        *flags &= ~TRAP_FLAG;
        if (!current->meanwhile())
            finish_branch();
        return;
    }
    waitpid(branch, &status, 0);
    branches++;
    failures += status != 0;
}

int branch_at_every_step(const struct branching *branching)
{
    const struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};

    current = branching;
    branches = failures = 0;
    sigaction(SIGTRAP, &action, NULL);
    stepping = true;
    __asm__ __volatile__("int3" ::: "memory");
    branching->subject();
    stepping = false;
    if (broken_exits)
        finish_branch();
    assert_int_equal(failures, 0);
    return branches;
}

#else

int branch_at_every_step(const struct branching *branching)
{
    (void)branching;
    say_why_skipped("single-stepping needs x86-64");
    skip();
    return 0;
}

#endif
