#include "hypervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/cleanup.h"
#include "host/host.h"
#include "host/proc.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Through sysfs, which needs no access to the device. */
#define RTC_FOLDER "/sys/class/rtc/rtc0/"
#define VMCLOCK_MAGIC 0x4b4c4356
#define HYPERVISOR_BIT (1u << 31)

/* The start of struct vmclock_abi, from <linux/vmclock-abi.h> of Linux 6.13. */
struct vmclock_head {
    uint32_t magic;
    uint32_t unused[3];
    uint64_t disruption_marker;
};

bool cpu_reports_hypervisor(void)
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & HYPERVISOR_BIT);
#else
    return false;
#endif
}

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

/* Asked once, since cpuid is an exit to the hypervisor. The PL031 is the RTC of arm64 guests. */
static bool has_guests_rtc(void)
{
    static int answer = -1;
    char name[64];

    if (answer < 0) {
        read_kernel_line(RTC_FOLDER "name", name, sizeof name);
        answer = cpu_reports_hypervisor() || strstr(name, "pl031");
    }
    return answer;
}

struct rtc_reading read_guests_rtc(void)
{
    const int64_t raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    char text[32] = "";

    if (has_guests_rtc())
        read_kernel_line(RTC_FOLDER "since_epoch", text, sizeof text);

    const int64_t seconds = strtoll(text, NULL, 10);
    if (seconds <= 0 || seconds > INT64_MAX / NS_PER_S / 2)
        return (struct rtc_reading){0};
    return (struct rtc_reading){raw_ns, host_clock_ns(CLOCK_MONOTONIC_RAW) - raw_ns,
                                seconds * NS_PER_S, host_clock_ns(CLOCK_REALTIME)};
}
