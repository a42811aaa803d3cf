/* fastclockctl watch: distance from the kernel, rate and events, as they happen. */
#include "ctl/command.h"

#include <inttypes.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>

#include "ctl/output.h"
#include "host/host.h"
#include "observe.h"

#define SPARK_WIDTH 24
/* The sparkline's least full scale, so that a quiet clock looks quiet. */
#define SPARK_LEAST_NS 20
#define ON_KERNEL INT64_MIN

struct screen {
    int64_t distance_ns[SPARK_WIDTH]; /* oldest first */
    bool unicode;
    struct fastclock_reference reference; /* as it was last printed */
};

static void describe_events(const struct fastclock_report *now,
                            const struct fastclock_report *before, char *out, size_t size)
{
    struct event_total totals[EVENT_TOTALS], earlier[EVENT_TOTALS];
    size_t used = 0;

    list_events(now, totals);
    list_events(before, earlier);
    out[0] = '\0';
    for (size_t i = 0; i < EVENT_TOTALS; i++)
        if (totals[i].value > earlier[i].value)
            used += (size_t)snprintf(out + used, size - used, " %s=+%" PRIu64, totals[i].name,
                                     totals[i].value - earlier[i].value);
}

static void print_sparkline(const struct screen *screen, int width)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[] = {"_", ".", ",", "-", "=", "+", "*", "#"};
    double scale_ns = SPARK_LEAST_NS;

    for (int i = SPARK_WIDTH - width; i < SPARK_WIDTH; i++)
        if (screen->distance_ns[i] != ON_KERNEL && (double)llabs(screen->distance_ns[i]) > scale_ns)
            scale_ns = (double)llabs(screen->distance_ns[i]);
    for (int i = SPARK_WIDTH - width; i < SPARK_WIDTH; i++) {
        if (screen->distance_ns[i] == ON_KERNEL)
            putchar(' ');
        else
            fputs((screen->unicode
                       ? blocks
                       : ascii)[(int)(((double)screen->distance_ns[i] / scale_ns + 1) * 3.99)],
                  stdout);
    }
}

/* As many of the figures as fit in `room` columns, the most telling first. None is cut short. */
static void describe_sample(const struct observation *seen, int room, char *out, size_t size)
{
    const struct fastclock_status_info *status = &seen->status;
    char parts[4][48] = {""}, error[16];

    if (status->source == FASTCLOCK_SOURCE_COUNTER) {
        snprintf(parts[0], sizeof parts[0], " %+4" PRId64 " ns", status->distance_ns);
        snprintf(parts[2], sizeof parts[2], "  kernel within %" PRId64 " ns",
                 status->error_bound_ns);
        snprintf(parts[3], sizeof parts[3], "  %.6f MHz", (double)status->counter_hz / 1e6);
    } else {
        snprintf(parts[0], sizeof parts[0], " %s", fastclock_reason_name(status->reason));
    }
    if (seen->utc.state == FASTCLOCK_SYNC_UNKNOWN)
        snprintf(parts[1], sizeof parts[1], "  UTC unknown");
    else
        snprintf(parts[1], sizeof parts[1], "  UTC within %s%s",
                 rounded_duration_text(seen->utc.error_ns, error, sizeof error),
                 seen->utc.state == FASTCLOCK_SYNC_FREE_RUNNING ? ", free-running" : "");
    out[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(parts) && (int)(strlen(out) + strlen(parts[i])) <= room; i++)
        snprintf(out + strlen(out), size - strlen(out), "%s", parts[i]);
}

/* Events scroll up; the last line is redrawn. A line that wrapped could not be, so it stops short
 * of the last column. */
static void draw(struct screen *screen, const char *time, const struct observation *seen,
                 const char *events)
{
    const struct fastclock_status_info *status = &seen->status;
    const bool fast = status->source == FASTCLOCK_SOURCE_COUNTER;
    const char *source = fast ? " fast" : " kernel";
    const int columns = terminal_columns() - 1;
    const int spark_width = (int)earlier_of(SPARK_WIDTH, columns / 4);
    char figures[160];

    memmove(screen->distance_ns, screen->distance_ns + 1,
            sizeof screen->distance_ns - sizeof *screen->distance_ns);
    screen->distance_ns[SPARK_WIDTH - 1] = fast ? status->distance_ns : ON_KERNEL;

    fputs("\r\033[K", stdout);
    if (*events)
        print_in(YELLOW, "%s%s\n", time, events);
    print_sparkline(screen, spark_width);
    print_in(fast ? GREEN : YELLOW, "%.*s", columns - spark_width, source);
    describe_sample(seen, columns - spark_width - (int)strlen(source), figures, sizeof figures);
    fputs(figures, stdout);
}

