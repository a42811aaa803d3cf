#include "agenda.h"

#include "history.h"
#include "ticker.h"

/* The slots stay: they are good until they end, and a successor continues from them. */
static void leave_segment(struct fastclock_segment *segment)
{
    ticker_stop(segment);
    bound_withdraw(segment, FASTCLOCK_DOUBT_NONE);
    FASTCLOCK_STORE(segment->report.pid, 0);
}

static void enter_segment(struct agenda *agenda, const struct orders *orders)
{
    struct fastclock_segment *segment = orders->segment;

    ticker_stop(segment);
    keeper_start(&agenda->keeper, segment);
    FASTCLOCK_STORE(segment->minor, FASTCLOCK_LAYOUT_MINOR);
    FASTCLOCK_STORE(segment->report.pid, orders->pid);
}

static bool may_tick(const struct orders *orders)
{
    return orders->tick_ns != 0 && orders->can_tick && orders->tick_owner != 0;
}

void agenda_take_orders(struct agenda *agenda, const struct orders *orders)
{
    struct fastclock_segment *segment = orders->segment, *old = agenda->orders.segment;

    /* The present anchor may rest on the old figure. Starting afresh takes the kernel's bound
     * again. */
    if (orders->truth.source_error_ns != agenda->orders.truth.source_error_ns &&
        (agenda->truth.doubt == FASTCLOCK_DOUBT_NONE ||
         agenda->truth.doubt == FASTCLOCK_DOUBT_NO_BOUND))
        agenda->truth = (struct truth){0};
    agenda->orders = *orders;
    agenda->keeper_due_ns = agenda->tick_due_ns = 0;
    if (old && old != segment)
        leave_segment(old);
    if (!segment)
        return;
    if (old != segment)
        enter_segment(agenda, orders);
    if (orders->history_capacity > segment->timeline.history_capacity)
        history_grow(segment, orders->history_capacity);
    if (!may_tick(orders))
        ticker_stop(segment);
    keeper_configure(&agenda->keeper, &orders->fitness, orders->longest_epoch_ns);
    agenda->keeper.awaits_verdict = orders->jumps_judged != agenda->jumps;
}

static int64_t tick(struct agenda *agenda, int64_t now_ns)
{
    const struct orders *orders = &agenda->orders;

    if (!may_tick(orders))
        return INT64_MAX;
    if (agenda->keeper.has_offsets)
        ticker_tick(orders->segment, orders->tick_ns, orders->tick_owner);
    return now_ns - now_ns % orders->tick_ns + orders->tick_ns;
}

int64_t agenda_work(struct agenda *agenda, bool stepped, struct keeper_events *events)
{
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

    *events = (struct keeper_events){0};
    if (!agenda->orders.segment)
        return now_ns + LONGEST_SLEEP_NS;
    if (stepped || now_ns >= agenda->keeper_due_ns) {
        agenda->keeper_due_ns = keeper_wake(&agenda->keeper, events);
        bound_refresh(&agenda->truth, &agenda->orders.truth, &agenda->keeper, events);
    }
    if (stepped || now_ns >= agenda->tick_due_ns)
        agenda->tick_due_ns = tick(agenda, now_ns);
    agenda->jumps += events->counter_jumped;
    return earlier_of(agenda->keeper_due_ns, agenda->tick_due_ns);
}

bool agenda_is_settled(const struct agenda *agenda)
{
    const struct orders *orders = &agenda->orders;

    return orders->segment && orders->fitness.verdict != FASTCLOCK_VERDICT_PENDING &&
           (!orders->fitness.usable || keeper_clients_are_fast(&agenda->keeper));
}
