/* What the CPU, the kernel and the firmware say about the counter, and about the machine. */
#include <stdio.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "counter.h"
#include "proc.h"

#define SHORTEST_JIFFY_NS NS_PER_MS
#define STEP_SEARCH_READS 2000

#if FASTCLOCK_HAS_COUNTER && defined(__x86_64__)
#define POWER_LEAF 0x80000007u
#define INVARIANT_TSC_BIT (1u << 8)

/* Asked once: under a hypervisor, cpuid is an exit to the host. */
static bool counter_is_invariant(void)
{
    static int invariant = -1;
    unsigned eax, ebx, ecx, edx;

    if (invariant < 0)
        invariant = __get_cpuid(POWER_LEAF, &eax, &ebx, &ecx, &edx) && (edx & INVARIANT_TSC_BIT);
    return invariant;
}
#else
/* The Arm architecture requires it. */
static bool counter_is_invariant(void)
{
    return FASTCLOCK_HAS_COUNTER;
}
#endif

/* A real clocksource soon shows a small step. One that counts jiffies shows none, or a jiffy. */
static bool kernel_moves_in_jiffies(void)
{
    int64_t last_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);

    for (int read = 0; read < STEP_SEARCH_READS; read++) {
        const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
        if (now_ns > last_ns && now_ns - last_ns < SHORTEST_JIFFY_NS / 2)
            return false;
        last_ns = now_ns;
    }
    return true;
}

void host_survey(struct survey *survey)
{
    survey->has_counter = FASTCLOCK_HAS_COUNTER;
    survey->invariant = counter_is_invariant();
    survey->kernel_moves_in_jiffies = kernel_moves_in_jiffies();
    survey->counter_is_slow = counter_is_slow();
    survey->counter_name = COUNTER_NAME;
    read_kernel_line(CLOCKSOURCE_FOLDER "current_clocksource", survey->current,
                     sizeof survey->current);
    read_kernel_line(CLOCKSOURCE_FOLDER "available_clocksource", survey->available,
                     sizeof survey->available);
    read_kernel_line("/sys/devices/system/cpu/online", survey->online_cpus,
                     sizeof survey->online_cpus);
}

#ifdef __x86_64__
void host_hypervisor(char *name, size_t size)
{
    const unsigned guest_bit = 1u << 31, vendor_leaf = 0x40000000;
    unsigned eax, vendor[4] = {0};

    __cpuid(1, eax, vendor[0], vendor[1], vendor[2]);
    if (!(vendor[1] & guest_bit)) {
        read_kernel_line("/sys/hypervisor/type", name, size);
        return;
    }
    __cpuid(vendor_leaf, eax, vendor[0], vendor[1], vendor[2]);

    const char *text = (const char *)vendor;
    snprintf(name, size, "%s", strcmp(text, "KVMKVMKVM") == 0 ? "KVM" : *text ? text : "unnamed");
}
#else
void host_hypervisor(char *name, size_t size)
{
    struct firmware firmware = {.has_kvm = access("/sys/class/misc/kvm", F_OK) == 0};

    read_kernel_line("/sys/hypervisor/type", name, size);
    read_kernel_line("/sys/class/dmi/id/sys_vendor", firmware.vendor, sizeof firmware.vendor);
    read_kernel_line("/sys/class/dmi/id/product_name", firmware.product, sizeof firmware.product);
    if (!*name && is_arm_guest(&firmware))
        snprintf(name, size, "%s", *firmware.vendor ? firmware.vendor : "unnamed");
}
#endif
