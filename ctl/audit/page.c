/* An audit as one HTML page, which needs no network and no script. */
#include <event2/http.h>
#include <inttypes.h>
#include <math.h>

#include "audit.h"
#include "common/cleanup.h"
#include "common/text.h"

/* With these, and names of any length, a page stays under 1 MB. */
#define MOST_LISTED_STRETCHES 1000
#define MOST_LISTED_SOURCES 100
#define LONGEST_NAME_BYTES 100

/* The plot's area, within its picture. Each column is one unit wide. */
#define LEFT 64
#define TOP 12
#define HEIGHT 260
#define MOST_TIME_LABELS 8

static const char *const colours[SECOND_KINDS] = {"#1f5fa8", "#e5484d", "#f0a020", "#8b8d98"};

static void print_text(const char *text, FILE *page)
{
    char printable[LONGEST_NAME_BYTES];
    AUTO_FREE char *escaped = evhttp_htmlescape(printable_text(text, printable, sizeof printable));

    fputs(escaped ? escaped : "", page);
}

/* The powers of ten, in nanoseconds, at the plot's bottom and top. */
struct scale {
    int least, most;
};

static struct scale choose_scale(const struct audit *audit)
{
    const bool has_limit = audit->limit_ns != NO_LIMIT;
    int64_t least_ns = audit->limit_ns, most_ns = has_limit ? audit->limit_ns : 0;

    for (int64_t i = 0; i < plot_columns(audit); i++) {
        if (audit->columns[i].error_ns != 0)
            least_ns = earlier_of(least_ns, audit->columns[i].error_ns);
        most_ns = later_of(most_ns, audit->columns[i].error_ns);
    }
    if (most_ns == 0)
        return (struct scale){3, 9};
    return (struct scale){(int)fmax(floor(log10((double)least_ns / 1.5)), 0),
                          (int)fmin(ceil(log10((double)most_ns * 1.5)), 19)};
}

static double y_of(struct scale scale, double error_ns)
{
    return TOP + HEIGHT * (scale.most - log10(error_ns)) / (scale.most - scale.least);
}

static double x_of_column(const struct audit *audit, int64_t column)
{
    return LEFT + (double)column * PLOT_COLUMNS / (double)plot_columns(audit);
}

static enum second_kind worst_kind(const struct plot_column *column)
{
    for (enum second_kind kind = OVER; kind < SECOND_KINDS; kind++)
        if (column->kinds >> kind & 1)
            return kind;
    return WITHIN;
}

/* Even one second in a year gets a band that can be seen. */
static void draw_shading(const struct audit *audit, FILE *page)
{
    for (int64_t first = 0, end; first < plot_columns(audit); first = end) {
        const enum second_kind kind = worst_kind(&audit->columns[first]);
        for (end = first + 1;
             end < plot_columns(audit) && worst_kind(&audit->columns[end]) == kind;)
            end++;
        if (kind != WITHIN)
            fprintf(page,
                    "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" "
                    "fill=\"%s\" opacity=\".4\"/>\n",
                    kind_name(kind), x_of_column(audit, first), TOP,
                    fmax(x_of_column(audit, end) - x_of_column(audit, first), 2), HEIGHT,
                    colours[kind]);
    }
}

static void draw_error_axis(struct scale scale, FILE *page)
{
    static const char *const units[] = {"ns", "\xc2\xb5s", "ms", "s"};

    for (int power = scale.least; power <= scale.most; power++) {
        const int unit = (int)earlier_of(power / 3, 3);
        const double y = y_of(scale, pow(10, power));
        fprintf(page,
                "<path d=\"M%d %.1fh%d\" stroke=\"#ddd\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g %s</text>\n",
                LEFT, y, PLOT_COLUMNS, LEFT - 6, y + 4, pow(10, power - 3 * unit), units[unit]);
    }
}

