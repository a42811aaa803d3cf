/* Undoing what a parent process can leave behind that would corrupt the daemon or stop it. */
#ifndef FASTCLOCK_DAEMON_PROCESS_RESET_H
#define FASTCLOCK_DAEMON_PROCESS_RESET_H

/* Call it first, before anything is opened or logged. */
void reset_process(void);

#endif
