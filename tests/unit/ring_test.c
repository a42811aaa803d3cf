/* The inline read: its arithmetic against exact results, and the slots that it must refuse. */
#include <pthread.h>

#include "common/segment_check.h"
#include "ring.h"
#include "testing.h"

#define CYCLES (UINT64_C(1) << 25)
#define START (1000 * CYCLES)

static struct fastclock_slot ring[FASTCLOCK_RING_SLOTS];

static struct fastclock_slot *put(uint64_t cycle_last, uint64_t cycles, uint64_t mult,
                                  int64_t base_ns)
{
    struct fastclock_slot *slot = &ring[cycle_last / cycles % FASTCLOCK_RING_SLOTS];

    FASTCLOCK_STORE(slot->sequence, 0);
    FASTCLOCK_STORE(slot->cycle_last, cycle_last);
    FASTCLOCK_STORE(slot->mult, mult);
    for (int clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        FASTCLOCK_STORE(slot->base_ns[clock], base_ns + clock * NS_PER_S);
    FASTCLOCK_STORE(slot->sequence, cycle_last + cycles);
    return slot;
}

static bool reads(uint64_t counter)
{
    int64_t ns;

    return ring_read(ring, CYCLES, counter, FASTCLOCK_MONOTONIC, &ns, NULL);
}

#ifdef __SIZEOF_INT128__
TEST(a_read_equals_the_exact_128_bit_result)
{
    uint64_t random = 1;

    for (int trial = 0; trial < 200000; trial++) {
        /* 1 MHz to 8 GHz, in the longest epochs that the daemon makes, at half again its rate. */
        const uint64_t hz =
            (uint64_t)random_between(&random, 1000, 8000) * (trial % 2 ? 1000 : 1000000);
        const uint64_t mult = ((uint64_t)NS_PER_S << FASTCLOCK_SHIFT) / hz * 3 / 2;
        const uint64_t cycles = UINT64_C(1) << (63 - __builtin_clzll(hz / 10));
        const uint64_t cycle_last = random_next(&random) / 4 * 3 & ~(cycles - 1);
        const uint64_t elapsed = trial % 3 ? random_next(&random) % cycles : cycles - 1;
        const int64_t base_ns = random_between(&random, 0, INT64_MAX / 2);
        const enum fastclock_clock clock = (enum fastclock_clock)(trial % FASTCLOCK_CLOCKS);
        const uint64_t counter = cycle_last + elapsed;
        int64_t ns = 0, monotonic_ns = 0;

        put(cycle_last, cycles, mult, base_ns);
        assert_true(ring_read(ring, cycles, counter, clock, &ns, &monotonic_ns));
        const __int128 exact_ns = base_ns + ((__int128)elapsed * mult >> FASTCLOCK_SHIFT);
        assert_true(monotonic_ns == exact_ns);
        assert_true(ns == exact_ns + (__int128)clock * NS_PER_S);
    }
}
#endif

TEST(a_slot_covers_its_epoch_and_not_one_cycle_more)
{
    memset(ring, 0, sizeof ring);
    put(START, CYCLES, 1u << 31, 5);
    assert_false(reads(START - 1));
    assert_true(reads(START));
    assert_true(reads(START + CYCLES - 1));
    assert_false(reads(START + CYCLES));
}

TEST(absent_slots_are_refused)
{
    memset(ring, 0, sizeof ring);
    assert_false(reads(0));
    assert_false(reads(START));
    assert_false(reads(UINT64_MAX));
}

TEST(slots_from_another_lap_are_refused)
{
    put(START, CYCLES, 1u << 31, 5);
    put(START + CYCLES, CYCLES, 1u << 31, 5);
    assert_false(reads(START + 2 * CYCLES));
    assert_false(reads(START - 2 * CYCLES));
    assert_false(reads(START + (UINT64_C(1) << 32))); /* the same low half */
}

TEST(a_slot_in_the_writing_is_refused)
{
    put(START, CYCLES, 1u << 31, 5)->sequence = 0;
    assert_false(reads(START + 1));
}

static uint64_t written_lap;
static bool stop_writing;

static void *write_laps(void *unused)
{
    for (uint64_t lap = 1; !FASTCLOCK_LOAD(stop_writing); lap++) {
        put(2 * lap * CYCLES, CYCLES, lap << FASTCLOCK_SHIFT, (int64_t)lap);
        FASTCLOCK_STORE(written_lap, lap);
    }
    return unused;
}

TEST(a_racing_writer_never_gives_a_torn_read)
{
    pthread_t writer;
    long whole = 0, torn = 0;

    memset(ring, 0, sizeof ring);
    assert_int_equal(pthread_create(&writer, NULL, write_laps, NULL), 0);
    for (long attempt = 0; attempt < 3000000 || whole == 0; attempt++) {
        const uint64_t lap = FASTCLOCK_LOAD(written_lap) + (uint64_t)attempt % 2;
        const uint64_t counter = 2 * lap * CYCLES + 1;
        int64_t ns;
        if (ring_read(ring, CYCLES, counter, FASTCLOCK_MONOTONIC, &ns, NULL))
            *(ns == (int64_t)(2 * lap) ? &whole : &torn) += 1;
    }
    FASTCLOCK_STORE(stop_writing, true);
    pthread_join(writer, NULL);
    assert_int_equal(torn, 0);
}

TEST(a_segment_is_named_for_what_is_wrong_with_it)
{
    struct fastclock_segment segment = {.magic = FASTCLOCK_MAGIC, .major = 1, .minor = 7};
    const size_t size = segment_bytes(8);

    segment.timeline.history_capacity = 8;
    assert_int_equal(segment_check(&segment, size), FASTCLOCK_REASON_FAST);
    assert_int_equal(segment_check(&segment, 2 * size), FASTCLOCK_REASON_FAST);
    assert_int_equal(segment_check(&segment, size - 1), FASTCLOCK_REASON_SEGMENT_SHORT);
    segment.timeline.history_capacity = 6;
    assert_int_equal(segment_check(&segment, size), FASTCLOCK_REASON_SEGMENT_FOREIGN);
    segment.major = 2;
    assert_int_equal(segment_check(&segment, 64), FASTCLOCK_REASON_SEGMENT_NEWER);
    segment.magic++;
    assert_int_equal(segment_check(&segment, size), FASTCLOCK_REASON_SEGMENT_FOREIGN);
}
