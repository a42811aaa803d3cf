#include "process.h"

#include "client/core/fork.h"

struct fastclock_window fastclock_process_window;
struct fastclock_view fastclock_process_view;
struct reader fastclock_process_reader = {
    .window = &fastclock_process_window,
    .view = &fastclock_process_view,
#ifdef ATTACH_ONLY_ON_REQUEST
    .no_retry = true,
#endif
};

void fastclock_process_before_fork(void)
{
    fastclock_before_fork(own);
}

void fastclock_process_after_fork(void)
{
    fastclock_after_fork(own);
}