static void print_sample_json(const char *time, const struct observation *seen)
{
    json_object *root = json_object_new_object();

    put_text(root, "time", time);
    put_bool(root, "fast", seen->status.source == FASTCLOCK_SOURCE_COUNTER);
    put_text(root, "reason", fastclock_reason_name(seen->status.reason));
    put_int(root, "distance_ns", seen->status.distance_ns);
    put_int(root, "error_bound_ns", seen->status.error_bound_ns);
    put_uint(root, "counter_hz", seen->status.counter_hz);
    put_utc(root, &seen->utc);
    put_events(root, &seen->segment.report);
    print_json(root, true, stdout);
}

static void print_sample_line(const char *time, const struct observation *seen, const char *events)
{
    printf("%s reason=%s distance_ns=%" PRId64 " error_bound_ns=%" PRId64 " counter_hz=%" PRIu64
           " utc=%s",
           time, fastclock_reason_name(seen->status.reason), seen->status.distance_ns,
           seen->status.error_bound_ns, seen->status.counter_hz, sync_name(seen->utc.state));
    if (seen->utc.state != FASTCLOCK_SYNC_UNKNOWN)
        printf(" utc_max_error_ns=%" PRId64, seen->utc.error_ns);
    puts(events);
}

/* The grandmaster gets a line of its own, at the start and when it or its claims change. In a pipe
 * that goes to standard error, so that each line of the output is still a sample. */
static void print_if_changed(const struct fastclock_reference *reference, struct screen *screen,
                             const char *time, bool live)
{
    char text[REFERENCE_TEXT_BYTES];

    if (reference->source != FASTCLOCK_TIME_SOURCE_NONE &&
        memcmp(reference, &screen->reference, sizeof *reference) != 0)
        fprintf(live ? stdout : stderr, "%s%s %s\n", live ? "\r\033[K" : "", time,
                reference_text(reference, text));
    screen->reference = *reference;
}

static bool locale_is_utf8(void)
{
    const bool is_utf8 = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;

    read_text_as_utf8();
    return is_utf8;
}

static int run_watch(const struct arguments *arguments)
{
    const bool json = has_option(arguments, "json");
    const long count = number_option(arguments, "count", LONG_MAX, 0);
    const struct timespec interval =
        ns_timespec(time_option(arguments, "interval", NS_PER_MS, NS_PER_HOUR, 250 * NS_PER_MS));
    const bool live = !json && is_terminal(stdout);
    struct screen screen = {.unicode = locale_is_utf8()};
    struct fastclock_report before = {0};
    struct observation seen;
    char time[40], events[EVENT_TOTALS * 48];

    outlive_truncation();
    for (int i = 0; i < SPARK_WIDTH; i++)
        screen.distance_ns[i] = ON_KERNEL;
    for (long taken = 0; count == 0 || taken < count; taken++) {
        if (taken > 0)
            nanosleep(&interval, NULL);
        observe(arguments->segment_path, &seen);
        rfc3339_text(host_clock_ns(CLOCK_REALTIME), FASTCLOCK_MILLISECONDS, time);
        describe_events(&seen.segment.report, taken > 0 ? &before : &seen.segment.report, events,
                        sizeof events);
        before = seen.segment.report;
        if (!json)
            print_if_changed(&seen.utc.reference, &screen, time, live);

        if (json)
            print_sample_json(time, &seen);
        else if (live)
            draw(&screen, time, &seen, events);
        else
            print_sample_line(time, &seen, events);
        if (fflush(stdout) != 0)
            return EXIT_FAILURE;
    }
    if (live)
        putchar('\n');
    return EXIT_SUCCESS;
}

static const struct command_option watch_options[] = {
    JSON_OPTION,
    {"interval", "TIME", "the time between samples (250ms)"},
    {"count", "N", "stop after N samples"},
    {0},
};

const struct command watch_command = {
    .name = "watch",
    .summary = "distance from the kernel, rate and events, live",
    .options = watch_options,
    .run = run_watch,
};
