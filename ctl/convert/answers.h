/* What `convert` makes of each value, and the account of those that did not convert. */
#ifndef FASTCLOCK_CTL_CONVERT_ANSWERS_H
#define FASTCLOCK_CTL_CONVERT_ANSWERS_H

#include <fastclock/calibration.h>
#include <fastclock/format.h>

#include "value.h"

struct tally {
    uint64_t count, first_place;
};

/* Starts as zeros, with the first four set. */
struct answers {
    bool is_monotonic, as_rfc3339;
    struct fastclock_calibration *calibration; /* null for the daemon's history */
    const char *place_name;                    /* "line", "row" or "value" */
    uint64_t place;                            /* of the present value, from 1; the caller counts */

    uint64_t converted, bad;
    struct tally unknown, ambiguous;
    uint64_t long_values;  /* of over 15 digits */
    uint64_t round_values; /* those of them that end in a zero */
    struct fastclock_formatter formatter;
    char text[FASTCLOCK_RFC3339_BYTES];
};

/* Its time, or the word "unknown" or "ambiguous". It lasts until the next call. */
struct span answer_value(struct answers *answers, uint64_t counter);

void note_bad_value(struct answers *answers, struct span text, enum value_fault fault);

/* `fault` follows the row's name and number in the message. */
void note_bad_row(struct answers *answers, uint64_t place, const char *fault);

bool has_time(const struct answers *answers, uint64_t counter);

/* Whether the calibration's file has failed, after which no answer can be trusted. */
bool answers_have_failed(const struct answers *answers);

/* Says what did not convert, and returns the exit status. `if_none` is advice for input that had no
 * value at all. */
int sum_up(const struct answers *answers, const char *if_none);

#endif
