#include "turn.h"

static bool take_orders(struct agenda *agenda, struct crew *crew)
{
    if (!FASTCLOCK_LOAD(crew->has_orders))
        return false;
    agenda_take_orders(agenda, &crew->orders);
    FASTCLOCK_STORE(crew->is_ticking, crew->orders.tick_ns != 0);
    FASTCLOCK_STORE(crew->is_settled, false);
    FASTCLOCK_STORE(crew->has_orders, false);
    return true;
}

/* Returns whether the steward has anything to act on. */
static bool tell_crew(const struct agenda *agenda, struct crew *crew, const struct waking *waking,
                      int64_t due_ns)
{
    const bool has_settled = !crew->is_settled && agenda_is_settled(agenda);
    const bool has_jumped = agenda->jumps != crew->jumps;

    FASTCLOCK_STORE(crew->due_ns, due_ns);
    FASTCLOCK_STORE(crew->last_ran_on, waking->cpu);
    FASTCLOCK_STORE(crew->jumps, agenda->jumps);
    if (has_settled)
        FASTCLOCK_STORE(crew->is_settled, true);
    if (waking->reload_asked)
        FASTCLOCK_STORE(crew->reload_asked, true);
    return has_settled || has_jumped || waking->reload_asked;
}

static void report_on_self(struct fastclock_report *report, const struct waking *waking)
{
    FASTCLOCK_STORE(report->cpu, waking->cpu);
    FASTCLOCK_STORE(report->uses_io_uring, waking->uses_io_uring);
    FASTCLOCK_STORE(report->dropped_log_lines, waking->dropped_log_lines);
}

struct turn take_turn(struct agenda *agenda, struct crew *crew, const struct waking *waking)
{
    struct turn turn = {.has_news_for_steward = take_orders(agenda, crew)};

    turn.due_ns = agenda_work(agenda, waking->stepped, &turn.events);
    turn.has_news_for_steward |= tell_crew(agenda, crew, waking, turn.due_ns);
    if (agenda->orders.segment)
        report_on_self(&agenda->orders.segment->report, waking);
    return turn;
}
