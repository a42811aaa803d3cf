/* Which source a process reads, why, and how far that is from the kernel's clock. */
#ifndef FASTCLOCK_CLIENT_CORE_STATUS_H
#define FASTCLOCK_CLIENT_CORE_STATUS_H

#include "reader.h"

enum fastclock_reason fastclock_reader_reason(struct reader *reader);
void fastclock_reader_status(struct reader *reader, struct fastclock_status_info *status);

#endif
