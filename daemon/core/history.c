#include "history.h"

#include "common/slot.h"

#include <math.h>

/* A gap is bridged only if its two ends lie this close to one straight line. */
#define BRIDGE_TOLERANCE_NS 1000.0

static struct fastclock_record *records(struct fastclock_segment *segment)
{
    return (struct fastclock_record *)(segment + 1);
}

static struct fastclock_record *place_of(struct fastclock_segment *segment, uint64_t sequence,
                                         uint64_t cycles, uint32_t capacity)
{
    return &records(segment)[(sequence / cycles - 1) & (capacity - 1)];
}

static struct fastclock_record *record_of(struct fastclock_segment *segment, uint32_t capacity,
                                          const struct fastclock_slot *slot)
{
    return place_of(segment, slot->sequence, slot_cycles(slot), capacity);
}

/* The same seqlock as a slot's. */
static void write_record(struct fastclock_record *shared, const struct fastclock_record *record)
{
    FASTCLOCK_STORE(shared->sequence, 0);
    FASTCLOCK_STORE(shared->mult, record->mult);
    FASTCLOCK_STORE(shared->realtime_ns, record->realtime_ns);
    FASTCLOCK_STORE(shared->stepped_realtime_ns, record->stepped_realtime_ns);
    FASTCLOCK_STORE(shared->cycles, record->cycles);
    FASTCLOCK_STORE(shared->step_from, record->step_from);
    FASTCLOCK_STORE(shared->step_to, record->step_to);
    FASTCLOCK_STORE(shared->monotonic_tag, record->monotonic_tag);
    FASTCLOCK_STORE(shared->sequence, record->sequence);
}

static uint32_t tag_for(struct fastclock_past_offsets *past, const struct fastclock_slot *slot)
{
    const int64_t offset_ns = slot_offset_ns(slot, FASTCLOCK_REALTIME);

    if (past->count == 0 ||
        past->offset_ns[(past->count - 1) % FASTCLOCK_PAST_OFFSETS] != offset_ns) {
        FASTCLOCK_STORE(past->offset_ns[past->count % FASTCLOCK_PAST_OFFSETS], offset_ns);
        FASTCLOCK_STORE(past->count, past->count + 1);
    }
    return monotonic_tag(slot->base_ns[FASTCLOCK_MONOTONIC],
                         (uint32_t)((past->count - 1) % FASTCLOCK_PAST_OFFSETS));
}

/* After a change of Epoch=, new records go to places that have nothing to do with the old ones'
 * age. So one that is in the way moves half the history on, if what lies there is older. */
static void make_way(struct fastclock_segment *segment, uint32_t capacity,
                     const struct fastclock_record *place, uint32_t cycles)
{
    struct fastclock_record *opposite =
        &records(segment)[(uint32_t)(place - records(segment)) ^ capacity / 2];

    if (place->cycles != cycles && place->sequence > opposite->sequence)
        write_record(opposite, place);
}

void history_record(struct fastclock_segment *segment, uint32_t capacity,
                    const struct fastclock_slot *slot)
{
    const uint32_t cycles = (uint32_t)slot_cycles(slot);
    const uint32_t epoch_shift = (uint32_t)__builtin_ctz(cycles);

    const struct fastclock_record record = {
        .sequence = slot->sequence,
        .mult = slot->mult,
        .realtime_ns = slot->base_ns[FASTCLOCK_REALTIME],
        .cycles = cycles,
        .step_from = cycles,
        .step_to = cycles,
        .monotonic_tag = tag_for(&segment->past_offsets, slot),
    };

    make_way(segment, capacity, record_of(segment, capacity, slot), cycles);
    write_record(record_of(segment, capacity, slot), &record);
    if (segment->timeline.history_epoch_shift != epoch_shift)
        FASTCLOCK_STORE(segment->timeline.history_epoch_shift, epoch_shift);
}

void history_record_if_missing(struct fastclock_segment *segment, uint32_t capacity,
                               const struct fastclock_slot *slot)
{
    const struct fastclock_record *record = record_of(segment, capacity, slot);

    if (record->sequence != slot->sequence || record->cycles != slot_cycles(slot))
        history_record(segment, capacity, slot);
    else if (slot_cycles(slot) >> (segment->timeline.history_epoch_shift & 63) != 1)
        FASTCLOCK_STORE(segment->timeline.history_epoch_shift,
                        (uint32_t)__builtin_ctzll(slot_cycles(slot)));
}

