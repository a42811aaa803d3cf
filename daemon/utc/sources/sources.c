#include "sources.h"

/* A source that is not there is looked for this often. */
#define SEARCH_INTERVAL_NS (4 * NS_PER_S)
/* The kernel's bound is the least trustworthy, so it does not stand in for a time daemon that is
 * only slow. After this long, a firewall is the likelier cause. */
#define PATIENCE_NS (60 * NS_PER_S)
#define SHORTEST_WAIT_NS (100 * NS_PER_MS)

/* Each question to a silent ptp4l can put an error in its log, so they come ever less often. */
#define LONGEST_REST_NS (300 * NS_PER_S)

/* How long a source is left alone after that answer. */
static int64_t rest_ns(size_t row, const struct source *source, int64_t raw_ns)
{
    /* ENA allows all of a host's programs 125 reads a second, and after one that fails it refuses
     * everybody's for a while. */
    if (row == PHC_ROW)
        return source->answer == ANSWERED ? 900 * NS_PER_MS : 4 * NS_PER_S;
    if (row < MOST_PTP4LS && source->answer == FAILED)
        return earlier_of((raw_ns - source->silent_since_ns) / 4, LONGEST_REST_NS);
    return 0;
}

void sources_configure(struct sources *sources, const struct source_settings *settings)
{
    const struct source_settings *old = &sources->settings;

    if (sources->answered_at_ns == 0)
        sources->answered_at_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    if (settings->wanted != old->wanted || settings->has_ptp_domain != old->has_ptp_domain ||
        settings->ptp_domain != old->ptp_domain ||
        strcmp(settings->ptp_socket, old->ptp_socket) != 0 ||
        strcmp(settings->phc_device, old->phc_device) != 0) {
        close_all_links();
        memset(sources->ptp4ls, 0, sizeof sources->ptp4ls);
        sources->phc = (struct phc_source){0};
        sources->has_found_ptp4l = false;
    }
    for (size_t row = 0; row < SOURCE_ROWS; row++) {
        sources->rows[row].report.source = source_of_row(row);
        sources->rows[row].due_ns = sources->rows[row].silent_since_ns = 0;
    }
    sources->settings = *settings;
    sources->search_due_ns = 0;
    /* Forget the kernel's bound, so that it is taken again under the new settings. */
    sources->last_source = FASTCLOCK_TIME_SOURCE_NONE;
    sources->kernel.has_looked = false;
}

static bool may_use(const struct sources *sources, enum fastclock_time_source source)
{
    return sources->settings.wanted == FASTCLOCK_TIME_SOURCE_NONE ||
           sources->settings.wanted == source;
}

static void find_ptp4ls(struct sources *sources)
{
    char paths[MOST_PTP4LS][PTP_PATH_BYTES];
    const size_t found = ask_for_ptp4l_sockets(sources->settings.ptp_socket, paths);

    sources->has_found_ptp4l |= found > 0;
    for (size_t i = 0; i < MOST_PTP4LS; i++)
        ptp4l_set_socket(&sources->ptp4ls[i], i, i < found ? paths[i] : "");
}

static enum answer ask_row(struct sources *sources, size_t row, struct source_report *report)
{
    switch (row) {
    case PHC_ROW:
        return phc_report(&sources->phc, &sources->settings, report);
    case CHRONY_ROW:
        return chrony_report(&sources->chrony, report);
    case TIMESYNCD_ROW:
        return timesyncd_report(&sources->timesyncd, report);
    default:
        return ptp4l_report(&sources->ptp4ls[row], &sources->settings, report);
    }
}

/* A source that is being left alone keeps its last answer, and its report without the samples. */
static void ask_if_due(struct sources *sources, size_t row, const struct clock_reading *now)
{
    struct source *source = &sources->rows[row];

    if (now->raw_ns < source->due_ns) {
        restart_report(&source->report, now);
        return;
    }
    source->answer = ask_row(sources, row, &source->report);
    source->report.row = row;
    if (source->answer != FAILED)
        source->silent_since_ns = 0;
    else if (source->silent_since_ns == 0)
        source->silent_since_ns = now->raw_ns;
    source->due_ns = source->answer == ABSENT ? sources->search_due_ns
                                              : now->raw_ns + rest_ns(row, source, now->raw_ns);
}

