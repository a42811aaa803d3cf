#include "record.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/slot.h"
#include "ctl/options.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "record_file.h"

/* Each block has a head of about 100 bytes, which is most of a file that has a tolerance. */
#define EXACT_PAUSE_NS NS_PER_S
#define TOLERANT_PAUSE_NS (15 * NS_PER_S)
#define NO_DAEMON_PAUSE_NS (200 * NS_PER_MS)
/* So that one late wake-up loses nothing. */
#define SAVES_IN_A_HISTORY 4
/* `convert` holds every file open, and a process may usually have 1,024. */
#define MOST_KEPT_FILES 999

/* Returns 0 or an errno value. What could not be written is saved again next time. */
static int save_all(struct fastclock_saver *saver, struct record_file *file)
{
    unsigned char block[FASTCLOCK_BLOCK_BYTES];

    for (;;) {
        const struct fastclock_saver before = *saver;
        const size_t bytes = fastclock_save_calibration(saver, block);
        const int error = bytes == 0 ? 0 : record_file_append(file, block, bytes);
        if (error)
            *saver = before;
        if (error || bytes == 0)
            return error;
    }
}

static int64_t pause_ns(const struct fastclock_saver *saver, const struct observation *seen)
{
    const int64_t history_ns = seen->epoch_ns * seen->segment.timeline.history_capacity;

    return history_ns <= 0 ? NO_DAEMON_PAUSE_NS
                           : earlier_of(saver->tolerance_ns ? TOLERANT_PAUSE_NS : EXACT_PAUSE_NS,
                                        history_ns / SAVES_IN_A_HISTORY);
}

static void say_if_nothing_to_save(const struct observation *seen)
{
    if (seen->has_segment && seen->epoch_ns != 0 && seen->segment.past_offsets.count == 0)
        complain("nothing to record: this needs fastclockd 0.2 or later");
    else
        complain("nothing to record: %s", fastclock_reason_text(seen->status.reason));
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
    struct record_file file = file_from_options(arguments);
    struct fastclock_saver saver = {
        .tolerance_ns = (uint32_t)time_option(arguments, "tolerance", 0, NS_PER_S, 0)};
    const bool once = has_option(arguments, "once");
    bool is_last = once, has_said = false;
    struct observation seen;
    sigset_t stops;
    int error = 0;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then one more full disk */
    if (!record_file_open(&file, &saver))
        return EXIT_FAILURE;

    const uint64_t began_at = saver.saved_counter;
    for (;;) {
        const int last_error = error;
        observe(arguments->segment_path, &seen);
        error = save_all(&saver, &file);
        if (error && error != last_error)
            complain("cannot write %s: %s%s", file.path, strerror(error),
                     is_last ? "" : "; trying on, and the daemon's history covers a short wait");
        else if (last_error && !error)
            complain("writing %s again", file.path);
        if (!error && saver.saved_counter == began_at && !has_said) {
            say_if_nothing_to_save(&seen);
            has_said = true;
        }
        if (is_last)
            break;
        const struct timespec pause = ns_timespec(pause_ns(&saver, &seen));
        is_last = sigtimedwait(&stops, NULL, &pause) > 0;
    }
    if (!record_file_close(&file) || error)
        return EXIT_FAILURE;
    return once && saver.saved_counter == began_at ? EXIT_FAILURE : EXIT_SUCCESS;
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
