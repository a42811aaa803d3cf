/* fastclockctl record: follows the history into a calibration file, and the errors into the UTC
 * log. */
#include "ctl/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/slot.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "ctl/utc_log/writer.h"
#include "files.h"
#include "host/host.h"
#include "record_file.h"

/* Each block has a head of about 100 bytes, which is most of a file that has a tolerance. */
#define EXACT_PAUSE_NS NS_PER_S
#define TOLERANT_PAUSE_NS (15 * NS_PER_S)
#define NO_DAEMON_PAUSE_NS (200 * NS_PER_MS)
/* So that one late wake-up loses nothing. */
#define SAVES_IN_A_HISTORY 4
/* The daemon ends a second at its first wake-up in the next. */
#define UTC_LOG_LAG_NS (120 * NS_PER_MS)
#define MOST_KEPT_FILES 999

struct recorder {
    struct record_file file;
    struct fastclock_saver saver;
    ino_t segment_inode; /* at the last save */
    int64_t history_ns;  /* 0 with no daemon */
    bool has_saved, has_fallen_behind, has_said;
    int error; /* of the last save */
};

static bool span_of_block(const void *block, size_t bytes, struct fastclock_run *run)
{
    struct fastclock_calibration *calibration = fastclock_calibration_new();
    const bool is_read =
        calibration && fastclock_calibration_add_bytes(calibration, block, bytes) == 0;

    if (is_read)
        *run = *fastclock_calibration_run(calibration, 1);
    fastclock_calibration_free(calibration);
    return is_read;
}

/* A hole that ends about where the history begins is the recorder's own fault: the daemon has
 * written over what the recorder did not come for in time. */
static void say_if_hole(struct recorder *recorder, const struct fastclock_saver *before,
                        const void *block, size_t bytes)
{
    struct fastclock_run run;
    char end[FASTCLOCK_RFC3339_BYTES];

    if (before->saved_counter == 0 || !span_of_block(block, bytes, &run) ||
        run.first_counter == before->saved_counter)
        return;

    const bool was_late =
        host_clock_ns(CLOCK_MONOTONIC) - run.first_monotonic_ns > recorder->history_ns * 3 / 4;
    recorder->has_fallen_behind |= was_late;
    complain(
        "a hole of %.6f s ends at %s: %s",
        (double)(run.first_monotonic_ns - before->saved_monotonic_ns) / 1e9,
        rfc3339_text(run.first_realtime_ns, FASTCLOCK_NANOSECONDS, end),
        was_late
            ? "the recorder fell behind, or was not running; a longer History= gives it more time"
            : "the daemon's history does not have it");
}

/* Returns 0 or an errno value. What could not be written is saved again next time. */
static int save_all(struct recorder *recorder)
{
    unsigned char block[FASTCLOCK_BLOCK_BYTES];

    for (;;) {
        const struct fastclock_saver before = recorder->saver;
        const size_t bytes = fastclock_save_calibration(&recorder->saver, block);
        if (bytes == 0)
            return 0;

        const int error = record_file_append(&recorder->file, block, bytes);
        if (error) {
            recorder->saver = before;
            return error;
        }
        recorder->has_saved = true;
        say_if_hole(recorder, &before, block, bytes);
    }
}

/* If the segment has been replaced, what only the old one holds is saved before moving over. */
static int save_from_old_and_new(struct recorder *recorder, const char *path,
                                 struct observation *seen)
{
    struct stat file = {0};

    stat(path, &file);
    const int error = recorder->segment_inode != 0 && file.st_ino != recorder->segment_inode
                          ? save_all(recorder)
                          : 0;
    if (error)
        return error;
    recorder->segment_inode = file.st_ino;
    /* With this flag, the library moves over only when it is told to. */
    fastclock_attach(FASTCLOCK_ATTACH_NO_RETRY);
    observe(path, seen);
    recorder->history_ns = seen->epoch_ns * seen->segment.timeline.history_capacity;
    return save_all(recorder);
}

static int64_t pause_ns(const struct recorder *recorder)
{
    return recorder->history_ns <= 0
               ? NO_DAEMON_PAUSE_NS
               : earlier_of(recorder->saver.tolerance_ns ? TOLERANT_PAUSE_NS : EXACT_PAUSE_NS,
                            recorder->history_ns / SAVES_IN_A_HISTORY);
}

static struct record_file file_from_options(const struct arguments *arguments)
{
    const struct record_file file = {
        .path = text_option(arguments, "output"),
        .most_bytes = size_option(arguments, "max-size", 0),
        .keep = number_option(arguments, "keep", MOST_KEPT_FILES, 9),
    };

