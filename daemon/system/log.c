#include "log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "common/text.h"
#include "host/host.h"
#include "scheduling.h"

#define FLUSH_TIMEOUT_MS 1000

/* An event gets a burst of lines, and earns one back at each interval. Beyond that, its lines are
 * held back, and go out as one summary when the next is earned. */
static const struct {
    const char *name;
    int64_t burst, interval_s; /* 0 for no limit */
    const char *unit;          /* of a line's amount, if it has one */
} events[EVENTS] = {
    [EVENT_LIFE] = {"life"},
    [EVENT_VERDICT] = {"verdict", 10, 6},
    [EVENT_STEP] = {"step", 10, 6},
    [EVENT_MISSED] = {"missed", 3, 60, "epochs"},
    [EVENT_JUMP] = {"counter_jump", 10, 6},
    [EVENT_RESTART] = {"restart", 10, 6},
    [EVENT_CPU] = {"cpu", 10, 6},
    [EVENT_SEGMENT] = {"segment", 10, 6},
    [EVENT_UTC] = {"utc", 20, 60},
    [EVENT_PAUSE] = {"pause", 10, 60},
    [EVENT_CONTRADICTION] = {"contradiction", 10, 60},
    [EVENT_LEAP] = {"leap_second", 10, 60},
    [EVENT_REFERENCE] = {"reference", 20, 60},
};

struct log_line {
    enum event event;
    int priority;
    char text[1024];
    struct log_details details;
};

/* Only the writer uses these. */
static struct allowance {
    int64_t restored_ns; /* monotonic: when the whole burst will have been earned back */
    uint64_t held_lines, held_amount;
    int64_t held_since_ns;
    struct log_line last_held;
} allowances[EVENTS];

/* A pair of sockets carries the lines to the writer, and holds those that it has yet to take. */
enum {
    SENDING_END,
    WRITERS_END
};
static int queue[2];
static bool has_writer;
static uint64_t dropped_lines;

static void count_dropped_line(void)
{
    __atomic_fetch_add(&dropped_lines, 1, __ATOMIC_RELAXED);
}

uint64_t log_dropped_lines(void)
{
    return FASTCLOCK_LOAD(dropped_lines);
}

/* systemd.exec(5): the variable is inherited, so it counts only if it describes our own stderr. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat file;
    char ours[48];

    if (!stream || fstat(STDERR_FILENO, &file) != 0)
        return false;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return strcmp(stream, ours) == 0;
}

static struct iovec field_of(const char *text)
{
    return (struct iovec){(char *)text, strlen(text)};
}

/* Not through stdio: exit would wait for the lock of a stream that is stuck. `summary` goes before
 * the text, and `lines` is how many this one stands for. */
static bool write_line(const struct log_line *line, const char *summary, uint64_t lines)
{
    char text[2048], message[sizeof text + 256], own[3][48], more[MOST_LOG_FIELDS][64];
    struct iovec fields[2 + COUNT_OF(own) + MOST_LOG_FIELDS];
    int count = 0;

    printable_text(line->text, text, sizeof text);
    if (stderr_is_journal()) {
        snprintf(message, sizeof message, "MESSAGE=%s%s", summary, text);
        snprintf(own[0], sizeof own[0], "PRIORITY=%d", line->priority);
        snprintf(own[1], sizeof own[1], "FASTCLOCK_EVENT=%s", events[line->event].name);
        snprintf(own[2], sizeof own[2], "FASTCLOCK_LINES=%" PRIu64, lines);
        fields[count++] = field_of(message);
        fields[count++] = field_of("SYSLOG_IDENTIFIER=fastclockd");
        for (size_t i = 0; i < COUNT_OF(own); i++)
            fields[count++] = field_of(own[i]);
        for (size_t i = 0; i < line->details.field_count; i++) {
            snprintf(more[i], sizeof more[i], "FASTCLOCK_%s", line->details.fields[i]);
            fields[count++] = field_of(more[i]);
        }
        if (sd_journal_sendv(fields, count) >= 0)
            return true;
    }

    const int length = snprintf(message, sizeof message, "fastclockd: %s%s\n", summary, text);
    return write(STDERR_FILENO, message, (size_t)length) == length;
}

/* How long until the event may have another line. */
static int64_t wait_for_line_ns(enum event event, int64_t now_ns)
{
    return allowances[event].restored_ns -
           (events[event].burst - 1) * events[event].interval_s * NS_PER_S - now_ns;
}