/* Asks all but the kernel. Gives ANSWERED if any has a report, or else FAILED if any is silent. */
static enum answer ask_sources(struct sources *sources, const struct clock_reading *now,
                               struct source_reports *reports)
{
    bool is_any_silent = false;

    if (now->raw_ns >= sources->search_due_ns) {
        sources->search_due_ns = now->raw_ns + SEARCH_INTERVAL_NS;
        if (may_use(sources, FASTCLOCK_TIME_SOURCE_PTP4L))
            find_ptp4ls(sources);
    }
    for (size_t row = 0; row < KERNEL_ROW; row++) {
        const struct source *source = &sources->rows[row];
        if (!may_use(sources, source_of_row(row)))
            continue;
        ask_if_due(sources, row, now);
        if (source->answer == ANSWERED || source->answer == UNUSABLE)
            reports->each[reports->count++] = source->report;
        is_any_silent |= source->answer == FAILED;
    }
    return reports->count > 0 ? ANSWERED : is_any_silent ? FAILED : ABSENT;
}

/* Returns whether the kernel's bound stands in for the sources, none of which has answered. */
static bool ask_kernel(struct sources *sources, enum answer answer, int64_t raw_ns)
{
    struct source_report *report = &sources->rows[KERNEL_ROW].report;

    if (!may_use(sources, FASTCLOCK_TIME_SOURCE_KERNEL) ||
        (answer == FAILED && sources->last_source != FASTCLOCK_TIME_SOURCE_KERNEL &&
         raw_ns - sources->answered_at_ns <= PATIENCE_NS))
        return false;
    /* A bound that is already in the kernel is not taken if it is from a time daemon that we could
     * ask, since it is no better than that daemon's answers were. */
    kernel_report(&sources->kernel, sources->last_source == FASTCLOCK_TIME_SOURCE_NONE, report);
    /* phc2sys goes on writing to the kernel after ptp4l has died, while its clock drifts. So where
     * ptp4l has been, only a time daemon that states a bound of its own can take over. */
    return !sources->has_found_ptp4l ||
           (report->trouble == FASTCLOCK_DOUBT_NONE && !report->states_no_error);
}

/* A sample widens as it ages, so the next round is timed to come just after ptp4l's next Sync. */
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

    reports->count = reports->unwanted_rows = 0;
    for (size_t row = 0; row < SOURCE_ROWS; row++)
        reports->unwanted_rows |= (unsigned)!may_use(sources, source_of_row(row)) << row;

    const enum answer answer = ask_sources(sources, &now, reports);
    if (answer == ANSWERED) {
        sources->answered_at_ns = now.raw_ns;
        sources->last_source = first->source;
        sources->kernel.has_looked = false;
        return wait_for_sync_ns(sources);
    }
    reports->count = 1;
    if (ask_kernel(sources, answer, now.raw_ns)) {
        *first = sources->rows[KERNEL_ROW].report;
        first->row = KERNEL_ROW;
        sources->last_source = FASTCLOCK_TIME_SOURCE_KERNEL;
    } else {
        *first = empty_report(sources->settings.wanted   ? sources->settings.wanted
                              : sources->has_found_ptp4l ? FASTCLOCK_TIME_SOURCE_PTP4L
                                                         : sources->last_source,
                              &now);
        first->row = SOURCE_ROWS;
        first->trouble = first->source == FASTCLOCK_TIME_SOURCE_PTP4L && answer == FAILED
                             ? FASTCLOCK_DOUBT_PTP4L_SILENT
                             : FASTCLOCK_DOUBT_NO_ANSWER;
    }
    return SOURCE_INTERVAL_NS;
}
