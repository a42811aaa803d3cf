#include "pause_watch.h"

/* The two clocks' rates are within 500 ppm of each other. */
#define DRIFT_DIVISOR 2000
/* A smaller move of the lead is no pause. The kernel's setting of the RTC is about so uneven. */
#define SLACK_NS (15 * NS_PER_MS)
/* The RTC is read this long before and after its second should turn, so that a reading which is 10
 * ms late is still beyond the slack. */
#define MARGIN_NS (25 * NS_PER_MS)
/* The lead is sought in steps of the first. Once it is known within the second, it is halved until
 * it is known within the third. */
#define SEARCH_STEP_NS (15 * NS_PER_MS)
#define FOUND_WITHIN_NS (40 * NS_PER_MS)
#define SHARP_WITHIN_NS (8 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (48 * NS_PER_MS)
/* The kernel's setting leaves the RTC behind realtime by its own lateness, and never far ahead. */
#define SET_BEHIND_NS (25 * NS_PER_MS)
#define SET_AHEAD_NS (2 * NS_PER_MS)
/* Two readings in a row may come too late to tell anything. */
#define CURRENT_FOR_NS (3200 * NS_PER_MS)
#define STARTING_FOR_NS (5 * NS_PER_S)
/* In a longer time with no check, the drift could hide a pause. */
#define LONGEST_UNCHECKED_NS (20 * NS_PER_S)

struct lead {
    int64_t least_ns, most_ns;
};

static struct lead lead_at(const struct pause_watch *watch, int64_t raw_ns)
{
    const int64_t drift_ns = (raw_ns - watch->last.before_ns) / DRIFT_DIVISOR;

    return (struct lead){watch->least_ns - drift_ns, watch->most_ns + drift_ns};
}

static struct lead common_part(struct lead a, struct lead b)
{
    return (struct lead){later_of(a.least_ns, b.least_ns), earlier_of(a.most_ns, b.most_ns)};
}

static int64_t width_ns(struct lead lead)
{
    return lead.most_ns - lead.least_ns;
}

static int64_t whole_seconds_up_to(int64_t ns)
{
    return ns - (ns % NS_PER_S + NS_PER_S) % NS_PER_S;
}

/* The lead that the RTC would have if the kernel had just set it. Realtime is taken from before the
 * jump too, since a time daemon may already have made up for a pause. */
static struct lead lead_if_set(const struct witness_reading *then,
                               const struct witness_reading *now)
{
    return (struct lead){now->realtime_lead_ns - SET_BEHIND_NS,
                         earlier_of(then->realtime_lead_ns, now->realtime_lead_ns) + SET_AHEAD_NS};
}

/* The same, if the kernel had set only its whole seconds. A reading from the very turn of a second
 * fits two shifts, so each is tried. */
static struct lead lead_if_shifted(const struct witness_reading *then,
                                   const struct witness_reading *now, struct lead expected,
                                   struct lead seen)
{
    const int64_t reach_ns = NS_PER_S / 2 + SET_BEHIND_NS;
    const struct lead reach = {now->realtime_lead_ns + now->set_ahead_ns - reach_ns,
                               earlier_of(then->realtime_lead_ns, now->realtime_lead_ns) +
                                   now->set_ahead_ns + reach_ns};
    const int64_t shift_ns = whole_seconds_up_to(seen.most_ns - expected.least_ns);
    const struct lead larger = {expected.least_ns + shift_ns, expected.most_ns + shift_ns};
    const struct lead smaller = {larger.least_ns - NS_PER_S, larger.most_ns - NS_PER_S};
    const struct lead lead = common_part(larger, reach);

    return width_ns(lead) >= 0 ? lead : common_part(common_part(smaller, seen), reach);
}

