#include "error_log.h"

#include "common/slot.h"

#define CLOCK_TRIES 3
/* A reading that is blurred by more was interrupted. */
#define SHARP_NS 400
/* A caller takes a moment to read realtime beside true time. */
#define READ_MARGIN_NS 100
/* The inline read's interval is wider than the raw one by the error of a sample, which a slot's
 * error includes. What that has beyond this comes from a change of rate, and is measured here. */
#define WIDEST_SAMPLE_NS 2000

static void append(struct fastclock_error_ring *ring, const struct error_entry *entry)
{
    const uint64_t sequence = ring->sequence & ~UINT64_C(1);

    FASTCLOCK_STORE(ring->sequence, sequence + 1);
    FASTCLOCK_STORE(ring->entries[sequence / 2 % FASTCLOCK_ERROR_ENTRIES], pack_entry(entry));
    FASTCLOCK_STORE(ring->next_second, ns_plus(ring->next_second, entry_advance_s(entry)));
    FASTCLOCK_STORE(ring->sequence, sequence + 2);
}

static void jump_to(struct fastclock_error_ring *ring, int64_t second)
{
    const int64_t jump_s = ns_minus(second, ring->next_second);

    /* A daemon was killed in the middle of an entry; or no step is so long, and this is damage. */
    if (ring->sequence % 2 || ring->sequence == 0 || jump_s > 8 * (int64_t)LONGEST_JUMP_S ||
        jump_s < -8 * (int64_t)LONGEST_JUMP_S) {
        append(ring, &(struct error_entry){ENTRY_OF_BREAK});
        FASTCLOCK_STORE(ring->next_second, second);
        return;
    }
    for (int64_t left_s = jump_s, part_s; left_s != 0; left_s -= part_s) {
        part_s = earlier_of(later_of(left_s, -LONGEST_JUMP_S), LONGEST_JUMP_S);
        append(ring, &(struct error_entry){ENTRY_OF_JUMP, part_s});
    }
}

/* Adds `entry` to each second from the one at `from_ns` to the one at `to_ns`, of realtime. */
static void cover(struct error_log *log, struct fastclock_error_ring *ring, int64_t from_ns,
                  int64_t to_ns, const struct error_entry *entry)
{
    for (int64_t second = from_ns / NS_PER_S; second <= to_ns / NS_PER_S; second++) {
        if (second != log->second && log->last.raw_ns != 0) {
            jump_to(ring, log->second);
            append(ring, &log->entry);
        }
        if (second != log->second)
            log->entry = *entry;
        log->second = second;
        merge_entry(&log->entry, entry);
    }
}

/* The blur also covers how far the time that clients read is from the kernel's. */
static struct clock_reading read_as_clients_do(const struct fastclock_segment *segment)
{
    struct clock_reading now = read_clocks();
    struct fastclock_slot slot;

    for (int attempt = 1; attempt < CLOCK_TRIES && now.blur_ns > SHARP_NS; attempt++)
        now = read_clocks();
    now.blur_ns = now.blur_ns / 2 + READ_MARGIN_NS;

    const int64_t before_ns = host_clock_ns(CLOCK_MONOTONIC);
    const uint64_t counter = host_counter();
    const int64_t after_ns = host_clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++) {
        if (!slot_copy(&segment->ring[i], &slot) || counter < slot_begin(&slot) ||
            counter >= slot_end(&slot))
            continue;

        const int64_t ns = slot_monotonic_ns(&slot, counter);
        now.blur_ns += 2 * earlier_of(slot.error_ns, WIDEST_SAMPLE_NS) +
                       later_of(later_of(ns - after_ns, before_ns - ns), 0);
    }
    return now;
}

/* What a bound says of realtime, at a moment within its life. */
static struct error_entry judge_bound(const struct error_log *log,
                                      const struct fastclock_segment *segment,
                                      const struct clock_reading *now)
{
    const struct fastclock_bound *bound = &log->bound;
    const uint64_t elapsed_ns = (uint64_t)ns_minus(now->raw_ns, bound->raw_ns);
    struct error_entry entry = {
        .state = (enum fastclock_sync)bound->state,
        .source = (uint32_t)segment->truth.source,
        .doubt = bound->doubt,
        .reference_number = log->reference_number,
    };

    if (entry.state == FASTCLOCK_SYNC_UNKNOWN)
        return entry;
    if (elapsed_ns >= bound->life_ns)
        return (struct error_entry){0};

    const int64_t earliest_ns =
        fastclock_add(bound->earliest_ns, fastclock_scale(elapsed_ns, bound->earliest_rate));
    const int64_t latest_ns =
        fastclock_add(bound->latest_ns, fastclock_scale(elapsed_ns, bound->latest_rate));
    entry.error_ns = ns_plus(
        later_of(ns_minus(latest_ns, now->realtime_ns), ns_minus(now->realtime_ns, earliest_ns)),
        now->blur_ns);
    return entry;
}

static void note_step(struct step_history *history, struct past_step step)
{
    memmove(history->steps + 1, history->steps, sizeof history->steps - sizeof step);
    history->steps[0] = step;
}

