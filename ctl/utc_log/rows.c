#include "rows.h"

/* A row ends early, at a change, only this often on average; and so many can in a burst. Beyond
 * that the state is flapping, and a row keeps the worst. This is what holds a day under 1 MB. */
#define EARLY_END_COST_S 300
#define MOST_SAVED_S (INT64_C(40) * EARLY_END_COST_S)

void view_ring(const struct fastclock_error_ring *ring, struct ring_view *view)
{
    const uint64_t end = ring->sequence / 2;
    /* An odd sequence means that the oldest entry and the place may be half written. */
    const size_t most = ring->sequence % 2              ? 0
                        : end < FASTCLOCK_ERROR_ENTRIES ? (size_t)end
                                                        : FASTCLOCK_ERROR_ENTRIES;
    int64_t place_s = ring->next_second;

    for (view->count = 0; view->count < most && place_s >= 0 && place_s < LATEST_SECOND;) {
        const struct error_entry entry =
            unpack_entry(ring->entries[(end - view->count - 1) % FASTCLOCK_ERROR_ENTRIES]);
        if (entry.kind == ENTRY_OF_BREAK || place_s < entry_advance_s(&entry))
            break;
        place_s -= entry_advance_s(&entry);
        view->count++;
    }
    view->first_position = end - view->count;
    view->places_s[0] = place_s;
    for (size_t i = 0; i < view->count; i++) {
        view->entries[i] =
            unpack_entry(ring->entries[(view->first_position + i) % FASTCLOCK_ERROR_ENTRIES]);
        view->places_s[i + 1] = view->places_s[i] + entry_advance_s(&view->entries[i]);
    }
}

bool end_row(struct row_gatherer *gatherer, row_sink *sink, void *context)
{
    struct log_row *row = &gatherer->row;

    if (row->seconds == 0)
        return true;
    if (!sink(context, row))
        return false;
    if (row->worst.state != FASTCLOCK_SYNC_UNKNOWN)
        gatherer->known_until_s = later_of(gatherer->known_until_s, row->start_s + row->seconds);
    row->seconds = 0;
    return true;
}

static bool may_end_early(struct row_gatherer *gatherer)
{
    if (gatherer->saved_s < EARLY_END_COST_S)
        return false;
    gatherer->saved_s -= EARLY_END_COST_S;
    return true;
}

static bool is_alike(const struct error_entry *a, const struct error_entry *b)
{
    return a->state == b->state && a->source == b->source && a->doubt == b->doubt &&
           a->reference_number == b->reference_number;
}

/* A step of under a second makes the same second come twice, which needs no new row. */
static bool take_second(struct row_gatherer *gatherer, const struct error_entry *entry,
                        int64_t second, row_sink *sink, void *context)
{
    struct log_row *row = &gatherer->row;
    const bool fits = second >= row->start_s && second <= row->start_s + row->seconds &&
                      second < row->start_s + LONGEST_ROW_S &&
                      second / DAY_S == row->start_s / DAY_S;

    if (row->seconds != 0 &&
        (!fits || (!is_alike(&row->worst, entry) && may_end_early(gatherer))) &&
        !end_row(gatherer, sink, context))
        return false;
    if (row->seconds == 0)
        *row = (struct log_row){.start_s = second, .worst = *entry};
    row->seconds = later_of(row->seconds, second + 1 - row->start_s);
    row->position = gatherer->position + 1;
    merge_entry(&row->worst, entry);
    gatherer->saved_s = earlier_of(gatherer->saved_s + 1, MOST_SAVED_S);
    return true;
}

/* It is given at once, since a crash must not lose it. But it needs no row of its own if all that
 * it covers is unknown anyway. */
static bool take_withdrawal(struct row_gatherer *gatherer, int64_t start_s, int64_t end_s,
                            uint32_t doubt, row_sink *sink, void *context)
{
    struct log_row *row = &gatherer->row;
    const struct log_row withdrawal = {
        start_s, end_s - start_s, true, {.doubt = doubt}, gatherer->position};

    if (row->seconds != 0 && start_s < row->start_s + row->seconds && end_s > row->start_s) {
        if (start_s <= row->start_s || !may_end_early(gatherer))
            merge_entry(&row->worst, &withdrawal.worst);
        else if (!end_row(gatherer, sink, context))
            return false;
    }
    if (start_s >= gatherer->known_until_s || start_s < 0 || end_s <= start_s)
        return true;
    if (!sink(context, &withdrawal))
        return false;
    if (end_s >= gatherer->known_until_s)
        gatherer->known_until_s = start_s;
    return true;
}

bool gather_rows(struct row_gatherer *gatherer, const struct fastclock_error_ring *ring,
                 row_sink *sink, void *context)
{
    struct ring_view view;

    if (ring->sequence % 2)
        return true;
    view_ring(ring, &view);
    if (!gatherer->has_started) {
        gatherer->has_started = true;
        gatherer->saved_s = MOST_SAVED_S;
        /* An earlier recorder may have given a row for any of these. */
        for (size_t i = 0; i <= view.count; i++)
            gatherer->known_until_s = later_of(gatherer->known_until_s, view.places_s[i]);
    }
    /* Entries have been missed, or this is another ring. */
    if (gatherer->position - view.first_position > view.count) {
        if (!take_withdrawal(gatherer, ring->withdrawn_second,
                             ns_plus(ring->withdrawn_second,
                                     earlier_of(ring->withdrawn_seconds, LONGEST_WITHDRAWAL_S)),
                             ring->withdrawn_doubt, sink, context))
            return false;
        gatherer->position = view.first_position;
    }
    for (size_t i = (size_t)(gatherer->position - view.first_position); i < view.count; i++) {
        const struct error_entry *entry = &view.entries[i];
        const int64_t place_s = view.places_s[i];

        if (entry->kind == ENTRY_OF_SECOND && !take_second(gatherer, entry, place_s, sink, context))
            return false;
        if (entry->kind == ENTRY_OF_WITHDRAWAL &&
            !take_withdrawal(gatherer, place_s - entry->seconds, place_s, entry->doubt, sink,
                             context))
            return false;
        gatherer->position++;
    }
    return gatherer->row.seconds < LONGEST_ROW_S || end_row(gatherer, sink, context);
}
