/* fastclockctl record: follows the history into a calibration file. */
#include "ctl/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/slot.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "host/host.h"
#include "record_file.h"

/* Each block has a head of about 100 bytes, which is most of a file that has a tolerance. */
#define EXACT_PAUSE_NS NS_PER_S
#define TOLERANT_PAUSE_NS (15 * NS_PER_S)
#define NO_DAEMON_PAUSE_NS (200 * NS_PER_MS)
/* So that one late wake-up loses nothing. */
#define SAVES_IN_A_HISTORY 4
#define MOST_KEPT_FILES 999

struct recorder {
    struct record_file file;
    struct fastclock_saver saver;
    ino_t segment_inode; /* at the last save */
    int64_t history_ns;  /* 0 with no daemon */
    bool has_saved, has_fallen_behind;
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

    if (!file.path)
        refuse("record needs --output FILE (see --help)");
    if (has_option(arguments, "keep") && file.most_bytes == 0)
        refuse("--keep needs --max-size");
    return file;
}

static int run_record(const struct arguments *arguments)
{
    struct recorder recorder = {
        .file = file_from_options(arguments),
        .saver.tolerance_ns = (uint32_t)time_option(arguments, "tolerance", 0, NS_PER_S, 0),
    };
    const char *path = recorder.file.path;
    bool is_last = has_option(arguments, "once"), has_said = false;
    struct observation seen;
    sigset_t stops;
    int error = 0;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGHUP);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then one more full disk */
    if (!record_file_open(&recorder.file, &recorder.saver))
        return EXIT_FAILURE;

    sigprocmask(SIG_BLOCK, &stops, NULL);
    for (;;) {
        const int last_error = error;
        error = save_from_old_and_new(&recorder, arguments->segment_path, &seen);
        if (error && error != last_error)
            complain("cannot write %s: %s%s", path, strerror(error),
                     is_last ? "" : "; trying on, and the daemon's history covers a short wait");
        else if (last_error && !error)
            complain("writing %s again", path);
        if (!error && !recorder.has_saved && !has_said) {
            complain("nothing to record: %s", fastclock_reason_text(seen.status.reason));
            has_said = true;
        }
        if (is_last)
            break;
        const struct timespec pause = ns_timespec(pause_ns(&recorder));
        is_last = sigtimedwait(&stops, NULL, &pause) > 0;
    }
    return record_file_close(&recorder.file) && !error && recorder.has_saved &&
                   !recorder.has_fallen_behind
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

static const struct command_option record_options[] = {
    {"output", "FILE", "append to this file (required)"},
    {"tolerance", "TIME", "how far a saved time may be from the live one (exact)"},
    {"max-size", "SIZE", "rotate to FILE.1 and so on at this size, such as 32M (never)"},
    {"keep", "N", "how many rotated files to keep (9)"},
    {"once", NULL, "save the history as it is now, and exit"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .summary = "save the calibration, to convert counter values later and elsewhere",
    .options = record_options,
    .run = run_record,
};
