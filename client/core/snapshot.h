/* fastclock_snapshot_refresh, for any reader. */
#ifndef FASTCLOCK_CLIENT_CORE_SNAPSHOT_H
#define FASTCLOCK_CLIENT_CORE_SNAPSHOT_H

#include "reader.h"

void fastclock_reader_refresh(struct reader *reader, struct fastclock_snapshot *snapshot);

#endif
