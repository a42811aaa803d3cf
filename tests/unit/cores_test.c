/* The comparison of cores, with real threads and a counter that one core has wrong. */
#include <sched.h>
#include <unistd.h>

#include "daemon.h"
#include "host/affinity.h"
#include "host/host.h"
#include "testing.h"

static int home_cpu;
static int64_t skew_cycles;

uint64_t host_counter(void)
{
    return (uint64_t)(kernel_ns(CLOCK_MONOTONIC) + (sched_getcpu() == home_cpu ? 0 : skew_cycles));
}

int64_t host_clock_ns(clockid_t clock_id)
{
    return kernel_ns(clock_id);
}

static struct core_comparison compare_with_skew(int64_t cycles)
{
    struct core_comparison comparison;

    if (sysconf(_SC_NPROCESSORS_ONLN) < 2) {
        say_why_skipped("needs two CPUs");
        skip();
    }
    home_cpu = sched_getcpu();
    const struct cpus home = only_cpu(home_cpu);
    assert_int_equal(confine_thread(pthread_self(), &home), 0);
    skew_cycles = cycles;
    do
        host_compare_cores(&comparison);
    while (comparison.compared == 0 && comparison.unanswered > 0);
    if (comparison.compared == 0 && comparison.forbidden > 0) {
        say_why_skipped("needs a cpuset of two CPUs");
        skip();
    }
    assert_true(comparison.compared > 0);
    return comparison;
}

TEST(cores_that_agree_pass)
{
    assert_int_equal(compare_with_skew(0).skewed_cpu, -1);
}

TEST(a_core_that_is_ahead_or_behind_is_named)
{
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        const struct core_comparison comparison = compare_with_skew(sign * 1600 * NS_PER_MS);
        assert_true(comparison.skewed_cpu >= 0 && comparison.skewed_cpu != home_cpu);
        assert_between(sign * comparison.skew_cycles, NS_PER_S, 1600 * NS_PER_MS);
    }
}