static void write_held_lines(enum event event, int64_t now_ns)
{
    struct allowance *allowance = &allowances[event];
    char summary[160] = "", amount[64] = "";

    if (events[event].unit)
        snprintf(amount, sizeof amount, ", of %" PRIu64 " %s in all", allowance->held_amount,
                 events[event].unit);
    if (allowance->held_lines > 1)
        snprintf(summary, sizeof summary,
                 "%" PRIu64 " %s events in %" PRId64 " s%s; the last: ", allowance->held_lines,
                 events[event].name, (now_ns - allowance->held_since_ns) / NS_PER_S + 1, amount);
    else if (now_ns - allowance->held_since_ns >= NS_PER_S)
        snprintf(summary, sizeof summary,
                 "%" PRId64 " s ago: ", (now_ns - allowance->held_since_ns) / NS_PER_S);
    if (!write_line(&allowance->last_held, summary, allowance->held_lines))
        count_dropped_line();
    allowance->restored_ns =
        later_of(allowance->restored_ns, now_ns) + events[event].interval_s * NS_PER_S;
    allowance->held_lines = allowance->held_amount = 0;
}

/* Writes what each event may, or with `is_last` all that it has. Returns the milliseconds until
 * more is due, or -1 if nothing is held back. */
static int write_what_is_due(bool is_last)
{
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);
    int64_t timeout_ns = INT64_MAX;

    for (enum event event = 0; event < EVENTS; event++) {
        if (allowances[event].held_lines == 0)
            continue;
        const int64_t wait_ns = wait_for_line_ns(event, now_ns);
        if (wait_ns <= 0 || is_last)
            write_held_lines(event, now_ns);
        else
            timeout_ns = earlier_of(timeout_ns, wait_ns);
    }
    return timeout_ns == INT64_MAX ? -1 : (int)(timeout_ns / NS_PER_MS + 1);
}

static void hold_line(const struct log_line *line)
{
    struct allowance *allowance = &allowances[line->event];

    if (allowance->held_lines++ == 0)
        allowance->held_since_ns = host_clock_ns(CLOCK_MONOTONIC);
    allowance->held_amount += line->details.amount;
    allowance->last_held = *line;
}

static void report_dropped_lines(void)
{
    static uint64_t reported;
    const uint64_t dropped = log_dropped_lines();
    struct log_line line = {.event = EVENT_LIFE, .priority = LOG_WARNING};

    if (dropped == reported)
        return;
    snprintf(line.text, sizeof line.text, "dropped %" PRIu64 " lines that the log did not take",
             dropped - reported);
    if (write_line(&line, "", 1))
        reported = dropped;
}

/* Runs until flush shuts the sending end, and closes its own end to say that it has finished. */
static void *write_queued_lines(void *unused)
{
    struct pollfd lines = {.fd = queue[WRITERS_END], .events = POLLIN};
    struct log_line line;

    take_ordinary_priority();
    for (ssize_t bytes; (bytes = recv(lines.fd, &line, sizeof line, MSG_DONTWAIT)) != 0;) {
        if (bytes > 0)
            hold_line(&line);

        const int timeout_ms = write_what_is_due(false);
        if (bytes < 0) {
            report_dropped_lines();
            poll(&lines, 1, timeout_ms);
        }
    }
    write_what_is_due(true);
    report_dropped_lines();
    close(lines.fd);
    return unused;
}

void log_add_field(struct log_details *details, const char *format, ...)
{
    va_list arguments;

    if (details->field_count == MOST_LOG_FIELDS)
        return;
    va_start(arguments, format);
    vsnprintf(details->fields[details->field_count++], sizeof details->fields[0], format,
              arguments);
    va_end(arguments);
}

void log_details(enum event event, int priority, const struct log_details *details,
                 const char *format, ...)
{
    struct log_line line = {.event = event, .priority = priority};
    va_list arguments;

    if (details)
        line.details = *details;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    if (!has_writer)
        write_line(&line, "", 1);
    else if (send(queue[SENDING_END], &line, sizeof line, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        count_dropped_line();
}

static void flush(void)
{
    shutdown(queue[SENDING_END], SHUT_WR);
    poll(&(struct pollfd){.fd = queue[SENDING_END], .events = POLLIN}, 1, FLUSH_TIMEOUT_MS);
}

int log_start_writer(const struct cpus *cpus, pthread_t *thread)
{
    const int error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, queue) != 0
                          ? errno
                          : start_thread_on(cpus, thread, write_queued_lines, NULL);

    has_writer = error == 0;
    if (has_writer)
        atexit(flush);
    return error;
}
