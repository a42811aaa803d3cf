#include "hypervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/cleanup.h"
#include "host/host.h"
#include "host/proc.h"

/* Through sysfs, which needs no access to the device. */
#define RTC_SECONDS "/sys/class/rtc/rtc0/since_epoch"
#define VMCLOCK_MAGIC 0x4b4c4356

/* The start of struct vmclock_abi, from <linux/vmclock-abi.h> of Linux 6.13. */
struct vmclock_head {
    uint32_t magic;
    uint32_t unused[3];
    uint64_t disruption_marker;
};

int map_disruption_marker(const uint64_t **marker)
{
    AUTO_CLOSE const int descriptor = open(VMCLOCK_PATH, O_RDONLY | O_CLOEXEC);
    /* The driver maps one whole page or nothing. */
    const size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    struct vmclock_head *head =
        descriptor < 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ, MAP_SHARED, descriptor, 0);

    if (head == MAP_FAILED)
        return errno;
    if (head->magic != VMCLOCK_MAGIC) {
        munmap(head, bytes);
        return EPROTO;
    }
    *marker = &head->disruption_marker;
    return 0;
}

void unmap_disruption_marker(const uint64_t *marker)
{
    munmap((char *)marker - offsetof(struct vmclock_head, disruption_marker),
           sizeof(struct vmclock_head));
}

/* The kernel writes a PC's RTC in the middle of a second, and any other at the start of one. */
#ifdef __x86_64__
#define SET_AHEAD_NS 0
#else
#define SET_AHEAD_NS (NS_PER_S / 2)
#endif

bool read_rtc(struct witness_reading *reading)
{
    const int64_t before_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    struct time_daemon_state kernel;
    char text[32];

    read_kernel_line(RTC_SECONDS, text, sizeof text);

    const int64_t after_ns = host_clock_ns(CLOCK_MONOTONIC_RAW),
                  realtime_ns = host_clock_ns(CLOCK_REALTIME);
    const int64_t seconds = strtoll(text, NULL, 10);
    if (seconds <= 0 || seconds > INT64_MAX / NS_PER_S / 2)
        return false;
    host_time_daemon(&kernel);
    *reading = (struct witness_reading){before_ns,   after_ns,        seconds * NS_PER_S,
                                        NS_PER_S,    kernel.sets_rtc, realtime_ns - after_ns,
                                        SET_AHEAD_NS};
    return true;
}
