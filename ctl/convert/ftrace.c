/* ftrace's text, as a table whose value is each event's timestamp.
 *
 * An event's line is "  my task-41  (   40) [001] ..... 722162615269: sched_wakeup: ...". The
 * group's id and the flags are there only with some options. */
#include "table.h"

#include <regex.h>
#include <string.h>

#include "common/ns.h"

/* The kernel pads a task's name to this, on the left. */
#define NAME_COLUMNS 16
/* All that comes before an event's own text is within this much of its line. */
#define PREFIX_BYTES 160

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

/* Text of another layout has times that we would leave as they are. Null for any other line. */
static const char *other_layout(const char *line)
{
    static struct {
        const char *pattern, *fault;
        regex_t compiled;
    } layouts[] = {
        {"^# tracer: function_graph|^ *([0-9.]+ \\| +)? *[0-9]+\\) [^|]*\\|",
         "is in function_graph's layout, which is not supported",
         {0}},
        {"^# [a-z_]+ latency trace v|^[^#].{0,16}-[0-9]+ +[0-9]+[.a-zA-Z][.a-zA-Z0-9]{2,4} "
         "+[0-9]+(us)?.?:",
         "is in the latency format, which is not supported; turn off options/latency-format",
         {0}},
        {"^[^#].{0,32} [0-9]+(/[0-9]+)? +(\\[[0-9]+\\] +)?[0-9]+\\.[0-9]+: ",
         "is perf script's text, whose times are not counter values; use perf record -k",
         {0}},
    };
    static size_t compiled;

    for (; compiled < COUNT_OF(layouts); compiled++)
        if (regcomp(&layouts[compiled].compiled, layouts[compiled].pattern,
                    REG_EXTENDED | REG_NOSUB) != 0)
            return "cannot be checked, for lack of memory";
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (regexec(&layouts[i].compiled, line, 0, NULL, 0) == 0)
            return layouts[i].fault;
    return NULL;
}

/* A timestamp is decimal. A large number after 0x is an address, as many events print. */
static bool may_hold_timestamp(const char *at, const char *end)
{
    for (; at < end; at++)
        if (strspn(at, DIGITS) >= LARGE_NUMBER_DIGITS)
            return true;
    return false;
}

void read_ftrace_row(const struct table *table, const char *at, const char *end, struct row *row)
{
    char line[PREFIX_BYTES + 1];
    struct span time;

    (void)end;
    row->end = line_end(at);
    /* A copy bounds every scan, however many dashes a line has. */
    const size_t bytes = (size_t)earlier_of(row->end - at, PREFIX_BYTES);
    *(char *)mempcpy(line, at, bytes) = '\0';

    /* A name can hold anything, so the kernel's own place for the dash is tried first. */
    bool is_event = bytes > NAME_COLUMNS && timestamp_after(line + NAME_COLUMNS, &time);
    for (const char *dash = line; !is_event && (dash = strchr(dash, '-')); dash++)
        is_event = timestamp_after(dash, &time);
    if (is_event)
        add_value(table, (struct span){at + (time.begin - line), at + (time.end - line)}, row);
    if (is_event && *line == '#' && !is_large(row->values))
        row->count = 0;
    /* A stack trace's lines hold addresses. */
    if (row->count > 0 || bytes == 0 || strncmp(line, " => ", 4) == 0)
        return;
    row->fault = other_layout(line);
    if (!row->fault && *line != '#' && may_hold_timestamp(at, row->end))
        row->fault = "is no event that we know, and yet holds what may be a counter value";
}
