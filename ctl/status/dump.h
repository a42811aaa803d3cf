/* fastclockctl dump: the header and every slot, as they are, of a live segment or a copy. */
#ifndef FASTCLOCK_CTL_STATUS_DUMP_H
#define FASTCLOCK_CTL_STATUS_DUMP_H

#include <stdio.h>

#include "ctl/command.h"

/* Apart from the reading of the file, so that it can be fuzzed. */
void dump_segment(const struct fastclock_segment *segment, bool json, FILE *stream);

#endif
