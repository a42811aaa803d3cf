/* Finding the segment's file, changing over to a new one, and joining it once it is seen to
 * describe this process's own clocks. */
#ifndef FASTCLOCK_CLIENT_CORE_ATTACH_H
#define FASTCLOCK_CLIENT_CORE_ATTACH_H

#include "history_map.h"

/* Opens the segment's path, and maps a new file that is there into the window. If another thread is
 * already mapping a file, these return at once. */
void fastclock_try_attach(struct reader *reader);
void fastclock_try_attach_if_due(struct reader *reader);

/* After this, no file is opened or mapped. So it maps the history too, with room for any growth. */
void fastclock_attach_last_time(struct reader *reader);

/* The two halves of a change of segment; call them with the mapping lock. The first is false if
 * another thread has just joined the old one, or if that still has slots and need not be left at
 * once. */
bool fastclock_leave_window(struct reader *reader, bool at_once);
void fastclock_watch_window(struct reader *reader, const struct opened_file *file,
                            bool is_embedded);

/* Whether the window shows an embedded clock's segment, and that clock is running. */
bool fastclock_is_kept_embedded(const struct reader *reader);

/* Moves on from WATCHING, if the segment now gives the evidence for that. */
void fastclock_try_join(struct reader *reader);

#endif
