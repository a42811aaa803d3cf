#include "sources.h"

/* While the kernel is the source, the others are looked for this often. */
#define SEARCH_INTERVAL_NS (4 * NS_PER_S)
/* The kernel's bound is the least trustworthy, so it does not stand in for a time daemon that is
 * only slow. After this long, a firewall is the likelier cause. */
#define PATIENCE_NS (60 * NS_PER_S)

void sources_configure(struct sources *sources, enum fastclock_time_source wanted)
{
    const int64_t raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);

    if (sources->answered_at_ns == 0)
        sources->answered_at_ns = raw_ns;
    if (wanted == FASTCLOCK_TIME_SOURCE_OFF)
        ask_nobody();
    sources->wanted = wanted;
    sources->search_due_ns = 0;
    /* So that its old bound is taken again, under the new settings. */
    sources->present = FASTCLOCK_TIME_SOURCE_NONE;
    sources->kernel.has_looked = false;
}

static bool may_use(const struct sources *sources, enum fastclock_time_source source)
{
    return sources->wanted == FASTCLOCK_TIME_SOURCE_NONE || sources->wanted == source;
}

static enum answer ask_time_daemons(struct sources *sources, struct source_report *report)
{
    const enum answer from_chrony = may_use(sources, FASTCLOCK_TIME_SOURCE_CHRONY)
                                        ? chrony_report(&sources->chrony, report)
                                        : ABSENT;

    if (from_chrony == ANSWERED || !may_use(sources, FASTCLOCK_TIME_SOURCE_TIMESYNCD))
        return from_chrony;

    const enum answer from_timesyncd = timesyncd_report(&sources->timesyncd, report);
    return from_timesyncd == ABSENT ? from_chrony : from_timesyncd;
}

void sources_report(struct sources *sources, struct source_report *report)
{
    const struct clock_reading now = read_clocks();
    const bool is_on_kernel = sources->present == FASTCLOCK_TIME_SOURCE_KERNEL;
    enum answer answer = ABSENT;

    if (!is_on_kernel || now.raw_ns >= sources->search_due_ns) {
        answer = ask_time_daemons(sources, report);
        sources->search_due_ns = now.raw_ns + SEARCH_INTERVAL_NS;
    }
    if (answer == ANSWERED) {
        sources->answered_at_ns = now.raw_ns;
        sources->present = report->source;
        sources->kernel.has_looked = false;
    } else if (may_use(sources, FASTCLOCK_TIME_SOURCE_KERNEL) &&
               (answer == ABSENT || is_on_kernel ||
                now.raw_ns - sources->answered_at_ns > PATIENCE_NS)) {
        /* What a time daemon that we could ask has left there is no better than its answers. */
        kernel_report(&sources->kernel, sources->present == FASTCLOCK_TIME_SOURCE_NONE, report);
        sources->present = FASTCLOCK_TIME_SOURCE_KERNEL;
    } else {
        *report = empty_report(sources->wanted ? sources->wanted : sources->present, &now);
        report->trouble = FASTCLOCK_DOUBT_NO_ANSWER;
    }
}
