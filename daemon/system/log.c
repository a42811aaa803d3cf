#include "log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "common/text.h"
#include "host/host.h"
#include "scheduling.h"
#include "wait.h"

#define BURST_LINES 10
#define BURST_WINDOW_NS (60 * NS_PER_S)
#define QUEUED_LINES 16
#define FLUSH_TIMEOUT_NS NS_PER_S

static const char *const event_names[EVENTS] = {
    [EVENT_LIFE] = "life",     [EVENT_VERDICT] = "verdict",   [EVENT_STEP] = "step",
    [EVENT_MISSED] = "missed", [EVENT_JUMP] = "counter_jump", [EVENT_RESTART] = "restart",
    [EVENT_CPU] = "cpu",       [EVENT_SEGMENT] = "segment",   [EVENT_UTC] = "utc",
};

struct log_line {
    bool filled; /* set by the thread that logs, once the rest is there; cleared by the writer */
    enum event event;
    int priority;
    char text[1024];
};

/* A ring with many producers and one consumer. Line n is lines[n % QUEUED_LINES]. */
static struct {
    struct log_line lines[QUEUED_LINES];
    uint64_t claimed;
    uint64_t written;
    uint64_t dropped;
    bool has_writer;
    int wakeup;
} queue;

static void count_dropped_line(void)
{
    __atomic_fetch_add(&queue.dropped, 1, __ATOMIC_RELAXED);
}

uint64_t log_dropped_lines(void)
{
    return FASTCLOCK_LOAD(queue.dropped);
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

/* False if the line must be held back. Otherwise *held_back is how many were, before it. */
static bool within_rate(enum event event, unsigned *held_back)
{
    static struct {
        int64_t window_end_ns;
        unsigned lines;
    } bursts[EVENTS];
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

    *held_back = 0;
    if (now_ns >= bursts[event].window_end_ns) {
        if (bursts[event].lines > BURST_LINES)
            *held_back = bursts[event].lines - BURST_LINES;
        bursts[event].window_end_ns = now_ns + BURST_WINDOW_NS;
        bursts[event].lines = 0;
    }
    return event == EVENT_LIFE || ++bursts[event].lines <= BURST_LINES;
}

/* Not through stdio: exit would wait for the lock of a stream that is stuck. */
static bool write_line(const struct log_line *line)
{
    char message[2048], note[64] = "", out[sizeof message + sizeof note + 16];
    unsigned held_back;

    if (!within_rate(line->event, &held_back))
        return true;
    printable_text(line->text, message, sizeof message);
    if (held_back > 0)
        snprintf(note, sizeof note, " (%u earlier lines like this were dropped)", held_back);
    if (stderr_is_journal() &&
        sd_journal_send("MESSAGE=%s%s", message, note, "PRIORITY=%d", line->priority,
                        "SYSLOG_IDENTIFIER=fastclockd", "FASTCLOCK_EVENT=%s",
                        event_names[line->event], NULL) >= 0)
        return true;

    const int length = snprintf(out, sizeof out, "fastclockd: %s%s\n", message, note);
    return write(STDERR_FILENO, out, (size_t)length) == length;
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
    if (write_line(&line))
        reported = dropped;
}

static void *write_queued_lines(void *unused)
{
    take_ordinary_priority();
    for (;;) {
        struct log_line *line = &queue.lines[queue.written % QUEUED_LINES];
        if (!FASTCLOCK_LOAD(line->filled)) {
            report_dropped_lines();
            wakeup_wait(queue.wakeup, NO_TIMEOUT);
            continue;
        }
        if (!write_line(line))
            count_dropped_line();
        FASTCLOCK_STORE(line->filled, false);
        FASTCLOCK_STORE(queue.written, queue.written + 1);
    }
    return unused;
}

/* Null if the queue is full. */
static struct log_line *claim_line(void)
{
    uint64_t number = FASTCLOCK_LOAD(queue.claimed);

    do {
        if (number >= FASTCLOCK_LOAD(queue.written) + QUEUED_LINES)
            return NULL;
    } while (!__atomic_compare_exchange_n(&queue.claimed, &number, number + 1, false,
                                          __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return &queue.lines[number % QUEUED_LINES];
}

void log_event(enum event event, int priority, const char *format, ...)
{
    struct log_line *line = queue.has_writer ? claim_line() : &queue.lines[0];
    va_list arguments;

    if (!line) {
        count_dropped_line();
        return;
    }
    line->event = event;
    line->priority = priority;
    va_start(arguments, format);
    vsnprintf(line->text, sizeof line->text, format, arguments);
    va_end(arguments);
    if (!queue.has_writer) {
        write_line(line);
        return;
    }
    FASTCLOCK_STORE(line->filled, true);
    wakeup_send(queue.wakeup);
}

static void flush(void)
{
    const int64_t deadline_ns = host_clock_ns(CLOCK_MONOTONIC) + FLUSH_TIMEOUT_NS;

    while (FASTCLOCK_LOAD(queue.written) != FASTCLOCK_LOAD(queue.claimed) &&
           host_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS / 2}, NULL);
}

int log_start_writer(const struct cpus *cpus, pthread_t *thread)
{
    queue.wakeup = wakeup_open();
    const int error =
        queue.wakeup < 0 ? errno : start_thread_on(cpus, thread, write_queued_lines, NULL);

    queue.has_writer = error == 0;
    atexit(flush);
    return error;
}
