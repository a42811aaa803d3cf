/* Finding the segment's file, changing over to a new one, and mapping its history. */
#ifndef FASTCLOCK_CORE_LOOK_H
#define FASTCLOCK_CORE_LOOK_H

#include "reader.h"

/* How often a process on the kernel's clock looks for a segment. */
#define LOOK_INTERVAL_NS (200 * NS_PER_MS)

/* These two give way to another thread that is at it. */
void fastclock_look(struct reader *reader);
void fastclock_look_if_due(struct reader *reader);

/* The last look: it maps the history too, with room for any growth. */
void fastclock_look_for_good(struct reader *reader);

/* The whole file, if at least `bytes` of it are mapped already; or null. */
static inline const struct fastclock_segment *archive_with(const struct reader *reader,
                                                           size_t bytes)
{
    const struct archive *archive = FASTCLOCK_LOAD(reader->archive);

    return archive && FASTCLOCK_LOAD(archive->bytes) >= bytes ? FASTCLOCK_LOAD(archive->segment)
                                                              : NULL;
}

/* The whole file, with at least `bytes` of it, mapped at the first need. Null if it cannot be. A
 * patient caller waits a little for another thread that is mapping it. */
const struct fastclock_segment *fastclock_archive(struct reader *reader, size_t bytes,
                                                  bool is_patient);

/* Releases the history's file, as a library that is being unloaded must. */
void fastclock_drop_archives(struct reader *reader);

#endif
