/* What an audit has found, and the three forms in which it is given. */
#ifndef FASTCLOCK_CTL_AUDIT_AUDIT_H
#define FASTCLOCK_CTL_AUDIT_AUDIT_H

#include <stdio.h>

#include "reader.h"

#define NO_LIMIT INT64_MAX
#define PLOT_COLUMNS 800

/* Seconds in a row that did not pass, for one reason. */
struct stretch {
    int64_t start_s, end_s;
    int64_t error_ns;
    enum second_kind kind;
    const char *reason;
};

/* The seconds that share one column of the plot. */
struct plot_column {
    int64_t error_ns;
    unsigned kinds; /* a bit for each */
};

struct audit {
    int64_t since_s, until_s, limit_ns;
    struct log_reader log;

    int64_t seconds[SECOND_KINDS];
    int64_t worst_error_ns, worst_at_s; /* 0 if no error was known */
    int64_t source_seconds[MOST_NAMES];
    struct plot_column columns[PLOT_COLUMNS];
    /* The verdict comes first, and years of stretches would not fit in memory. */
    FILE *stretches;
    int64_t stretch_count;
};

static inline bool has_passed(const struct audit *audit)
{
    return audit->seconds[WITHIN] == audit->until_s - audit->since_s &&
           !audit->log.has_lost_withdrawal;
}

static inline int64_t plot_columns(const struct audit *audit)
{
    return earlier_of(audit->until_s - audit->since_s, PLOT_COLUMNS);
}

/* Each pass through the stretches starts with a rewind. */
static inline bool next_stretch(const struct audit *audit, struct stretch *stretch)
{
    return fread(stretch, sizeof *stretch, 1, audit->stretches) == 1;
}

/* report.c */
const char *kind_name(enum second_kind kind);
#define VERDICT_BYTES 200
const char *verdict_text(const struct audit *audit, char out[VERDICT_BYTES]);
void print_audit(const struct audit *audit);
void print_audit_json(const struct audit *audit);

/* page.c */
void write_audit_page(const struct audit *audit, FILE *page);

#endif
