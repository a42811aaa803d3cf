/* The vector unit gives what the scalar code does, to the nanosecond. */
#include "client/convert/vector.h"
#include "random.h"
#include "testing.h"

#define MOST_VALUES 40

static uint64_t seed = 1;

static uint64_t up_to(uint64_t most)
{
    return (uint64_t)random_between(&seed, 0, (int64_t)most);
}

/* Covers fast and slow counters, whole epochs and parts of one, and products that wrap round as
 * those of a damaged record do. */
static struct fastclock_stretch any_stretch(void)
{
    const uint64_t cycles = UINT64_C(1) << up_to(31), cycle_last = up_to(1000) * cycles;
    const uint64_t skipped = up_to(3) ? 0 : up_to(cycles - 1);

    return (struct fastclock_stretch){
        cycle_last + skipped, up_to(3) ? cycles - skipped : 1 + up_to(cycles - skipped - 1),
        cycle_last, up_to(UINT64_C(1) << (28 + up_to(33))), (int64_t)up_to(UINT64_C(1) << 61) - 5};
}

TEST(the_vector_path_stops_at_the_first_value_outside_its_stretch_and_agrees_until_then)
{
    for (int trial = 0; trial < 30000; trial++) {
        const struct fastclock_stretch line = any_stretch();
        const uint64_t strangers[] = {line.first - 1, line.first + line.cycles,
                                      line.first + (UINT64_C(1) << 32),
                                      line.first ^ UINT64_C(1) << 63};
        const size_t count = (size_t)up_to(MOST_VALUES), stranger = (size_t)up_to(MOST_VALUES);
        const size_t done = stranger < count ? stranger : count;
        uint64_t counters[MOST_VALUES + 1], in_place[MOST_VALUES + 1];
        int64_t expected[MOST_VALUES + 1], ns[MOST_VALUES + 1] = {0};

        for (size_t i = 0; i <= MOST_VALUES; i++) {
            counters[i] = line.first + (up_to(5) ? up_to(line.cycles - 1) : line.cycles - 1);
            expected[i] = fastclock_stretch_ns(&line, counters[i]);
        }
        counters[stranger] = strangers[up_to(3)];
        for (int is_best = 0; is_best <= 1; is_best++) {
            vector_function *vector =
                is_best ? fastclock_vector_function() : fastclock_convert_scalar;
            assert_int_equal(vector(&line, counters, ns, count), done);
            assert_memory_equal(ns, expected, done * sizeof *ns);
            assert_int_equal(ns[count], 0);

            memcpy(in_place, counters, sizeof counters);
            assert_int_equal(vector(&line, in_place, (int64_t *)in_place, count), done);
            assert_memory_equal(in_place, expected, done * sizeof *ns);
            assert_memory_equal(in_place + done, counters + done,
                                sizeof counters - done * sizeof *ns);
        }
    }
}
