/* Finds the files of a UTC log, and reads their rows, as the recorder wrote them or as a
 * spreadsheet or an editor has saved them again. Each call says why if it fails. */
#ifndef FASTCLOCK_CTL_AUDIT_READER_H
#define FASTCLOCK_CTL_AUDIT_READER_H

#include "timeline.h"

#define MOST_NAMES 1024

/* The sources and the reasons, each once. The first is empty, and stands for any beyond the last.
 */
struct names {
    size_t count;
    char texts[MOST_NAMES][2 * UTC_LOG_NAME_BYTES];
};

struct log_file {
    int64_t day;
    char *path;
};

/* Starts as zeros. */
struct log_reader {
    struct log_file *files; /* in order of their days */
    size_t file_count;
    struct log_title title;
    struct names names;
    int64_t damaged_rows;
    bool has_lost_withdrawal; /* a damaged row may have been one, and does not say of what */
};

/* `path` is a folder, or one file. */
bool find_log_files(struct log_reader *reader, const char *path);
bool read_log_file(struct log_reader *reader, const struct log_file *file,
                   struct timeline *timeline);
void forget_log_files(struct log_reader *reader);

#endif
