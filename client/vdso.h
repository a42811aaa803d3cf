/* The kernel's own clock_gettime, found without the loader's help. */
#ifndef FASTCLOCK_CLIENT_VDSO_H
#define FASTCLOCK_CLIENT_VDSO_H

/* Points fastclock_system_vdso_gettime at it, if this process has a vDSO. */
void fastclock_use_vdso(void);

#endif
