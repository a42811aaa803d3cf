#include "process.h"

#include "client/core/lease.h"

struct fastclock_window fastclock_process_window;
struct fastclock_view fastclock_process_view;
struct reader fastclock_process_reader = {
    .window = &fastclock_process_window,
    .view = &fastclock_process_view,
#ifdef ATTACH_ONLY_ON_REQUEST
    .no_retry = true,
#endif
};

void fastclock_process_after_fork(void)
{
    fastclock_end_lease_after_fork(own);
}
