/* Stops real code between any two instructions, with the CPU's trap flag. x86-64 only. */
#ifndef FASTCLOCK_SIM_STEPPER_H
#define FASTCLOCK_SIM_STEPPER_H

#include <stdbool.h>

struct branching {
    void (*subject)(void);    /* what is stepped through */
    bool (*is_wanted)(void);  /* whether to branch at this instruction */
    bool (*meanwhile)(void);  /* what happens there; false if the subject never resumes */
    void (*afterwards)(void); /* the rest of the scenario */
};

/* For is_wanted: a branch at every instruction. */
static inline bool always(void)
{
    return true;
}

/* Forks a branch of the scenario at each wanted point. Returns how many; fails if any does. */
int branch_at_every_step(const struct branching *branching);

#endif
