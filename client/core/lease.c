#include "lease.h"

#include "common/offsets.h"
#include "common/slot.h"

/* The inline read checks the time at which its slot began, or that of the last tick. Either can be
 * 100 ms old, so a lease begins this long before its proof. */
#define BACKDATING_NS (200 * NS_PER_MS)
/* A slot that begins within the lease can give a time this much later. */
#define LONGEST_SLOT_NS (150 * NS_PER_MS)
/* A younger lease is not renewed, since the store would evict it from every thread's cache. */
#define LEAST_AGE_NS (100 * NS_PER_MS)
/* A running daemon wakes four times a second at the least. */
#define LONGEST_SILENCE_NS (300 * NS_PER_MS)

/* The kernel's coarse clocks. They are read before the proof, so that a process which is frozen and
 * restored in the middle of one gets a lease that has already run out. */
struct proof_time {
    int64_t monotonic_ns;
    int64_t realtime_ns;
};

static struct proof_time begin_proof(void)
{
    const int64_t monotonic_ns = system_clock_ns(CLOCK_MONOTONIC_COARSE);

    return (struct proof_time){monotonic_ns, system_clock_ns(CLOCK_REALTIME_COARSE)};
}

static void raise_end(struct reader *reader, int64_t end_ns)
{
    int64_t old_ns = FASTCLOCK_LOAD(reader->lease_end_ns);

    while (old_ns < end_ns && !REPLACE(reader->lease_end_ns, old_ns, end_ns))
        continue;
}

static void grant(struct reader *reader, struct proof_time proof)
{
    const int64_t begin_ns = ns_minus(proof.realtime_ns, BACKDATING_NS);

    if ((uint64_t)ns_minus(begin_ns, FASTCLOCK_LOAD(reader->window->lease_ns)) < LEAST_AGE_NS)
        return;
    /* The end first: a thread that leaves must find one that covers every time returned. */
    raise_end(reader,
              ns_plus(proof.monotonic_ns, FASTCLOCK_LEASE_NS - BACKDATING_NS + LONGEST_SLOT_NS));
    FASTCLOCK_STORE(reader->window->lease_ns, begin_ns);
}

static bool is_recent(int64_t heartbeat_ns, int64_t now_ns)
{
    return (uint64_t)ns_minus(now_ns, heartbeat_ns) <= LONGEST_SILENCE_NS;
}

/* Realtime's offset differs from the segment's. Either the clock has been stepped and the daemon
 * has yet to publish that, or this process's monotonic is no longer the host's. */
static bool may_be_unpublished_step(struct reader *reader, uint64_t gate, int64_t heartbeat_ns)
{
    const int64_t offset_ns =
        FASTCLOCK_LOAD(segment_of(reader)->timeline.offset_ns[FASTCLOCK_REALTIME]);
    const int64_t now_ns = system_clock_ns(CLOCK_MONOTONIC);

    /* This process's monotonic clock has been moved if it is before the heartbeat, or if the
     * heartbeat looks old by monotonic but fresh by realtime. */
    if (now_ns < heartbeat_ns ||
        (!is_recent(heartbeat_ns, now_ns) &&
         is_recent(heartbeat_ns, ns_minus(system_clock_ns(CLOCK_REALTIME), offset_ns))))
        return false;
    if (state_of(gate) == FOLLOWING || FASTCLOCK_LOAD(reader->verifying_offset_ns) != offset_ns) {
        FASTCLOCK_STORE(reader->verifying_heartbeat_ns, heartbeat_ns);
        FASTCLOCK_STORE(reader->verifying_offset_ns, offset_ns);
    }
    /* A daemon that has woken since then would have published a step before its heartbeat. */
    return heartbeat_ns == FASTCLOCK_LOAD(reader->verifying_heartbeat_ns);
}

static enum reader_state state_after_proof(struct reader *reader, uint64_t gate)
{
    const struct fastclock_segment *segment = segment_of(reader);
    const int64_t heartbeat_ns = FASTCLOCK_LOAD(segment->report.heartbeat_ns);
    enum fastclock_clock clock = fastclock_disagreeing_clock(segment);

    if (!shows_joined_boot(reader) || fastclock_clocks_are_faked())
        return LEAVING;
    /* Only a time namespace moves boottime alone. But a resume in the middle of the comparison
     * would look like that, so it is made again. */
    if (clock == FASTCLOCK_BOOTTIME)
        clock = fastclock_disagreeing_clock(segment);
    /* No namespace moves TAI, so a difference there is one that the daemon is about to publish. */
    if (clock == FASTCLOCK_CLOCKS || clock == FASTCLOCK_TAI)
        return FOLLOWING;
    return clock == FASTCLOCK_REALTIME && may_be_unpublished_step(reader, gate, heartbeat_ns)
               ? VERIFYING
               : LEAVING;
}

bool fastclock_renew_lease(struct reader *reader, uint64_t gate, int64_t taken_ns)
{
    if (follows_segment(gate)) {
        const struct proof_time proof = begin_proof();
        const enum reader_state state = state_after_proof(reader, gate);

        if (state != state_of(gate))
            fastclock_change_state(reader, gate, state);
        else if (state == FOLLOWING)
            grant(reader, proof);
        else
            raise_end(reader, taken_ns); /* with no proof, only this one read is covered */
    }
    return state_is_unchanged(reader, gate);
}

/* One read of the kernel's boottime checks that clock's offset, and the slot against the kernel.
 * A corrupt slot and a corrupt offset could hide each other, so the slot is also compared with the
 * coarse monotonic time. */
bool fastclock_renew_lease_quickly(struct reader *reader, enum fastclock_clock clock, int64_t *ns)
{
    const struct fastclock_segment *segment = segment_of(reader);
    const int64_t *offset_ns = segment->timeline.offset_ns;
    const uint64_t gate = load_gate(reader);
    int64_t monotonic_ns;

    if (!(gate & GATE_RING))
        return false;

    const struct proof_time proof = begin_proof();
    const int64_t kernel_ns =
        ns_minus(system_clock_ns(CLOCK_BOOTTIME), FASTCLOCK_LOAD(offset_ns[FASTCLOCK_BOOTTIME]));
    const uint64_t counter = fastclock_counter_ordered();
    if (ns_minus(proof.realtime_ns, proof.monotonic_ns) !=
            FASTCLOCK_LOAD(offset_ns[FASTCLOCK_REALTIME]) ||
        !fastclock_slot_read(fastclock_pick_slot(segment->ring, (uint32_t)gate, counter), counter,
                             NULL, clock, ns, &monotonic_ns) ||
        (uint64_t)ns_minus(monotonic_ns, kernel_ns) + OFFSET_SLACK_NS > 2 * OFFSET_SLACK_NS ||
        (uint64_t)ns_minus(monotonic_ns, proof.monotonic_ns) > FURTHEST_AHEAD_NS ||
        !shows_joined_boot(reader))
        return false;
    grant(reader, proof);
    return load_gate(reader) == gate;
}

/* This must read no clock, since the process may have forbidden itself the counter. */
void fastclock_end_lease_after_fork(struct reader *reader)
{
    const uint64_t gate = load_gate(reader);

    /* No other thread exists in the child: neither one that held the mapping lock, nor the embedded
     * clock's. */
    reader->is_mapping = false;
    reader->end_embedded = NULL;
    /* This closes the gate, and outdates the cached keys. */
    fastclock_change_state(reader, gate, state_of(gate));
}
