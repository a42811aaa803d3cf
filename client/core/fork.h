/* What a fork does to the reader. A child can be born into a time namespace, whose clocks are its
 * own. These read only the coarse clocks: the process may have forbidden itself the counter. */
#ifndef FASTCLOCK_CLIENT_CORE_FORK_H
#define FASTCLOCK_CLIENT_CORE_FORK_H

#include "reader.h"

void fastclock_before_fork(struct reader *reader);
/* In the child, which has one thread. */
void fastclock_after_fork(struct reader *reader);

#endif