static void draw_time_axis(const struct audit *audit, FILE *page)
{
    static const int64_t steps_s[] = {1,    5,     15,    60,    300,       900,
                                      3600, 10800, 21600, DAY_S, 7 * DAY_S, 28 * DAY_S};
    const int64_t length_s = audit->until_s - audit->since_s;
    int64_t step_s = 1;
    char text[SECOND_TEXT_BYTES];

    for (size_t i = 1; length_s > step_s * MOST_TIME_LABELS; i++)
        step_s = i < COUNT_OF(steps_s) ? steps_s[i] : 2 * step_s;
    for (int64_t at = (audit->since_s + step_s - 1) / step_s * step_s; at <= audit->until_s;
         at += step_s) {
        const double x = LEFT + (double)(at - audit->since_s) * PLOT_COLUMNS / (double)length_s;
        const bool is_date = at % DAY_S == 0;
        fprintf(page,
                "<path d=\"M%.1f %dv5\" stroke=\"#666\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.*s</text>\n",
                x, TOP + HEIGHT, x, TOP + HEIGHT + 19,
                is_date       ? 10
                : step_s < 60 ? 8
                              : 5,
                second_text(at, text) + (is_date ? 0 : 11));
    }
}

static void draw_errors(const struct audit *audit, struct scale scale, FILE *page)
{
    fprintf(page, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" d=\"", colours[WITHIN]);
    for (int64_t i = 0; i < plot_columns(audit); i++) {
        if (audit->columns[i].error_ns == 0)
            continue;
        if (i == 0 || audit->columns[i - 1].error_ns == 0)
            fprintf(page, "M%.1f ", x_of_column(audit, i));
        else
            fputc('V', page);
        fprintf(page, "%.1fH%.1f", y_of(scale, (double)audit->columns[i].error_ns),
                x_of_column(audit, i + 1));
    }
    fputs("\"/>\n", page);
}

static void draw_key(const struct audit *audit, struct scale scale, FILE *page)
{
    const int y = TOP + HEIGHT + 46;
    char limit[32];

    fprintf(page,
            "<path d=\"M%d %dh18\" stroke=\"%s\" stroke-width=\"2\"/>"
            "<text x=\"%d\" y=\"%d\">the most that the clock could be from UTC</text>\n",
            LEFT, y - 4, colours[WITHIN], LEFT + 24, y);
    for (enum second_kind kind = OVER; kind < SECOND_KINDS; kind++) {
        const int x = LEFT + 400 + 100 * (int)kind;
        fprintf(page,
                "<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" fill=\"%s\" opacity=\".5\"/>"
                "<text x=\"%d\" y=\"%d\">%s</text>\n",
                x, y - 10, colours[kind], x + 17, y, kind_name(kind));
    }
    if (audit->limit_ns != NO_LIMIT)
        fprintf(page,
                "<path class=\"limit\" d=\"M%d %.1fh%d\" stroke=\"#b00\" stroke-dasharray=\"6 4\"/>"
                "<text x=\"%d\" y=\"%.1f\" fill=\"#b00\">limit: %s</text>\n",
                LEFT, y_of(scale, (double)audit->limit_ns), PLOT_COLUMNS, LEFT + 6,
                y_of(scale, (double)audit->limit_ns) - 5,
                duration_text(audit->limit_ns, limit, sizeof limit));
}