    if (!file.path && !has_option(arguments, "utc-log"))
        refuse("record needs --output FILE, --utc-log DIR, or both (see --help)");
    if (!file.path && (file.most_bytes != 0 || has_option(arguments, "tolerance")))
        refuse("--max-size and --tolerance need --output; the UTC log is never rotated");
    if (has_option(arguments, "keep") && file.most_bytes == 0)
        refuse("--keep needs --max-size");
    return file;
}

static void say_if_changed(const char *path, int last_error, int error, bool is_last)
{
    if (error && error != last_error)
        complain("cannot write %s: %s%s", path, calibration_error_text(error),
                 is_last ? "" : "; trying on, and the daemon's history covers a short wait");
    else if (last_error && !error)
        complain("writing %s again", path);
}

/* These two return how long they may be left alone. */
static int64_t record_calibration(struct recorder *recorder, const char *segment_path, bool is_last)
{
    struct observation seen;
    const int error = save_from_old_and_new(recorder, segment_path, &seen);

    say_if_changed(recorder->file.path, recorder->error, error, is_last);
    recorder->error = error;
    if (!error && !recorder->has_saved && !recorder->has_said) {
        complain("nothing to record: %s", fastclock_reason_text(seen.status.reason));
        recorder->has_said = true;
    }
    return pause_ns(recorder);
}

static int64_t record_utc(struct utc_log *log, const char *segment_path, bool is_last)
{
    struct fastclock_segment segment;
    const enum fastclock_reason reason = read_segment(segment_path, &segment);
    const int last_error = log->error;
    static bool has_said;

    if (reason != FASTCLOCK_REASON_FAST)
        segment = (struct fastclock_segment){0};
    say_if_changed(log->folder, last_error, utc_log_follow(log, &segment, is_last), is_last);
    if (!log->has_rows && !log->error && !has_said &&
        (is_last || reason != FASTCLOCK_REASON_FAST)) {
        complain("nothing to put in the UTC log: %s",
                 reason != FASTCLOCK_REASON_FAST
                     ? fastclock_reason_text(reason)
                     : "the daemon has not run for a second yet, or is older than this tool");
        has_said = true;
    }
    return NS_PER_S - (host_clock_ns(CLOCK_REALTIME) - UTC_LOG_LAG_NS) % NS_PER_S;
}

static int run_record(const struct arguments *arguments)
{
    struct recorder recorder = {
        .file = file_from_options(arguments),
        .saver.tolerance_ns = (uint32_t)time_option(arguments, "tolerance", 0, NS_PER_S, 0),
    };
    struct utc_log log = {.folder = text_option(arguments, "utc-log")};
    bool is_last = has_option(arguments, "once");
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGHUP);
    outlive_truncation();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then one more full disk */
    if ((log.folder && !utc_log_open(&log)) ||
        (recorder.file.path && !record_file_open(&recorder.file, &recorder.saver)))
        return EXIT_FAILURE;

    sigprocmask(SIG_BLOCK, &stops, NULL);
    for (int64_t due_ns = 0;;) {
        const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

        /* A save that is nearly due shares the log's wake-up. */
        if (recorder.file.path && (is_last || !log.folder || due_ns - now_ns < NO_DAEMON_PAUSE_NS))
            due_ns = now_ns + record_calibration(&recorder, arguments->segment_path, is_last);

        int64_t wait_ns = recorder.file.path ? due_ns - now_ns : INT64_MAX;
        if (log.folder)
            wait_ns = earlier_of(wait_ns, record_utc(&log, arguments->segment_path, is_last));
        if (is_last)
            break;
        is_last = sigtimedwait(&stops, NULL, (struct timespec[]){ns_timespec(wait_ns)}) > 0;
    }

    const bool has_saved_all =
        !recorder.file.path || (record_file_close(&recorder.file) && !recorder.error &&
                                recorder.has_saved && !recorder.has_fallen_behind);
    return has_saved_all && (!log.folder || (log.has_rows && !log.error)) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE;
}

static const struct command_option record_options[] = {
    {"output", "FILE", "append the calibration to this file"},
    {"utc-log", "DIR", "keep the distance from UTC here, in a file for each day"},
    {"tolerance", "TIME", "how far a saved time may be from the live one (exact)"},
    {"max-size", "SIZE", "rotate to FILE.1 and so on at this size, such as 32M (never)"},
    {"keep", "N", "how many rotated files to keep (9)"},
    {"once", NULL, "save the history as it is now, and exit"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .summary = "save the calibration for convert, and the distance from UTC for audit",
    .options = record_options,
    .run = run_record,
};
