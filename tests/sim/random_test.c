/* Seeded mixtures of everything. FASTCLOCK_SIM_SEEDS asks for more of them. */
#include "mixture.h"

#define EVENTS 60

TEST(random_mixtures_keep_every_promise)
{
    const char *asked = getenv("FASTCLOCK_SIM_SEEDS");
    const uint64_t seeds = asked ? strtoull(asked, NULL, 10) : 200;
    int64_t reads = 0, fast_reads = 0;

    for (uint64_t seed = 1; seed <= seeds; seed++) {
        boot_for_seed(seed);
        for (int event = 0; event < EVENTS; event++) {
            random_event();
            /* A step back that the client has yet to see lengthens its lease, which is a limit. */
            if (seed % 2 && between(0, 11) == 0 && machine.now_ns > sim.may_go_back_until_ns)
                displace_at_random(&sim.clients[between(1, CLIENTS - 1)]);
            run_for(between(0, 1) ? between(0, epochs(1)) : between(0, epochs(10)));
        }
        reads += sim.reads;
        fast_reads += sim.fast_reads;
    }
    /* Both paths were well tried. */
    assert_between(fast_reads, reads / 4, reads * 9 / 10);
}
