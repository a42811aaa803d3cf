/* Keeps the view of <fastclock/view.h> in step with the gate, for programs of release 0.1. */
#ifndef FASTCLOCK_CLIENT_CORE_VIEW_H
#define FASTCLOCK_CLIENT_CORE_VIEW_H

#include "reader.h"

/* Opens whatever the gate has open. Closing is done with the gate's own. */
void fastclock_open_view(struct reader *reader);

#endif
