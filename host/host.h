/* Reading the machine: its counter, its clocks, and what bears on them. The simulation links its
 * own. */
#ifndef FASTCLOCK_HOST_HOST_H
#define FASTCLOCK_HOST_HOST_H

#include "affinity.h"
#include "common/ns.h"

/* An ordered read. */
uint64_t host_counter(void);
int64_t host_clock_ns(clockid_t clock_id);

/* The kernel's maxerror starts at this, and grows back to it when nobody resets it. */
#define UNSYNCHRONISED_ERROR_US 16000000

/* adjtimex(2)'s figures. */
struct time_daemon_state {
    int error; /* an errno value; 0 if the rest is known */
    int64_t max_error_us;
    int64_t estimated_error_us;
    int64_t offset_ns;  /* what the kernel's phase-locked loop has yet to slew */
    int64_t adjtime_ns; /* and what adjtime(3) has */
    double rate_ppm;
    bool uses_pll; /* it has the kernel slew its offsets, as ntpd and timesyncd do and chrony does
                      not */
    bool holds_frequency; /* those offsets do not change the rate, as under ClockBound */
    bool is_leap_announced;
    bool sets_rtc; /* the kernel does, while it is told that it is synchronised */
};

/* Only the daemon and the tool may call it: a client's system call filter could kill on it. */
void host_time_daemon(struct time_daemon_state *state);

/* The calls from here on can block. */

#define CLOCKSOURCE_NAME_BYTES 32
/* sysfs gives a page at most. */
#define KERNEL_LINE_BYTES 4096

struct survey {
    bool has_counter;
    bool invariant;               /* the CPU says that the rate holds in every power state */
    bool counter_is_slow;         /* a read of it costs more than the kernel's clock_gettime */
    bool kernel_moves_in_jiffies; /* its fine clocks were seen to stand still for a jiffy */
    const char *counter_name;     /* the counter's name as a clocksource */
    char current[CLOCKSOURCE_NAME_BYTES];       /* empty where sysfs is hidden */
    char available[8 * CLOCKSOURCE_NAME_BYTES]; /* separated by spaces, the best first */
    char online_cpus[KERNEL_LINE_BYTES];
};

void host_survey(struct survey *survey);

struct firmware {
    char vendor[64], product[64];
    bool has_kvm; /* the kernel can run guests of its own */
};

/* An Arm CPU does not say whether it is a guest's. So it is taken for one, unless it is sold as
 * bare metal, or can run guests of its own and has no name of a virtual machine. */
static inline bool is_arm_guest(const struct firmware *firmware)
{
    static const char *const signs[] = {"QEMU",      "KVM",    "Virtual",    "VMware",
                                        "Parallels", "Cloud",  "Amazon EC2", "Compute Engine",
                                        "OpenStack", "vServer"};
    bool is_guest = !firmware->has_kvm;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        is_guest |= strstr(firmware->vendor, signs[i]) || strstr(firmware->product, signs[i]);
    return is_guest && !strstr(firmware->product, ".metal");
}

/* The hypervisor's name; empty on bare metal, or if nothing shows one. */
void host_hypervisor(char *name, size_t size);

struct core_comparison {
    int compared;   /* cores beside the caller's that answered */
    int unanswered; /* cores too busy to */
    int forbidden;  /* online cores outside the caller's cpuset */
    int home_cpu;
    int first_unanswered_cpu;
    int skewed_cpu;         /* -1 if none */
    int64_t skew_cycles;    /* the least that it differs by */
    uint64_t widest_cycles; /* a skew below this can go unseen */
    struct cpus unanswered_cpus;
};

/* Runs a thread on every other core in turn, for about 0.1 ms each. */
void host_compare_cores(struct core_comparison *comparison);
/* Asks those that did not answer once more, and leaves the others in peace. */
void host_compare_unanswered_cores(struct core_comparison *comparison);

#endif
