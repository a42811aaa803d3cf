/* fastclockctl audit: how far from UTC a host was, by its UTC log. */
#include "audit.h"

#include <errno.h>

#include "ctl/command.h"
#include "ctl/output.h"
#include "host/host.h"

/* The recorder has written everything up to here, and most withdrawals have come. */
#define SETTLED_AFTER_S 60

/* A time with a fraction is rounded outwards, so that the audit covers all that was asked about. */
static int64_t moment_option(const struct arguments *arguments, const char *name, bool rounds_up)
{
    const char *text = text_option(arguments, name), *end = NULL;
    struct parsed_time time = {0};

    if (*text == '@' && strspn(text + 1, "0123456789") > 0) {
        char *rest;
        time.second = strtoll(text + 1, &rest, 10);
        const size_t digits = *rest == '.' ? strspn(rest + 1, "0123456789") : 0;
        time.has_fraction = digits > 0 && strspn(rest + 1, "0") < digits;
        end = digits > 0 ? rest + 1 + digits : rest;
    } else {
        end = parse_time(text, &time);
    }
    if (strcmp(name, "day") == 0 && (!end || *end || time.has_time || *text == '@'))
        refuse("--day '%s' is not allowed; use a date such as 2026-12-30", text);
    if (!end || (*end && strcasecmp(end, " UTC") != 0) || time.second < 0 ||
        time.second >= LATEST_SECOND)
        refuse("--%s '%s' is not allowed; use a time such as 2026-12-30T09:00:00Z, or @ and the "
               "seconds since 1970",
               name, text);
    return time.second + (rounds_up && time.has_fraction);
}

static void choose_period(const struct arguments *arguments, struct audit *audit)
{
    const bool has_since = has_option(arguments, "since"),
               has_until = has_option(arguments, "until");
    const bool has_day = has_option(arguments, "day"), has_at = has_option(arguments, "at");
    char since[SECOND_TEXT_BYTES], until[SECOND_TEXT_BYTES];

    if (has_day + has_at + (has_since || has_until) > 1)
        refuse("give only one of --day, --at, and --since with --until");
    if (has_day || has_at) {
        audit->since_s = moment_option(arguments, has_day ? "day" : "at", false);
        audit->until_s = audit->since_s + (has_day ? DAY_S : 1);
        return;
    }
    audit->until_s = has_until ? moment_option(arguments, "until", true)
                               : host_clock_ns(CLOCK_REALTIME) / NS_PER_S - SETTLED_AFTER_S;
    audit->since_s =
        has_since ? moment_option(arguments, "since", false) : later_of(audit->until_s - DAY_S, 0);
    if (audit->since_s >= audit->until_s)
        refuse("the period from %s to %s is empty%s", second_text(audit->since_s, since),
               second_text(audit->until_s, until),
               has_until ? "" : "; with no --until, it ends a minute ago");
}

static void end_stretch(struct audit *audit, struct stretch *stretch)
{
    if (stretch->kind != WITHIN) {
        fwrite(stretch, sizeof *stretch, 1, audit->stretches);
        audit->stretch_count++;
    }
    stretch->kind = WITHIN;
}

static const char *reason_of(const struct audit *audit, const struct second *second,
                             enum second_kind kind)
{
    if (kind == UNRECORDED)
        return second->states & ROW_DAMAGED ? "damaged_row" : "no_row";
    return kind == OVER ? "over_limit" : audit->log.names.texts[second->reason];
}

/* Counts the seconds from `start_s` to `end_s`, which are all alike. */
static void count_seconds(struct audit *audit, const struct second *second, int64_t start_s,
                          int64_t end_s, struct stretch *stretch)
{
    const enum second_kind kind = kind_of(second, audit->limit_ns);
    const char *reason = reason_of(audit, second, kind);
    /* A withdrawn error is no bound. */
    const int64_t error_ns = second->states & (ROW_WITHDRAWN | ROW_DAMAGED) ? 0 : second->error_ns;
    const int64_t length_s = audit->until_s - audit->since_s;

    audit->seconds[kind] += end_s - start_s;
    if (kind != UNRECORDED)
        audit->source_seconds[second->source] += end_s - start_s;
    if (error_ns > audit->worst_error_ns) {
        audit->worst_error_ns = error_ns;
        audit->worst_at_s = start_s;
    }
    for (int64_t column = (start_s - audit->since_s) * plot_columns(audit) / length_s;
         column <= (end_s - 1 - audit->since_s) * plot_columns(audit) / length_s; column++) {
        audit->columns[column].error_ns = later_of(audit->columns[column].error_ns, error_ns);
        audit->columns[column].kinds |= 1u << kind;
    }
    if (kind != stretch->kind || reason != stretch->reason) {
        end_stretch(audit, stretch);
        *stretch = (struct stretch){start_s, .kind = kind, .reason = reason};
    }
    stretch->end_s = end_s;
    stretch->error_ns = later_of(stretch->error_ns, error_ns);
}

