/* A witness whose reads are made by a program in another language, in turn with its own in C. */
#ifndef FASTCLOCK_TESTS_RELAY_H
#define FASTCLOCK_TESTS_RELAY_H

#include "witness.h"

/* The program answers each byte of input with its ordered time, in 8 bytes, and a byte that says
 * whether it is fast. Returns the witness's process, for court_adjourn. */
pid_t relay_call(struct court *court, struct witness *witness, const char *program);

#endif
