#include "sources.h"

/* A source that is not there is looked for this often. */
#define SEARCH_INTERVAL_NS (4 * NS_PER_S)
/* The kernel's bound is the least trustworthy, so it does not stand in for a time daemon that is
 * only slow. After this long, a firewall is the likelier cause. */
#define PATIENCE_NS (60 * NS_PER_S)
#define SHORTEST_WAIT_NS (100 * NS_PER_MS)

void sources_configure(struct sources *sources, const struct source_settings *settings)
{
    const struct source_settings *old = &sources->settings;

    if (sources->answered_at_ns == 0)
        sources->answered_at_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    if (settings->wanted != old->wanted || settings->has_ptp_domain != old->has_ptp_domain ||
        settings->ptp_domain != old->ptp_domain ||
        strcmp(settings->ptp_socket, old->ptp_socket) != 0 ||
        strcmp(settings->phc_device, old->phc_device) != 0) {
        ask_nobody();
        memset(sources->ptp4ls, 0, sizeof sources->ptp4ls);
        sources->phc = (struct phc_source){0};
        sources->has_found_ptp4l = false;
        sources->present = 0;
    }
    sources->settings = *settings;
    sources->search_due_ns = 0;
    /* So that its old bound is taken again, under the new settings. */
    sources->last_source = FASTCLOCK_TIME_SOURCE_NONE;
    sources->kernel.has_looked = false;
}

static bool may_use(const struct sources *sources, enum fastclock_time_source source)
{
    return sources->settings.wanted == FASTCLOCK_TIME_SOURCE_NONE ||
           sources->settings.wanted == source;
}

/* Of two answers, the one that shows more of a source. */
static enum answer better_answer(enum answer one, enum answer other)
{
    return one == ANSWERED || other == ABSENT ? one : other;
}

static enum answer ask_ptp4ls(struct sources *sources, bool searches,
                              struct source_reports *reports)
{
    char paths[MOST_PTP4LS][PTP_PATH_BYTES];
    const size_t found = searches ? ask_for_ptp4l_sockets(sources->settings.ptp_socket, paths) : 0;
    enum answer best = ABSENT;

    sources->has_found_ptp4l |= found > 0;
    for (size_t i = 0; i < MOST_PTP4LS; i++) {
        struct ptp4l_source *ptp4l = &sources->ptp4ls[i];
        if (searches)
            ptp4l_set_socket(ptp4l, i, i < found ? paths[i] : "");

        const enum answer answer =
            ptp4l_report(ptp4l, &sources->settings, &reports->each[reports->count]);
        reports->count += answer == ANSWERED;
        best = better_answer(best, answer);
    }
    return best;
}

static enum answer ask_source(struct sources *sources, enum fastclock_time_source source,
                              bool searches, struct source_reports *reports)
{
    struct source_report *report = &reports->each[reports->count];

    if (source == FASTCLOCK_TIME_SOURCE_PTP4L)
        return ask_ptp4ls(sources, searches, reports);

    const enum answer answer =
        source == FASTCLOCK_TIME_SOURCE_PHC ? phc_report(&sources->phc, &sources->settings, report)
        : source == FASTCLOCK_TIME_SOURCE_CHRONY ? chrony_report(&sources->chrony, report)
                                                 : timesyncd_report(&sources->timesyncd, report);
    reports->count += answer == ANSWERED;
    return answer;
}

static enum answer ask_sources(struct sources *sources, int64_t raw_ns,
                               struct source_reports *reports)
{
    static const enum fastclock_time_source order[] = {
        FASTCLOCK_TIME_SOURCE_PTP4L, FASTCLOCK_TIME_SOURCE_PHC, FASTCLOCK_TIME_SOURCE_CHRONY,
        FASTCLOCK_TIME_SOURCE_TIMESYNCD};
    const bool searches = raw_ns >= sources->search_due_ns;
    enum answer best = ABSENT;

    if (searches)
        sources->search_due_ns = raw_ns + SEARCH_INTERVAL_NS;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const unsigned bit = 1u << order[i];
        if (!may_use(sources, order[i]) || !(searches || sources->present & bit))
            continue;

        const enum answer answer = ask_source(sources, order[i], searches, reports);
        sources->present = answer == ABSENT ? sources->present & ~bit : sources->present | bit;
        best = better_answer(best, answer);
    }
    return best;
}

/* Returns whether the kernel's bound stands in for the sources, none of which has answered. */
static bool ask_kernel(struct sources *sources, enum answer answer, int64_t raw_ns,
                       struct source_report *report)
{
    if (!may_use(sources, FASTCLOCK_TIME_SOURCE_KERNEL) ||
        (answer == FAILED && sources->last_source != FASTCLOCK_TIME_SOURCE_KERNEL &&
         raw_ns - sources->answered_at_ns <= PATIENCE_NS))
        return false;
    /* What a time daemon that we could ask has left there is no better than its answers. */
    kernel_report(&sources->kernel, sources->last_source == FASTCLOCK_TIME_SOURCE_NONE, report);
    /* phc2sys goes on writing to the kernel after ptp4l has died, while its clock drifts. So where
     * ptp4l has been, only a time daemon that states a bound of its own can take over. */
    return !sources->has_found_ptp4l ||
           (report->trouble == FASTCLOCK_DOUBT_NONE && !report->states_no_error);
}

/* Just after the next Sync, if ptp4l has them, since a sample widens as it ages. */
static int64_t wait_for_sync_ns(const struct sources *sources)
{
    for (size_t i = 0; i < MOST_PTP4LS; i++) {
        const int64_t due_ns = sources->ptp4ls[i].due_ns;
        if (due_ns != 0)
            return earlier_of(
                later_of(due_ns - host_clock_ns(CLOCK_MONOTONIC_RAW), SHORTEST_WAIT_NS),
                SOURCE_INTERVAL_NS + SHORTEST_WAIT_NS);
    }
    return SOURCE_INTERVAL_NS;
}

int64_t sources_report(struct sources *sources, struct source_reports *reports)
{
    const struct clock_reading now = read_clocks();
    struct source_report *first = reports->each;

    reports->count = 0;
    const enum answer answer = ask_sources(sources, now.raw_ns, reports);
    if (answer == ANSWERED) {
        sources->answered_at_ns = now.raw_ns;
        sources->last_source = first->source;
        sources->kernel.has_looked = false;
        return wait_for_sync_ns(sources);
    }
    reports->count = 1;
    if (ask_kernel(sources, answer, now.raw_ns, first)) {
        sources->last_source = FASTCLOCK_TIME_SOURCE_KERNEL;
    } else {
        *first = empty_report(sources->settings.wanted   ? sources->settings.wanted
                              : sources->has_found_ptp4l ? FASTCLOCK_TIME_SOURCE_PTP4L
                                                         : sources->last_source,
                              &now);
        first->trouble = FASTCLOCK_DOUBT_NO_ANSWER;
    }
    return SOURCE_INTERVAL_NS;
}
