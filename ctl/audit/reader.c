#include "reader.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#include "common/cleanup.h"
#include "common/text.h"
#include "ctl/convert/table.h"
#include "ctl/output.h"

/* A title is looked for only so far down, so that a large file of another kind costs nothing. */
#define TITLE_LINES 50
#define MOST_CELLS 32
#define MOST_NAMED_ROWS 20

enum column {
    START,
    SECONDS,
    STATE,
    ERROR,
    SOURCE,
    GRANDMASTER,
    REASON,
    POSITION,
    COLUMNS
};

/* One file, a line at a time. */
struct lines {
    const char *path;
    struct input *input;
    struct span line;
    int64_t number;
    char separator; /* 0 until the heading has been read */
    size_t places[COLUMNS];
};

static bool open_lines(struct lines *lines, const char *path)
{
    static struct input input;

    memset(&input, 0, offsetof(struct input, raw));
    input.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    input.output = stdout;
    input.at = input.end = input.text;
    *input.end = '\n';
    *lines = (struct lines){path, &input};
    if (input.descriptor < 0)
        complain("cannot read %s: %s", path, strerror(errno));
    return input.descriptor >= 0;
}

static bool next_line(struct lines *lines)
{
    struct input *input = lines->input;
    const char *end = line_end(input->at);

    /* A line feed may follow a carriage return, so that needs the next byte too. */
    while (end + (*end == '\r') >= input->end && input_read(input))
        end = line_end(input->at);
    if (input->error || input->at == input->end)
        return false;
    lines->line = (struct span){input->at, end};
    lines->number++;
    input->at += end - input->at + (end < input->end) +
                 (*end == '\r' && end + 1 < input->end && end[1] == '\n');
    return true;
}

static bool close_lines(struct lines *lines)
{
    const int error = lines->input->error;

    input_close(lines->input);
    if (error)
        complain("cannot read %s: %s", lines->path,
                 error == EILSEQ    ? "its UTF-16 is broken"
                 : error == ENOBUFS ? "it has a line of over 800 KB"
                                    : strerror(error));
    return !error;
}

static size_t bytes_of(struct span text)
{
    return (size_t)(text.end - text.begin);
}

static bool is_word(struct span text, const char *words)
{
    return is_one_of(text.begin, bytes_of(text), words);
}

/* False, with the cause said, for a title that this log cannot have. */
static bool accept_title(struct log_reader *reader, const char *path, const struct log_title *title)
{
    if (title->format != UTC_LOG_FORMAT) {
        complain("%s has format %ld, and this fastclockctl reads only format %d; use a newer one",
                 path, title->format, UTC_LOG_FORMAT);
        return false;
    }
    if (reader->title.format == 0)
        reader->title = *title;
    if (strcasecmp(title->host, reader->title.host) == 0 &&
        strcasecmp(title->machine, reader->title.machine) == 0)
        return true;
    complain("%s is from the host %s (machine %s), but other rows are from %s (machine %s); give "
             "each host's log a folder of its own",
             path, title->host, title->machine, reader->title.host, reader->title.machine);
    return false;
}

/* A file that is no log is passed over, unless it is named like one. Its rows might then have
 * withdrawn some of another day's. */
static bool add_file(struct log_reader *reader, const char *path, bool must_be_log)
{
    struct log_title title;
    struct lines lines;
    bool has_title = false, is_blank = true;

    if (!open_lines(&lines, path))
        return false;
    while (!has_title && lines.number < TITLE_LINES && next_line(&lines)) {
        has_title = parse_title(lines.line.begin, bytes_of(lines.line), &title);
        /* A crash can leave a new file empty, or with zeros, or with part of its title. */
        is_blank &= lines.number == 1 && (!*lines.line.begin || *lines.line.begin == '#');
    }
    if (!close_lines(&lines))
        return false;
    if (!has_title) {
        complain("%s %s", path,
                 is_blank      ? "has no rows"
                 : must_be_log ? "lacks the line that begins '" UTC_LOG_TITLE
                                 "', which gives its host and its format; or is UTF-32, or UTF-16 "
                                 "with no byte order mark"
                               : "is no UTC log, and is passed over");
        return is_blank || !must_be_log;
    }

    struct log_file *files = reallocarray(reader->files, reader->file_count + 1, sizeof *files);
    if (!files)
        abort();
    reader->files = files;
    files[reader->file_count++] = (struct log_file){title.day, strdup(path)};
    return accept_title(reader, path, &title);
}

static int by_day(const void *a, const void *b)
{
    const struct log_file *first = a, *second = b;

    return first->day != second->day ? (first->day > second->day ? 1 : -1)
                                     : strcmp(first->path, second->path);
}

