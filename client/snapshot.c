/* The public calls for snapshots. */
#include "client/core/snapshot.h"
#include "common/sanitizer.h"
#include "process.h"

void fastclock_snapshot_init(struct fastclock_snapshot *snapshot)
{
    *snapshot = (struct fastclock_snapshot){0};
    mark_as_written(snapshot, sizeof *snapshot);
    fastclock_snapshot_refresh(snapshot);
}

void fastclock_snapshot_refresh(struct fastclock_snapshot *snapshot)
{
    fastclock_reader_refresh(own, snapshot);
}