void history_bridge(struct fastclock_segment *segment, uint32_t capacity,
                    const struct fastclock_slot *before, const struct fastclock_slot *after)
{
    const uint64_t cycles = slot_cycles(after);
    const uint64_t gap_cycles = after->cycle_last - before->sequence;
    const double gap_ns = (double)(after->base_ns[FASTCLOCK_MONOTONIC] - slot_end_ns(before));
    const double expected_ns = (double)gap_cycles * (double)segment->report.steady_mult / MULT_ONE;

    if (gap_cycles == 0 || slot_cycles(before) != cycles || gap_cycles / cycles >= capacity ||
        slot_offset_ns(before, FASTCLOCK_REALTIME) != slot_offset_ns(after, FASTCLOCK_REALTIME) ||
        fabs(gap_ns - expected_ns) > BRIDGE_TOLERANCE_NS)
        return;

    const double ns_per_cycle = gap_ns / (double)gap_cycles;
    struct fastclock_slot missed = {.mult = (uint64_t)(ns_per_cycle * MULT_ONE)};
    for (uint64_t left = gap_cycles; left >= cycles; left -= cycles) {
        missed.cycle_last = after->cycle_last - left;
        missed.sequence = missed.cycle_last + cycles;
        for (int clock = FASTCLOCK_MONOTONIC; clock <= FASTCLOCK_REALTIME; clock++)
            missed.base_ns[clock] =
                ns_minus(after->base_ns[clock], llround((double)left * ns_per_cycle));
        /* An epoch in the gap may already have an exact record: its slot was published, and then
         * left the ring to make room for a commit that came too late. That record is kept. */
        history_record_if_missing(segment, capacity, &missed);
    }
}

static uint32_t cycles_into(const struct fastclock_slot *slot, uint64_t counter)
{
    if (counter < slot->cycle_last)
        return 0;
    return (uint32_t)((counter < slot->sequence ? counter : slot->sequence) - slot->cycle_last);
}

void history_begin_step(struct fastclock_segment *segment, uint32_t capacity,
                        const struct fastclock_slot *slot, uint64_t counter)
{
    struct fastclock_record *record = record_of(segment, capacity, slot);

    if (record->sequence != slot->sequence)
        return;
    FASTCLOCK_STORE(record->step_to, record->cycles);
    if (cycles_into(slot, counter) < record->step_from)
        FASTCLOCK_STORE(record->step_from, cycles_into(slot, counter));
}

void history_end_step(struct fastclock_segment *segment, uint32_t capacity,
                      const struct fastclock_slot *slot, uint64_t counter)
{
    struct fastclock_record *record = record_of(segment, capacity, slot);

    if (record->sequence != slot->sequence)
        return;
    FASTCLOCK_STORE(record->stepped_realtime_ns, slot->base_ns[FASTCLOCK_REALTIME]);
    FASTCLOCK_STORE(record->step_to, cycles_into(slot, counter));
}

void history_clear(struct fastclock_segment *segment, uint32_t capacity)
{
    for (uint32_t i = 0; i < capacity; i++)
        FASTCLOCK_STORE(records(segment)[i].sequence, 0);
}

/* The capacity grows by powers of two, so a record either stays where it is or is copied into the
 * new room, and readers lose nothing meanwhile. One that has made way may find a newer in its
 * place. */
void history_grow(struct fastclock_segment *segment, uint32_t capacity, uint32_t new_capacity)
{
    for (uint32_t i = 0; i < capacity; i++) {
        const struct fastclock_record record = records(segment)[i];
        if (record.sequence == 0 || record.cycles == 0)
            continue;
        struct fastclock_record *place =
            place_of(segment, record.sequence, record.cycles, new_capacity);
        if (place->sequence < record.sequence)
            write_record(place, &record);
    }
    FASTCLOCK_STORE(segment->timeline.history_capacity, new_capacity);
}