static bool are_alike(const struct second *a, const struct second *b)
{
    return a->error_ns == b->error_ns && a->states == b->states && a->source == b->source &&
           a->reason == b->reason;
}

static void count_day(struct audit *audit, struct timeline *timeline, int64_t day, bool has_rows,
                      struct stretch *stretch)
{
    const int64_t end_s = earlier_of(audit->until_s, (day + 1) * DAY_S);

    for (int64_t at = later_of(audit->since_s, day * DAY_S), next; at < end_s; at = next) {
        const struct second *second = second_at(timeline, at);
        for (next = has_rows ? at + 1 : end_s;
             next < end_s && are_alike(second, second + (next - at));)
            next++;
        count_seconds(audit, second, at, next, stretch);
    }
    if (has_rows)
        timeline_forget(timeline, day);
}

/* A day is counted once the next day's files have been read too. */
static bool judge(struct audit *audit)
{
    static struct timeline timeline;
    const struct log_file *file = audit->log.files;
    const int64_t first_day = audit->since_s / DAY_S, last_day = (audit->until_s - 1) / DAY_S;
    struct stretch stretch = {0};
    size_t next = 0;
    bool had_rows = false;

    while (next < audit->log.file_count && file[next].day < first_day)
        next++;
    for (int64_t day = first_day; day <= last_day + 1; day++) {
        bool has_rows = false;
        for (; next < audit->log.file_count && file[next].day == day; next++, has_rows = true)
            if (!read_log_file(&audit->log, &file[next], &timeline))
                return false;
        if (day > 0)
            count_day(audit, &timeline, day - 1, had_rows || has_rows, &stretch);
        had_rows = has_rows;
    }
    end_stretch(audit, &stretch);
    if (fflush(audit->stretches) == 0 && !ferror(audit->stretches))
        return true;
    complain("cannot write a temporary file: %s", strerror(errno));
    return false;
}

static bool write_page(const struct audit *audit, const char *path)
{
    FILE *page = fopen(path, "we");

    if (page) {
        write_audit_page(audit, page);

        const bool has_failed = ferror(page);
        if (fclose(page) == 0 && !has_failed)
            return true;
    }
    complain("cannot write %s: %s", path, strerror(errno));
    return false;
}

static int run_audit(const struct arguments *arguments)
{
    static struct audit audit;
    const char *log = text_option(arguments, "log"), *page = text_option(arguments, "html");

    audit.limit_ns = time_option(arguments, "limit", 1, NS_PER_DAY, NO_LIMIT);
    choose_period(arguments, &audit);
    audit.stretches = tmpfile();
    if (!audit.stretches) {
        complain("cannot make a temporary file: %s", strerror(errno));
        return EXIT_FAILURE;
    }

    const bool is_judged = find_log_files(&audit.log, log ? log : UTC_LOG_FOLDER) && judge(&audit);
    if (is_judged)
        (has_option(arguments, "json") ? print_audit_json : print_audit)(&audit);

    const bool is_done = is_judged && (!page || write_page(&audit, page));
    fclose(audit.stretches);
    forget_log_files(&audit.log);
    return is_done && has_passed(&audit) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option audit_options[] = {
    {"log", "DIR", "the UTC log (" UTC_LOG_FOLDER ")"},
    {"day", "DATE", "that day of UTC (the 24 hours that ended a minute ago)"},
    {"since", "TIME", "from then, in ISO 8601 or as @SECONDS; UTC if it has no zone"},
    {"until", "TIME", "up to then"},
    {"at", "TIME", "that one second"},
    {"limit", "TIME", "the most error that passes, such as 100us (any that is known)"},
    JSON_OPTION,
    {"html", "FILE", "also write a page with a plot"},
    {0},
};

const struct command audit_command = {
    .name = "audit",
    .summary = "how far from UTC this host was, by the log that record keeps",
    .options = audit_options,
    .run = run_audit,
};
