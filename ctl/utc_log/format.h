/* The UTC log's format, which docs/utc-log.md describes. */
#ifndef FASTCLOCK_CTL_UTC_LOG_FORMAT_H
#define FASTCLOCK_CTL_UTC_LOG_FORMAT_H

#include "common/ns.h"

#define UTC_LOG_FOLDER "/var/log/fastclock"
#define DAY_S INT64_C(86400)
#define LATEST_SECOND (INT64_MAX / NS_PER_S)

/* A file's first line is the title, and then words such as "host=NAME". */
#define UTC_LOG_TITLE "# fastclock UTC log"
#define UTC_LOG_FORMAT 1
#define UTC_LOG_HEADING "start,seconds,state,worst_error_ns,source,grandmaster,reason,position"
#define WITHDRAWN_STATE "withdrawn"
#define UTC_LOG_NAME_BYTES 200

struct log_title {
    long format;
    int64_t day; /* since 1970 */
    char host[UTC_LOG_NAME_BYTES], machine[UTC_LOG_NAME_BYTES];
};

/* False if `line` is no title. What a spreadsheet has put round it is passed over. */
bool parse_title(const char *line, size_t bytes, struct log_title *title);

struct parsed_time {
    int64_t second; /* since 1970, rounded down */
    bool has_time, has_fraction;
};

/* ISO 8601: a date, perhaps with a time and a zone; UTC if it has none. Returns where the time
 * ends, or null. */
const char *parse_time(const char *text, struct parsed_time *time);

#define SECOND_TEXT_BYTES 40
/* As in 2026-12-30T09:00:00Z. */
const char *second_text(int64_t second, char out[SECOND_TEXT_BYTES]);

#endif
