#include "writer.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <systemd/sd-id128.h>

#include "common/cleanup.h"
#include "common/utc_text.h"
#include "ctl/output.h"

#define LINE_BYTES 1024
#define TAIL_BYTES 4096
/* A spreadsheet shows six digits of a large number, and saves what it shows. */
#define MOST_MANTISSA 100000
/* machine-id(5) asks that the id itself stay on the host, so the log has one made from it. */
#define APPLICATION SD_ID128_MAKE(6b, 1f, 0c, 52, 9a, 7e, 4d, 31, b8, 44, e2, 90, 5d, 17, c3, a6)

/* Anything that could end a cell or start a formula is written as %NN. */
static void encode_name(const char *name, size_t most_bytes, char out[UTC_LOG_NAME_BYTES])
{
    char *at = out;

    for (size_t i = 0; i < most_bytes && name[i] && at + 4 < out + UTC_LOG_NAME_BYTES; i++) {
        const unsigned char byte = (unsigned char)name[i];
        if ((byte < 0x80 && isalnum(byte)) || (i > 0 && strchr("._-", byte)))
            *at++ = (char)byte;
        else
            at += sprintf(at, "%%%02X", byte);
    }
    *at = '\0';
}

static bool read_title(int descriptor, struct log_title *title)
{
    char line[LINE_BYTES] = "";

    return pread(descriptor, line, sizeof line - 1, 0) > 0 &&
           parse_title(line, strcspn(line, "\r\n"), title);
}

/* A folder keeps the name that it began with. Otherwise a host that is renamed would look like two.
 */
static void name_host(struct utc_log *log)
{
    char name[HOST_NAME_MAX + 1] = "", pattern[PATH_MAX];
    struct log_title newest;
    sd_id128_t machine;
    glob_t found;

    gethostname(name, sizeof name - 1);
    encode_name(name, sizeof name, log->title.host);
    if (sd_id128_get_machine_app_specific(APPLICATION, &machine) < 0)
        machine = SD_ID128_NULL;
    sd_id128_to_string(machine, log->title.machine);
    snprintf(pattern, sizeof pattern, "%s/utc-*.csv", log->folder);
    if (glob(pattern, 0, NULL, &found) != 0)
        return;

    AUTO_CLOSE const int descriptor =
        open(found.gl_pathv[found.gl_pathc - 1], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (read_title(descriptor, &newest) && strcmp(newest.machine, log->title.machine) == 0)
        memcpy(log->title.host, newest.host, sizeof newest.host);
    globfree(&found);
}

bool utc_log_open(struct utc_log *log)
{
    if (mkdir(log->folder, 0755) == 0 || errno == EEXIST)
        log->lock = open(log->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    else
        log->lock = -1;
    if (log->lock < 0 || access(log->folder, W_OK) != 0 ||
        flock(log->lock, LOCK_EX | LOCK_NB) != 0) {
        complain("cannot keep a UTC log in %s: %s", log->folder,
                 errno == EWOULDBLOCK ? "another recorder has it" : strerror(errno));
        return false;
    }
    name_host(log);
    return true;
}

/* Each row opens its file again, so that the file or the folder can be moved away at any time. */
static int open_day(const struct utc_log *log, int64_t second, int flags)
{
    char path[PATH_MAX], date[SECOND_TEXT_BYTES];

    snprintf(path, sizeof path, "%s/utc-%.10s.csv", log->folder, second_text(second, date));
    return open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0644);
}

static int64_t with_few_digits(int64_t error_ns)
{
    int64_t unit_ns = 1;

    while (error_ns / unit_ns >= MOST_MANTISSA)
        unit_ns *= 10;
    return error_ns > INT64_MAX - unit_ns ? INT64_MAX
                                          : (error_ns + unit_ns - 1) / unit_ns * unit_ns;
}

static void print_row(const struct utc_log *log, const struct log_row *row, FILE *stream)
{
    const struct error_entry *worst = &row->worst;
    const bool is_known = worst->state != FASTCLOCK_SYNC_UNKNOWN;
    char start[SECOND_TEXT_BYTES];

    fprintf(stream, "%s,%" PRId64 ",%s,", second_text(row->start_s, start), row->seconds,
            row->is_withdrawal ? WITHDRAWN_STATE : sync_name(worst->state));
    if (is_known || worst->error_ns != 0)
        fprintf(stream, "%" PRId64, with_few_digits(worst->error_ns));
    fprintf(stream, ",%s,%s,%s,%" PRIu64 "\n", time_source_name(worst->source),
            row->is_withdrawal ? "" : log->references[worst->reference_number],
            is_known ? "" : describe_doubt(worst->doubt, worst->source)->name, row->position);
}

/* What must come before a row: the end of a line that a crash has cut short, or a title. A file
 * from another host gets ours too, so that the audit will not mix the two. */
static void print_preamble(const struct utc_log *log, int descriptor, off_t bytes, int64_t second,
                           FILE *stream)
{
    char last = '\n', date[SECOND_TEXT_BYTES];
    struct log_title title;

    if (bytes > 0 && pread(descriptor, &last, 1, bytes - 1) == 1 && last != '\n')
        fputc('\n', stream);
    if (!read_title(descriptor, &title) || strcmp(title.machine, log->title.machine) != 0)
        fprintf(stream,
                UTC_LOG_TITLE " format=%d day=%.10s host=%s machine=%s\n" UTC_LOG_HEADING "\n",
                UTC_LOG_FORMAT, second_text(second, date), log->title.host, log->title.machine);
}

/* A row belongs to the day of its last second. */
static bool write_row(void *context, const struct log_row *row)
{
    struct utc_log *log = context;
    const int64_t second = row->start_s + row->seconds - 1;
    AUTO_CLOSE const int descriptor = open_day(log, second, O_RDWR | O_CREAT | O_APPEND);
    const off_t whole = descriptor < 0 ? -1 : lseek(descriptor, 0, SEEK_END);
    char text[2 * LINE_BYTES];
    FILE *stream = whole < 0 ? NULL : fmemopen(text, sizeof text, "w");

    if (!stream) {
        log->error = errno;
        return false;
    }
    print_preamble(log, descriptor, whole, second, stream);
    print_row(log, row, stream);
    fclose(stream);

    const ssize_t written = write(descriptor, text, strlen(text));
    if (written != (ssize_t)strlen(text) || fdatasync(descriptor) != 0) {
        log->error = written >= 0 && written < (ssize_t)strlen(text) ? ENOSPC : errno;
        if (written > 0 && ftruncate(descriptor, whole) != 0)
            complain("cannot take part of a row off the UTC log: %s", strerror(errno));
        return false;
    }
    if (whole == 0)
        fsync(log->lock); /* the new file's name */
    log->has_rows = true;
    return true;
}

/* Carries on after the last row of that day which came from this ring. */
static void resume_from_day(struct utc_log *log, const struct ring_view *view, int64_t second)
{
    AUTO_CLOSE const int descriptor = open_day(log, second, O_RDONLY);
    const off_t from = later_of(lseek(descriptor, 0, SEEK_END) - TAIL_BYTES, 0);
    char tail[TAIL_BYTES + 1] = "", *rest = tail;

    if (pread(descriptor, tail, TAIL_BYTES, from) <= 0)
        return;
    for (char *line; (line = strsep(&rest, "\n")) && rest;) {
        char *cells[8] = {0};
        struct parsed_time start;
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i] = strsep(&line, ",");
        if (!cells[7] || !parse_time(cells[0], &start) || strcmp(cells[2], WITHDRAWN_STATE) == 0)
            continue;

        const uint64_t position = strtoull(cells[7], NULL, 10), i = position - view->first_position;
        if (i == 0 || i > view->count || position < log->gatherer.position ||
            view->places_s[i] != start.second + strtol(cells[1], NULL, 10))
            continue;
        log->gatherer.position = position;
        snprintf(log->references[view->entries[i - 1].reference_number], UTC_LOG_NAME_BYTES, "%s",
                 cells[5]);
    }
}