void pause_watch_take(struct pause_watch *watch, const struct witness_reading *reading)
{
    const struct lead seen = {reading->ns - reading->after_ns,
                              reading->ns + reading->step_ns - reading->before_ns};
    const struct lead expected = lead_at(watch, reading->after_ns);
    const struct lead if_set = common_part(seen, lead_if_set(&watch->last, reading));
    const struct lead if_shifted = lead_if_shifted(&watch->last, reading, expected, seen);
    struct lead lead = common_part(seen, expected);

    if (watch->last.after_ns == 0 || reading->step_ns != watch->last.step_ns) {
        lead = seen;
        watch->checked_at_ns = 0;
        watch->lost_at_ns = reading->after_ns;
    } else if (width_ns(lead) >= -SLACK_NS) {
        lead = width_ns(lead) >= 0 ? lead : expected;
        /* The second has turned by the latest that it could, so the RTC is where it was expected.
         */
        if (seen.least_ns >= lead.least_ns - 2 * MARGIN_NS)
            watch->assumed = NO_SETTING;
    } else if (reading->follows_realtime && watch->assumed == NO_SETTING &&
               width_ns(if_shifted) >= 0) {
        lead = if_shifted;
        watch->assumed = SECONDS_SET;
    } else if (reading->follows_realtime && watch->assumed != PHASE_SET_TOO &&
               width_ns(if_set) >= 0) {
        lead = if_set;
        watch->assumed = PHASE_SET_TOO;
    } else {
        watch->pause_ns = seen.least_ns > expected.most_ns ? seen.least_ns - expected.most_ns : 0;
        watch->pauses++;
        lead = seen;
        watch->checked_at_ns = 0;
        watch->assumed = NO_SETTING;
        watch->lost_at_ns = reading->after_ns;
    }
    if (seen.most_ns - lead.least_ns <= SHORTEST_PAUSE_NS) {
        watch->blind_spells += watch->checked_at_ns == 0 ||
                               reading->after_ns - watch->checked_at_ns > LONGEST_UNCHECKED_NS;
        watch->checked_at_ns = reading->after_ns;
    }
    watch->last = *reading;
    watch->least_ns = lead.least_ns;
    watch->most_ns = lead.most_ns;
}

/* The next raw time at which the RTC's second would turn, if it had that lead. A reading then shows
 * whether the lead is as long as that. */
static int64_t next_turn_ns(int64_t lead_ns, int64_t raw_ns)
{
    return raw_ns + NS_PER_S - (int64_t)((uint64_t)(raw_ns + lead_ns) % NS_PER_S);
}

int64_t pause_watch_due_ns(const struct pause_watch *watch, int64_t raw_ns)
{
    const struct lead lead = lead_at(watch, raw_ns);
    /* Only a lead beyond this one cannot be the kernel's setting. */
    const int64_t beyond_setting_ns = watch->last.realtime_lead_ns + 4 * SET_AHEAD_NS;

    if (width_ns(lead) > FOUND_WITHIN_NS)
        return next_turn_ns(lead.most_ns - SEARCH_STEP_NS, raw_ns);

    int64_t due_ns = earlier_of(next_turn_ns(lead.most_ns + MARGIN_NS, raw_ns),
                                next_turn_ns(lead.least_ns - MARGIN_NS, raw_ns));
    if (width_ns(lead) > SHARP_WITHIN_NS)
        due_ns = earlier_of(due_ns, next_turn_ns(lead.least_ns + width_ns(lead) / 2, raw_ns));
    if (watch->last.follows_realtime && beyond_setting_ns > lead.most_ns + MARGIN_NS)
        due_ns = earlier_of(due_ns, next_turn_ns(beyond_setting_ns, raw_ns));
    return due_ns;
}

/* A check of the last daemon's counts only if no reading has been missed since. */
bool pause_watch_is_current(const struct pause_watch *watch, int64_t started_at_ns, int64_t raw_ns)
{
    return watch->checked_at_ns != 0 && raw_ns - watch->checked_at_ns < CURRENT_FOR_NS &&
           watch->checked_at_ns > started_at_ns - NS_PER_S;
}

bool pause_watch_is_starting(const struct pause_watch *watch, int64_t started_at_ns, int64_t raw_ns)
{
    const int64_t began_ns =
        later_of(started_at_ns, later_of(watch->lost_at_ns, watch->checked_at_ns));

    return watch->last.after_ns != 0 && raw_ns - began_ns < STARTING_FOR_NS + CURRENT_FOR_NS;
}
