/* The mapping of the segment's whole file, which holds the history. The window has only the first
 * page, and this is made when it is first needed. */
#ifndef FASTCLOCK_CLIENT_CORE_HISTORY_MAP_H
#define FASTCLOCK_CLIENT_CORE_HISTORY_MAP_H

#include "reader.h"

/* The whole file, if at least `bytes` of it are mapped already; or null. */
static inline const struct fastclock_segment *mapped_history(const struct reader *reader,
                                                             size_t bytes)
{
    const struct history_map *map = FASTCLOCK_LOAD(reader->history_map);

    return map && FASTCLOCK_LOAD(map->bytes) >= bytes ? FASTCLOCK_LOAD(map->segment) : NULL;
}

/* The same, but it maps the file if need be. With `may_wait`, it waits a little for another thread
 * that is mapping a file. */
const struct fastclock_segment *fastclock_map_history(struct reader *reader, size_t bytes,
                                                      bool may_wait);

/* Maps enough addresses for any growth of the history. Call it with the mapping lock. */
void fastclock_map_largest_history(struct reader *reader);

/* Replaces the maps with zeros, which releases their file. */
void fastclock_drop_history_maps(struct reader *reader);

#endif