static void note_reference(struct error_log *log, struct fastclock_segment *segment)
{
    const char *name = segment->truth.reference.name;

    if (log->last.raw_ns == 0)
        log->reference_number = (uint32_t)segment->errors.reference_number + 1;
    else if (memcmp(log->reference, name, sizeof log->reference) != 0)
        log->reference_number++;
    memcpy(log->reference, name, sizeof log->reference);
    FASTCLOCK_STORE(segment->errors.reference_number, log->reference_number);
}

/* Each end of the interval moves in a straight line between two wake-ups, and so does realtime. So
 * the error is at its worst at one of those. */
void error_log_note(struct error_log *log, struct fastclock_segment *segment,
                    struct step_history *history, bool was_stepped)
{
    struct fastclock_error_ring *ring = &segment->errors;
    const struct clock_reading now = read_as_clients_do(segment), last = log->last;
    const int64_t elapsed_ns = now.raw_ns - last.raw_ns;
    const bool has_jumped = now.realtime_offset_ns != last.realtime_offset_ns;
    struct error_entry unseen = {.source = (uint32_t)segment->truth.source,
                                 .reference_number = log->reference_number};

    if (last.raw_ns == 0 || elapsed_ns < 0 || elapsed_ns >= NS_PER_S) {
        /* The seconds in between are left out, and those at either end were not seen whole. */
        merge_entry(&log->entry, &unseen);
        cover(log, ring, now.realtime_ns, now.realtime_ns, &unseen);
    } else if (was_stepped || has_jumped) {
        /* Nothing says when the step came, or whether there was another and back. */
        unseen.doubt = FASTCLOCK_DOUBT_STEP;
        cover(log, ring, last.realtime_ns, last.realtime_ns + elapsed_ns, &unseen);
        cover(log, ring, now.realtime_ns - elapsed_ns, now.realtime_ns, &unseen);
    } else {
        struct error_entry between = judge_bound(log, segment, &now);
        const struct error_entry at_start = judge_bound(log, segment, &last);
        merge_entry(&between, &at_start);
        cover(log, ring, last.realtime_ns, now.realtime_ns, &between);
    }
    if (last.raw_ns != 0 && has_jumped)
        note_step(history, (struct past_step){now.raw_ns, last.realtime_ns + elapsed_ns});
    else if (last.raw_ns == 0 && ring->sequence != 0)
        note_step(history, (struct past_step){history->last_raw_ns, history->last_realtime_ns});
    history->last_raw_ns = now.raw_ns;
    history->last_realtime_ns = now.realtime_ns;

    note_reference(log, segment);
    log->last = now;
    log->bound = segment->truth.bounds[segment->truth.sequence % 2];

    const struct error_entry fresh = judge_bound(log, segment, &now);
    cover(log, ring, now.realtime_ns, now.realtime_ns, &fresh);
}

static void withdraw_seconds(struct fastclock_error_ring *ring, int64_t start_s, int64_t end_s,
                             enum fastclock_doubt doubt)
{
    const int64_t seconds = earlier_of(end_s - start_s, LONGEST_WITHDRAWAL_S);

    if (seconds <= 0)
        return;
    jump_to(ring, end_s);
    append(ring, &(struct error_entry){ENTRY_OF_WITHDRAWAL, seconds, .doubt = doubt});

    /* One fault can bring several withdrawals, so the note of the last one grows while they touch.
     */
    const int64_t old_end_s = ns_plus(ring->withdrawn_second, ring->withdrawn_seconds);
    const bool touches = end_s - seconds <= old_end_s && old_end_s <= end_s &&
                         end_s - ring->withdrawn_second <= LONGEST_WITHDRAWAL_S;
    const int64_t begin_s =
        touches ? earlier_of(ring->withdrawn_second, end_s - seconds) : end_s - seconds;
    FASTCLOCK_STORE(ring->withdrawn_second, begin_s);
    FASTCLOCK_STORE(ring->withdrawn_seconds, (uint32_t)(end_s - begin_s));
    FASTCLOCK_STORE(ring->withdrawn_doubt, doubt);
}

/* Each stretch between two steps lies elsewhere on the wall clock. */
void error_log_withdraw(struct error_log *log, struct fastclock_segment *segment,
                        const struct step_history *history, int64_t since_ns,
                        enum fastclock_doubt doubt)
{
    struct past_step end = {log->last.raw_ns, log->last.realtime_ns};

    merge_entry(&log->entry, &(struct error_entry){.doubt = doubt});
    for (size_t i = 0; end.raw_ns > since_ns && end.raw_ns != 0; i++) {
        const struct past_step begin =
            i < REMEMBERED_STEPS ? history->steps[i] : (struct past_step){0};
        const int64_t length_ns = end.raw_ns - later_of(begin.raw_ns, since_ns);
        /* Realtime can have run a little faster than raw. */
        withdraw_seconds(&segment->errors,
                         (end.realtime_ns - length_ns - length_ns / 1000) / NS_PER_S,
                         i == 0 ? log->second : end.realtime_ns / NS_PER_S + 1, doubt);
        end = begin;
    }
}
