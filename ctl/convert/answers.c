#include "answers.h"

#include <inttypes.h>

#include "ctl/calibration/files.h"
#include "ctl/output.h"

#define MOST_BAD_VALUES_NAMED 10
#define LONGEST_QUOTE 60
/* A spreadsheet keeps 15 digits, and writes zeros after them. */
#define SPREADSHEET_LIMIT UINT64_C(1000000000000000)
/* That many values end in a zero by chance once in 100 million times. */
#define ENOUGH_ROUND_VALUES 8

static struct span count_word(struct tally *tally, uint64_t place, const char *word)
{
    if (tally->count++ == 0)
        tally->first_place = place;
    return (struct span){word, word + strlen(word)};
}

static int64_t time_of(const struct answers *answers, uint64_t counter)
{
    const bool is_monotonic = answers->is_monotonic;
    int64_t ns;

    if (!answers->calibration)
        (is_monotonic ? fastclock_counter_to_monotonic : fastclock_counter_to_realtime)(&counter,
                                                                                        &ns, 1);
    else
        (is_monotonic ? fastclock_calibration_to_monotonic
                      : fastclock_calibration_to_realtime)(answers->calibration, &counter, &ns, 1);
    return ns;
}

static void note_rounding(struct answers *answers, uint64_t counter)
{
    answers->long_values += counter >= SPREADSHEET_LIMIT;
    answers->round_values += counter >= SPREADSHEET_LIMIT && counter % 10 == 0;
}

/* snprintf would take a fifth of a table's whole time. */
static struct span decimal_before(char *end, int64_t number)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    char *begin = end;

    do {
        const uint32_t low = (uint32_t)(rest % 100000000);
        const uint64_t digits = fastclock_eight_digits(low / 10000, low % 10000);
        begin = memcpy(begin - sizeof digits, &digits, sizeof digits);
    } while (rest /= 100000000);
    while (begin < end - 1 && *begin == '0')
        begin++;
    if (number < 0)
        *--begin = '-';
    return (struct span){begin, end};
}

struct span answer_value(struct answers *answers, uint64_t counter)
{
    const int64_t ns = time_of(answers, counter);
    char *text = answers->text;

    note_rounding(answers, counter);
    if (ns == FASTCLOCK_UNKNOWN_NS)
        return count_word(&answers->unknown, answers->place, "unknown");
    if (ns == FASTCLOCK_AMBIGUOUS_NS)
        return count_word(&answers->ambiguous, answers->place, "ambiguous");
    answers->converted++;
    if (!answers->as_rfc3339)
        return decimal_before(text + sizeof answers->text, ns);
    return (struct span){text, text + fastclock_format_rfc3339(&answers->formatter, ns, text)};
}

void note_bad_value(struct answers *answers, struct span text, enum value_fault fault)
{
    if (answers->bad++ < MOST_BAD_VALUES_NAMED)
        complain("%s %" PRIu64 ": '%.*s' is not a counter value: %s", answers->place_name,
                 answers->place, (int)earlier_of(text.end - text.begin, LONGEST_QUOTE), text.begin,
                 value_fault_text(fault));
}

void note_bad_row(struct answers *answers, uint64_t place, const char *fault)
{
    if (answers->bad++ < MOST_BAD_VALUES_NAMED)
        complain("%s %" PRIu64 " %s", answers->place_name, place, fault);
}

bool has_time(const struct answers *answers, uint64_t counter)
{
    return time_of(answers, counter) != FASTCLOCK_UNKNOWN_NS;
}

bool answers_have_failed(const struct answers *answers)
{
    return answers->calibration && fastclock_calibration_read_error(answers->calibration) != 0;
}

static const char *why_unknown(const struct answers *answers)
{
    struct fastclock_status_info status;

    if (answers->calibration)
        return "the calibration does not cover it; --list shows what it does";
    return fastclock_status(&status) == FASTCLOCK_SOURCE_COUNTER
               ? "the daemon's history does not cover it; name a saved one with --calibration"
               : "no daemon's history covers it; name a saved one with --calibration";
}

int sum_up(const struct answers *answers, const char *if_none)
{
    const char *place = answers->place_name;
    const uint64_t failed = answers->bad + answers->unknown.count + answers->ambiguous.count;

    if (answers_have_failed(answers)) {
        complain("cannot read the calibration for %s %" PRIu64 ": %s", place, answers->place,
                 strerror(fastclock_calibration_read_error(answers->calibration)));
        return EXIT_FAILURE;
    }
    if (answers->bad > MOST_BAD_VALUES_NAMED)
        complain("%" PRIu64 " more %ss are not counter values",
                 answers->bad - MOST_BAD_VALUES_NAMED, place);
    if (answers->unknown.count)
        complain("%" PRIu64 " unknown, the first on %s %" PRIu64 ": %s", answers->unknown.count,
                 place, answers->unknown.first_place, why_unknown(answers));
    if (answers->ambiguous.count) {
        complain("%" PRIu64 " ambiguous, the first on %s %" PRIu64
                 ": the counter had that value in more than one run; choose one with --run N",
                 answers->ambiguous.count, place, answers->ambiguous.first_place);
        print_runs(answers->calibration, false, stderr);
    }
    if (answers->round_values >= ENOUGH_ROUND_VALUES &&
        answers->round_values == answers->long_values)
        complain("every value ends in 0, so a spreadsheet may have rounded them to 15 digits");
    if (failed + answers->converted == 0)
        complain("nothing was converted: %s", if_none);
    return failed == 0 && answers->converted != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
