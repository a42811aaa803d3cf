/* The thread that asks the time daemon, so that a slow answer delays nothing else. */
#ifndef FASTCLOCK_DAEMON_SOURCE_THREAD_H
#define FASTCLOCK_DAEMON_SOURCE_THREAD_H

/* Its body. The argument is the struct mailbox. */
void *source_thread_run(void *argument);

#endif
