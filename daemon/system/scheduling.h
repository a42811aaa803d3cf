/* How promptly the daemon's threads run. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_SCHEDULING_H
#define FASTCLOCK_DAEMON_SYSTEM_SCHEDULING_H

/* The calling thread asks to run as soon as it wakes. Returns the scheduling that it got. */
const char *claim_priority(void);
/* For a thread that may work for long, and must not keep the main thread waiting. */
void take_ordinary_priority(void);

#endif
