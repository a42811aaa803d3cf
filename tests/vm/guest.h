/* For the programs that set the guest's clock. */
#ifndef FASTCLOCK_TESTS_GUEST_H
#define FASTCLOCK_TESTS_GUEST_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/offsets.h"
#include "daemon.h"
#include "host/proc.h"

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, what);
        exit(EXIT_FAILURE);
    }
}

static inline void require_test_guest(void)
{
    char product[64], command_line[1024];

    read_kernel_line("/sys/class/dmi/id/product_name", product, sizeof product);
    read_kernel_line("/proc/cmdline", command_line, sizeof command_line);
    require(strcmp(product, "fastclock-vmtest") == 0 && strstr(command_line, "fastclock_vmtest="),
            "this sets the clock, so it runs only in the guest of ./dev vmtest");
}

/* How far our clock lies outside two of the kernel's reads. */
static inline int64_t outside_ns(enum fastclock_clock clock)
{
    const int64_t before_ns = kernel_ns(kernel_clock_id(clock));
    const int64_t ns = fastclock_read(clock, true);
    const int64_t after_ns = kernel_ns(kernel_clock_id(clock));

    /* If the kernel's own clock went back in between, either time is right. */
    return after_ns < before_ns ? 0 : later_of(later_of(before_ns - ns, ns - after_ns), 0);
}

#endif