static void resume(struct utc_log *log, const struct fastclock_error_ring *ring)
{
    struct ring_view view;

    view_ring(ring, &view);
    for (size_t i = 0; i < view.count; i++)
        if (i == 0 || view.places_s[i] / DAY_S != view.places_s[i - 1] / DAY_S)
            resume_from_day(log, &view, view.places_s[i]);
    log->reference_number = ring->reference_number;
}

/* An entry has only the number of its grandmaster. One that came and went unseen has no name. */
static void note_reference(struct utc_log *log, const struct fastclock_segment *segment)
{
    const uint64_t number = segment->errors.reference_number;
    const struct fastclock_reference *reference = &segment->truth.reference;

    for (uint64_t back = 1; back < REFERENCE_NUMBERS && back < number - log->reference_number;
         back++)
        *log->references[(number - back) % REFERENCE_NUMBERS] = '\0';
    log->reference_number = number;
    encode_name(reference->name, sizeof reference->name,
                log->references[number % REFERENCE_NUMBERS]);
}

int utc_log_follow(struct utc_log *log, const struct fastclock_segment *segment, bool is_last)
{
    const bool has_ring = segment->errors.sequence != 0 && segment->errors.sequence % 2 == 0;
    const uint64_t position = log->gatherer.position;

    log->error = 0;
    if (has_ring && !log->gatherer.has_started)
        resume(log, &segment->errors);
    if (has_ring)
        note_reference(log, segment);
    if (has_ring && !gather_rows(&log->gatherer, &segment->errors, write_row, log))
        return log->error;
    log->has_rows |= log->gatherer.position != 0;
    /* If the daemon has stopped, nothing more is coming for this row. */
    log->idle_looks = log->gatherer.position == position ? log->idle_looks + 1 : 0;
    if (is_last || log->idle_looks >= 2)
        end_row(&log->gatherer, write_row, log);
    return log->error;
}