static bool add_folder(struct log_reader *reader, const char *path, DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name, *suffix = strrchr(name, '.');
        const bool is_named_as_log = strncmp(name, "utc-", strlen("utc-")) == 0;
        AUTO_FREE char *file = NULL;

        if (*name == '.' || !suffix)
            continue;
        if (asprintf(&file, "%s/%s", path, name) < 0)
            abort();
        if (is_named_as_log && is_one_of(suffix, strlen(suffix), ".gz .xz .zst .bz2")) {
            complain("%s is compressed; unpack it, or move it away", file);
            return false;
        }
        if (is_one_of(suffix, strlen(suffix), ".csv .tsv .txt") &&
            !add_file(reader, file, is_named_as_log))
            return false;
    }
    return true;
}

bool find_log_files(struct log_reader *reader, const char *path)
{
    DIR *folder = opendir(path);

    reader->names.count = 1;
    if (!folder && errno == ENOENT) {
        complain("there is no UTC log at %s; name one with --log, or start one with 'systemctl "
                 "enable --now fastclock-record'",
                 path);
        return false;
    }
    if (!folder)
        return add_file(reader, path, true);

    const bool is_read = add_folder(reader, path, folder);
    closedir(folder);
    if (reader->file_count > 0)
        qsort(reader->files, reader->file_count, sizeof *reader->files, by_day);
    else if (is_read)
        complain("%s has no file of a UTC log", path);
    return is_read;
}

void forget_log_files(struct log_reader *reader)
{
    for (size_t i = 0; i < reader->file_count; i++)
        free(reader->files[i].path);
    free(reader->files);
}

/* Returns how many there are. */
static size_t split(struct span line, char separator, struct span cells[MOST_CELLS])
{
    const char *at = line.begin;
    size_t count = 0;

    for (bool has_more = true; has_more && count < MOST_CELLS; count++) {
        has_more = next_cell(&at, line.end, separator, &cells[count]);
        cells[count] = trimmed(cells[count]);
    }
    return count;
}

/* The columns may be in any order, with others among them. */
static bool take_heading(struct lines *lines)
{
    struct span names[MOST_CELLS], cells[MOST_CELLS];
    static const char heading[] = UTC_LOG_HEADING "\n";

    split((struct span){heading, heading + sizeof heading - 2}, ',', names);
    for (const char *separator = ",;\t|"; *separator; separator++) {
        const size_t count = split(lines->line, *separator, cells);
        size_t places[COLUMNS], found = 0;

        for (size_t column = 0; column < COLUMNS && found == column; column++)
            for (size_t i = 0; i < count && found == column; i++)
                if (bytes_of(cells[i]) == bytes_of(names[column]) &&
                    strncasecmp(cells[i].begin, names[column].begin, bytes_of(cells[i])) == 0)
                    places[found++] = i;
        if (found == COLUMNS) {
            memcpy(lines->places, places, sizeof places);
            lines->separator = *separator;
            return true;
        }
    }
    return false;
}

static uint16_t number_of_name(struct names *names, struct span first, struct span second)
{
    char text[sizeof *names->texts];
    const size_t first_bytes = (size_t)earlier_of((int64_t)bytes_of(first), UTC_LOG_NAME_BYTES - 1);
    const size_t second_bytes =
        (size_t)earlier_of((int64_t)bytes_of(second), UTC_LOG_NAME_BYTES - 1);
    char *end = mempcpy(text, first.begin, first_bytes);

    if (second_bytes > 0)
        end = mempcpy(stpcpy(end, " "), second.begin, second_bytes);
    *end = '\0';
    if (!*text)
        return 0;
    for (size_t i = names->count; i-- > 0;)
        if (strcmp(names->texts[i], text) == 0)
            return (uint16_t)i;
    if (names->count == MOST_NAMES)
        return 0;
    memcpy(names->texts[names->count], text, sizeof text);
    return (uint16_t)names->count++;
}

/* A whole number, which a spreadsheet may have given an exponent, or up to two zeros after a point.
 * Three digits after a point or a comma could be thousands, and so are refused. */
static bool parse_count(struct span cell, int64_t *count)
{
    char text[32], *end;

    if (bytes_of(cell) == 0 || bytes_of(cell) >= sizeof text ||
        !isdigit((unsigned char)*cell.begin))
        return false;
    *(char *)mempcpy(text, cell.begin, bytes_of(cell)) = '\0';
    *count = strtoll(text, &end, 10);
    if (*end == '\0' || !strchr(".,eE", *end))
        return end == text + bytes_of(cell);
    if (*end == ',')
        *end = '.';
    if (!strpbrk(end, "eE"))
        return strcmp(end, ".0") == 0 || strcmp(end, ".00") == 0;

    const double value = strtod(text, &end);
    *count = value < 9e18 ? (int64_t)ceil(value) : INT64_MAX;
    return *end == '\0';
}

