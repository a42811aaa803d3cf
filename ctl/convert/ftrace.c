/* ftrace's text, as a table whose value is each event's timestamp. */
/* An event's line is "  my task-41  (   40) [001] ..... 722162615269: sched_wakeup: ...". The
 * group's id and the flags are there only with some options. */
#include "table.h"

#include <string.h>

/* The kernel pads a task's name to this, on the left. */
#define NAME_COLUMNS 16

/* Null unless there is at least one of those bytes at `at`. The line's end stops every scan. */
static const char *after_some(const char *at, const char *bytes)
{
    return at && strspn(at, bytes) > 0 ? at + strspn(at, bytes) : NULL;
}

/* From the dash before the task's id. */
static bool timestamp_after(const char *dash, struct span *value)
{
    const char *at = after_some(after_some(after_some(dash, "-"), DIGITS), " ()-" DIGITS);

    at = after_some(after_some(after_some(at, "["), DIGITS), "]");
    for (int word = 0; at && word < 2; word++) {
        const char *begin = at + strspn(at, " ");
        at = begin + strcspn(begin, " :\r\n");
        if (*at == ':' && at > begin) {
            *value = (struct span){begin, at};
            return true;
        }
    }
    return false;
}

const char *find_ftrace_timestamp(const struct table *table, const char *at, const char *end,
                                  struct span *value)
{
    const char *line_end = at;

    (void)table;
    while (line_end < end && !is_line_end(*line_end))
        line_end++;
    *value = (struct span){at, at};
    /* A name can hold anything, so the kernel's own place for the dash is tried first. */
    if (*at == '#' || (line_end - at > NAME_COLUMNS && timestamp_after(at + NAME_COLUMNS, value)))
        return line_end;
    while ((at = memchr(at, '-', (size_t)(line_end - at))) && !timestamp_after(at, value))
        at++;
    return line_end;
}
