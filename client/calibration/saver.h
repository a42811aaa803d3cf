/* Following the live history into blocks. */
#ifndef FASTCLOCK_CLIENT_CALIBRATION_SAVER_H
#define FASTCLOCK_CLIENT_CALIBRATION_SAVER_H

#include "block.h"
#include "client/core/reader.h"

size_t fastclock_reader_save(struct reader *reader, struct fastclock_saver *saver, const char *host,
                             uint8_t *bytes);

#endif
