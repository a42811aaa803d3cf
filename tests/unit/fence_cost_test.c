/* run --report finds what a fence costs in a program whose every delay we know. */
#include <math.h>

#include "client/preload/fence_trial.h"
#include "ctl/run.h"
#include "random.h"
#include "testing.h"

static uint64_t seed = 1;

/* How long the program works before its call of that number. */
typedef int64_t work_function(int call);

static bool measure(work_function *work_ns, int64_t fence_ns, int calls, double *found_ns)
{
    uint64_t histogram[FENCE_BINS] = {0};
    struct fence_trial trial = {0};
    int64_t now_ns = NS_PER_S;

    for (int call = 0; call < calls; call++) {
        now_ns += work_ns(call) + (trial.is_ordered ? fence_ns : 0);
        const int bin = --trial.calls_left <= 0 ? fence_trial_turn(&trial, now_ns) : -1;
        if (bin >= 0)
            histogram[bin]++;
    }
    return fence_cost_in_program(histogram, found_ns);
}

static void assert_finds(work_function *work_ns, int64_t fence_ns, double within_ns)
{
    double found_ns;

    assert_true(measure(work_ns, fence_ns, 1000000, &found_ns));
    assert_true(fabs(found_ns - (double)fence_ns) <= within_ns);
}

static int64_t steady(int call)
{
    return 50 + call % 2 * 200;
}

TEST(the_cost_is_exact_in_a_steady_program)
{
    for (int64_t fence_ns = -5; fence_ns <= 60; fence_ns += 5)
        assert_finds(steady, fence_ns, 0.01);
}

/* It sleeps after each batch of requests. */
static int64_t server(int call)
{
    return random_between(&seed, 300, 500) +
           (call % 67 == 0 ? random_between(&seed, 0, NS_PER_MS) : 0);
}

TEST(sleeps_and_jitter_do_not_move_it)
{
    assert_finds(server, 0, 1);
    assert_finds(server, 8, 1);
}

/* Every other stretch is the slower, which a fixed order of the two would take for the fence. */
static int64_t in_step_with_the_trial(int call)
{
    return random_between(&seed, 100, 140) + (call - 1) / STRETCH_CALLS % 2 * INT64_C(3);
}

TEST(nor_does_a_rhythm_of_the_programs_own)
{
    assert_finds(in_step_with_the_trial, 8, 0.5);
}

static int64_t uneven(int call)
{
    (void)call;
    return random_between(&seed, 0, 400);
}

static int64_t mostly_asleep(int call)
{
    (void)call;
    return random_between(&seed, 0, NS_PER_MS);
}

TEST(nothing_is_claimed_from_too_little)
{
    double found_ns;

    assert_false(measure(steady, 8, 0, &found_ns));
    assert_false(measure(steady, 8, 1000, &found_ns));
    assert_false(measure(uneven, 8, 5000, &found_ns));
    assert_false(measure(mostly_asleep, 8, 1000000, &found_ns));
    assert_false(measure(steady, 100, 1000000, &found_ns)); /* beyond the last bin */
}