/* Returns what is wrong with the row, or null. A row that says its time gets that in any case. */
static const char *parse_row(struct log_reader *reader, const struct span *cells, int64_t day,
                             struct audit_row *row)
{
    const struct span state = cells[STATE];
    struct parsed_time start;
    int64_t seconds;

    if (bytes_of(cells[START]) == 0 || parse_time(cells[START].begin, &start) != cells[START].end ||
        start.has_fraction || !start.has_time)
        return "its start is not a time such as 2026-12-30T09:00:00Z";
    if (!parse_count(cells[SECONDS], &seconds) || seconds < 1 || seconds > DAY_S)
        return "its seconds are not a whole number from 1 to 86400";
    if ((start.second + seconds - 1) / DAY_S != day)
        return "it does not end in the day that the file's title gives";
    row->start_s = start.second;
    row->seconds = seconds;
    row->state = is_word(state, "synchronized free_running") ? ROW_KNOWN
                 : is_word(state, "unknown")                 ? ROW_UNKNOWN
                 : is_word(state, WITHDRAWN_STATE)           ? ROW_WITHDRAWN
                                                             : ROW_DAMAGED;
    if (row->state == ROW_DAMAGED)
        return "its state is none that the recorder writes";
    if (row->state != ROW_WITHDRAWN && seconds > 15)
        return "it covers more than 15 s";
    if ((row->state == ROW_KNOWN || bytes_of(cells[ERROR]) > 0) &&
        !parse_count(cells[ERROR], &row->error_ns))
        return "its worst_error_ns is not a whole number, with no separator of thousands";
    /* It is the last cell, so a line that was cut short lacks it. */
    if (bytes_of(cells[POSITION]) == 0)
        return "it is cut short";
    row->source = number_of_name(&reader->names, cells[SOURCE], cells[GRANDMASTER]);
    row->reason = number_of_name(&reader->names, cells[REASON], (struct span){0});
    return NULL;
}

static void take_row(struct log_reader *reader, struct lines *lines, int64_t day,
                     struct timeline *timeline)
{
    const struct span line = lines->line;
    struct span all[MOST_CELLS], cells[COLUMNS];
    const size_t count = split(line, lines->separator, all);
    struct audit_row row = {0};
    size_t filled = 0;

    for (size_t column = 0; column < COLUMNS; column++) {
        cells[column] = lines->places[column] < count ? all[lines->places[column]]
                                                      : (struct span){line.end, line.end};
        filled += bytes_of(cells[column]) > 0;
    }

    const char *fault = filled == 0 ? NULL : parse_row(reader, cells, day, &row);
    if (filled == 0 || (fault && take_heading(lines)))
        return;
    if (fault && reader->damaged_rows++ < MOST_NAMED_ROWS)
        complain("%s:%" PRId64 ": this row is damaged, and its time counts as unrecorded: %s",
                 lines->path, lines->number, fault);
    if (fault && row.seconds == 0 && memmem(line.begin, bytes_of(line), "withdr", strlen("withdr")))
        reader->has_lost_withdrawal = true;
    /* A recorder that starts again writes a line that a crash cut short once more. */
    if (fault && row.state != ROW_WITHDRAWN && bytes_of(cells[POSITION]) == 0)
        return;
    if (fault)
        row.state = ROW_DAMAGED;
    timeline_add(timeline, day, &row);
}

bool read_log_file(struct log_reader *reader, const struct log_file *file,
                   struct timeline *timeline)
{
    struct log_title title;
    struct lines lines;
    bool is_good = true;

    if (!open_lines(&lines, file->path))
        return false;
    while (is_good && next_line(&lines)) {
        const struct span line = lines.line;
        const bool may_be_title = !isdigit((unsigned char)*line.begin) || !lines.separator;

        if (may_be_title && parse_title(line.begin, bytes_of(line), &title)) {
            is_good = accept_title(reader, file->path, &title);
            if (is_good && title.day != file->day)
                complain("%s:%" PRId64
                         ": another day begins here; keep each day in a file of its own",
                         file->path, lines.number);
            is_good &= title.day == file->day;
        } else if (!lines.separator) {
            take_heading(&lines);
        } else if (*line.begin != '#' || isdigit((unsigned char)line.begin[1])) {
            take_row(reader, &lines, file->day, timeline);
        }
    }
    if (is_good && !lines.separator && lines.number > 2 && !lines.input->error) {
        complain("%s has no heading with the columns " UTC_LOG_HEADING, file->path);
        is_good = false;
    }
    return close_lines(&lines) && is_good;
}