static void draw_plot(const struct audit *audit, FILE *page)
{
    const struct scale scale = choose_scale(audit);

    fprintf(page,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" role=\"img\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n"
            "<title>The error over time, on a logarithmic scale</title>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            LEFT + PLOT_COLUMNS + 40, TOP + HEIGHT + 56);
    draw_error_axis(scale, page);
    draw_shading(audit, page);
    draw_time_axis(audit, page);
    draw_errors(audit, scale, page);
    draw_key(audit, scale, page);
    fputs("</svg>\n", page);
}

static void print_summary(const struct audit *audit, FILE *page)
{
    char since[SECOND_TEXT_BYTES], until[SECOND_TEXT_BYTES], error[32];

    fputs("<table>\n<tr><th>Host</th><td>", page);
    print_text(audit->log.title.host, page);
    fprintf(page, "</td></tr>\n<tr><th>Period</th><td>%s to %s; all times are UTC</td></tr>\n",
            second_text(audit->since_s, since), second_text(audit->until_s, until));
    if (audit->worst_error_ns != 0)
        fprintf(page, "<tr><th>Worst error</th><td>%s, at %s</td></tr>\n",
                rounded_duration_text(audit->worst_error_ns, error, sizeof error),
                second_text(audit->worst_at_s, since));
    fputs("<tr><th>Seconds</th><td>", page);
    for (enum second_kind kind = 0; kind < SECOND_KINDS; kind++)
        fprintf(page, "%s%" PRId64 " %s", kind ? ", " : "", audit->seconds[kind], kind_name(kind));
    fputs("</td></tr>\n", page);
    for (size_t i = 1, listed = 0; i < audit->log.names.count && listed < MOST_LISTED_SOURCES;
         i++) {
        if (audit->source_seconds[i] == 0)
            continue;
        fprintf(page, "<tr><th>%s</th><td>", listed++ ? "" : "Sources");
        print_text(audit->log.names.texts[i], page);
        fprintf(page, ", for %" PRId64 " s</td></tr>\n", audit->source_seconds[i]);
    }
    if (audit->log.damaged_rows > 0)
        fprintf(page, "<tr><th>Damaged rows</th><td>%" PRId64 "</td></tr>\n",
                audit->log.damaged_rows);
    fputs("</table>\n", page);
}

static void print_table(const struct audit *audit, FILE *page)
{
    char start[SECOND_TEXT_BYTES], error[32];
    struct stretch stretch;

    fputs("<h2>Stretches that did not pass</h2>\n<table class=\"list\">\n<thead><tr><th>From</th>"
          "<th class=\"n\">Seconds</th><th>Kind</th><th class=\"n\">Worst "
          "error</th><th>Reason</th></tr></thead>\n",
          page);
    rewind(audit->stretches);
    for (int listed = 0; listed < MOST_LISTED_STRETCHES && next_stretch(audit, &stretch);
         listed++) {
        fprintf(
            page,
            "<tr><td>%s</td><td class=\"n\">%" PRId64 "</td><td>%s</td><td class=\"n\">%s</td><td>",
            second_text(stretch.start_s, start), stretch.end_s - stretch.start_s,
            kind_name(stretch.kind),
            stretch.error_ns ? rounded_duration_text(stretch.error_ns, error, sizeof error) : "");
        print_text(stretch.reason, page);
        fputs("</td></tr>\n", page);
    }
    fputs("</table>\n", page);
    if (audit->stretch_count > MOST_LISTED_STRETCHES)
        fprintf(page,
                "<p>These are the first %d of %" PRId64
                ". The text and the JSON list them all.</p>\n",
                MOST_LISTED_STRETCHES, audit->stretch_count);
}

void write_audit_page(const struct audit *audit, FILE *page)
{
    char verdict[VERDICT_BYTES];

    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Audit of the clock of ",
          page);
    print_text(audit->log.title.host, page);
    fprintf(page,
            "</title>\n<style>\n"
            "body { font: 15px/1.4 sans-serif; color: #111; background: #fff; max-width: 60em; "
            "margin: 2em auto; padding: 0 1em }\n"
            "h1 { font-size: 1.4em; color: %s } h2 { font-size: 1.1em } svg { margin: 1em 0 }\n"
            "table { border-collapse: collapse } th, td { text-align: left; padding: .15em 1.5em "
            ".15em 0 }\n"
            ".list td { border-top: 1px solid #ddd } .n { text-align: right } footer { color: "
            "#555; margin-top: 2em }\n"
            "</style>\n<h1>%s</h1>\n",
            has_passed(audit) ? "#18794e" : "#b00", verdict_text(audit, verdict));
    print_summary(audit, page);
    draw_plot(audit, page);
    if (audit->stretch_count > 0)
        print_table(audit, page);
    fputs("<footer>Made by fastclockctl " FASTCLOCK_VERSION
          " from the host's own log. Each error is a "
          "bound, which holds if the host's sources of time were as good as they "
          "claimed.</footer>\n</html>\n",
          page);
}
