/* Undoing what a parent process can leave behind that would corrupt the daemon or stop it. */
#ifndef FASTCLOCKD_INHERIT_H
#define FASTCLOCKD_INHERIT_H

/* Call it first, before anything is opened or logged. */
void shed_inheritance(void);

#endif
