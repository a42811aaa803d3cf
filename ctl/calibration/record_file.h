/* The file that `record` appends to. It only ever ends in a whole block, has one writer, and is
 * rotated at a size. */
#ifndef FASTCLOCK_CTL_CALIBRATION_RECORD_FILE_H
#define FASTCLOCK_CTL_CALIBRATION_RECORD_FILE_H

#include <fastclock/calibration.h>

struct record_file {
    const char *path;
    int64_t most_bytes; /* 0 for no rotation */
    long keep;          /* rotated files */
    int descriptor;
    int64_t synced_ns;
};

/* Sets the saver to where this boot's blocks end. Says why if it fails. */
bool record_file_open(struct record_file *file, struct fastclock_saver *saver);

/* Returns 0, or an errno value and leaves the file as it was. */
int record_file_append(struct record_file *file, const void *block, size_t bytes);

bool record_file_close(struct record_file *file);

#endif
