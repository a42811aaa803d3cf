/* A store that cannot land late. commit.c has the real one, and the simulation its own. */
#ifndef FASTCLOCK_DAEMON_CORE_COMMIT_H
#define FASTCLOCK_DAEMON_CORE_COMMIT_H

#include <stdbool.h>
#include <stdint.h>

/* Readies the calling thread to be the one that calls commit_before. False, with errno set, if the
 * kernel cannot make that one step. */
bool commit_prepare(void);

/* Stores `value` if the counter has not reached `deadline`, and says whether it did. The check and
 * the store are one step as far as the kernel's scheduler and signals go. */
bool commit_before(uint64_t *word, uint64_t value, uint64_t deadline);

#endif
