/* Seeded mixtures of everything that can happen to the host, the daemon and the clients. */
#ifndef FASTCLOCK_SIM_MIXTURE_H
#define FASTCLOCK_SIM_MIXTURE_H

#include "sim.h"

void boot_for_seed(uint64_t seed);
void random_event(void);
/* Gives the client clocks of its own; or, if it has them already, replaces it with a new one. */
void displace_at_random(struct client *client);
int64_t between(int64_t least, int64_t most);

#endif
