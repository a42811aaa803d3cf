#include "origin.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guest.h"

struct shared {
    uint64_t changes;
    struct origin origins[2];
};

static struct shared *shared(void)
{
    static struct shared *mapping;

    if (!mapping) {
        const int descriptor = open("/run/truth", O_RDWR | O_CREAT | O_CLOEXEC, 0644);
        require(ftruncate(descriptor, sizeof *mapping) == 0, "cannot open /run/truth");
        mapping = mmap(NULL, sizeof *mapping, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    }
    return mapping;
}

/* Realtime's offset changes with boottime's and is exact, so this is measured only then. */
static int64_t suspended_ns(void)
{
    static int64_t offset_then_ns, slept_ns;
    int64_t offset_ns;

    while (!exact_realtime_offset(kernel_ns, &offset_ns) || offset_ns != offset_then_ns) {
        const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC), boot_ns = kernel_ns(CLOCK_BOOTTIME);
        if (kernel_ns(CLOCK_MONOTONIC) - before_ns < 5 * NS_PER_US) {
            slept_ns = boot_ns - before_ns;
            offset_then_ns = offset_ns;
        }
    }
    return slept_ns;
}

struct origin origin_now(void)
{
    for (;;) {
        const struct origin then = shared()->origins[FASTCLOCK_LOAD(shared()->changes) % 2];
        struct origin now = then;

        now.suspended_ns = suspended_ns();
        now.raw_ns = kernel_ns(CLOCK_MONOTONIC_RAW);
        now.true_ns += now.raw_ns - then.raw_ns +
                       (now.raw_ns - then.raw_ns) * then.rate_ppm / 1000000 +
                       (now.suspended_ns - then.suspended_ns) * 51 / 50;
        if (suspended_ns() == now.suspended_ns)
            return now;
    }
}

void set_origin(struct origin origin)
{
    const uint64_t changes = shared()->changes + 1;

    shared()->origins[changes % 2] = origin;
    FASTCLOCK_STORE(shared()->changes, changes);
}
