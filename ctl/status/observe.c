#include "observe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <systemd/sd-id128.h>

#include "common/cleanup.h"
#include "common/segment_check.h"
#include "common/slot.h"
#include "host/host.h"
#include "host/proc.h"

#define READ_TRIES 4
#define LONGEST_GAP_MS 50

/* Read, not mapped: someone may shorten a copy under us. */
enum fastclock_reason read_segment(const char *path, struct fastclock_segment *segment)
{
    AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct fastclock_segment again;
    struct stat file;

    memset(segment, 0, sizeof *segment);
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        return errno == ENOENT ? FASTCLOCK_REASON_SEGMENT_MISSING
                               : FASTCLOCK_REASON_SEGMENT_UNREADABLE;
    if (!S_ISREG(file.st_mode))
        return FASTCLOCK_REASON_SEGMENT_NOT_A_FILE;

    /* Two equal copies show that the daemon wrote nothing in the middle of one. */
    for (int attempt = 0; attempt < READ_TRIES; attempt++) {
        const ssize_t bytes = pread(descriptor, segment, sizeof *segment, 0);
        if (bytes < 0)
            return FASTCLOCK_REASON_SEGMENT_UNREADABLE;
        if (pread(descriptor, &again, sizeof again, 0) == bytes &&
            memcmp(segment, &again, (size_t)bytes) == 0)
            break;
    }
    return segment_check(segment, (uint64_t)file.st_size);
}

/* The library then finds the segment zeroed, and looks for the one that the daemon makes next. */
static void replace_lost_page(int number, siginfo_t *fault, void *unused)
{
    const uintptr_t page_bytes = getauxval(AT_PAGESZ);

    (void)unused;
    if (fault->si_code == BUS_ADRERR &&
        mmap((char *)fault->si_addr - (uintptr_t)fault->si_addr % page_bytes, page_bytes, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void outlive_truncation(void)
{
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
}

static bool is_other_boot(const struct fastclock_segment *segment)
{
    sd_id128_t ours, theirs;

    memcpy(theirs.bytes, segment->boot_id, sizeof theirs.bytes);
    return sd_id128_get_boot(&ours) >= 0 && !sd_id128_is_null(theirs) &&
           !sd_id128_equal(ours, theirs);
}

/* The least of a few tries, since the process can be held up between the two reads. */
static int64_t tai_offset_s(void)
{
    int64_t least_ns = INT64_MAX;

    for (int attempt = 0; attempt < READ_TRIES; attempt++) {
        const int64_t realtime_ns = host_clock_ns(CLOCK_REALTIME);
        least_ns = earlier_of(least_ns, host_clock_ns(CLOCK_TAI) - realtime_ns);
    }
    return least_ns / NS_PER_S;
}

void observe(const char *segment_path, struct observation *observation)
{
    const struct fastclock_segment *segment = &observation->segment;
    struct fastclock_slot slot;

    memset(observation, 0, sizeof *observation);
    fastclock_attach(0);
    const bool fast = fastclock_status(&observation->status) == FASTCLOCK_SOURCE_COUNTER;
    observation->has_segment =
        read_segment(segment_path, &observation->segment) == FASTCLOCK_REASON_FAST;
    if (!observation->has_segment)
        memset(&observation->segment, 0, sizeof observation->segment);
    observe_utc(segment, &observation->utc);
    observation->tai_offset_s = tai_offset_s();
    if (!observation->has_segment)
        return;

    /* Some containers have a boot id of their own, so it only ever explains a refusal. */
    observation->from_other_boot = !fast && is_other_boot(segment);
    const enum fastclock_reason reason = observation->status.reason;
    observation->daemon_running = fast || reason == FASTCLOCK_REASON_CALIBRATING ||
                                  reason == FASTCLOCK_REASON_COUNTER_OFF ||
                                  reason == FASTCLOCK_REASON_COUNTER_UNFIT;
    observation->pid_is_foreign = segment->report.pid_namespace != 0 &&
                                  segment->report.pid_namespace != pid_namespace_of("self");
    observation->quota_ppm = segment->report.pid != 0 ? segment->report.quota_ppm : 0;
    observation->daemon_age_ns =
        ns_minus(host_clock_ns(CLOCK_MONOTONIC), segment->report.started_ns);
    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        if (slot_copy(&segment->ring[i], &slot))
            observation->epoch_ns = slot_length_ns(&slot);
}

enum fastclock_reason settled_reason(void)
{
    struct fastclock_status_info status;

    for (int waited_ms = 0;; waited_ms++) {
        fastclock_status(&status);
        if (status.reason != FASTCLOCK_REASON_CALIBRATING || waited_ms == LONGEST_GAP_MS)
            return status.reason;
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
}

const char *verdict_name(uint32_t verdict)
{
    static const char *const names[] = {
        [FASTCLOCK_VERDICT_PENDING] = "pending",
        [FASTCLOCK_VERDICT_CLOCKSOURCE] = "clocksource",
        [FASTCLOCK_VERDICT_INVARIANT] = "invariant",
        [FASTCLOCK_VERDICT_FORCED] = "forced",
        [FASTCLOCK_VERDICT_OFF] = "off",
        [FASTCLOCK_VERDICT_NO_COUNTER] = "no_counter",
        [FASTCLOCK_VERDICT_NOT_INVARIANT] = "not_invariant",
        [FASTCLOCK_VERDICT_UNSTABLE] = "unstable",
        [FASTCLOCK_VERDICT_CORES_DIFFER] = "cores_differ",
        [FASTCLOCK_VERDICT_KERNEL_TOO_COARSE] = "kernel_too_coarse",
        [FASTCLOCK_VERDICT_COUNTER_SLOW] = "counter_slow",
        [FASTCLOCK_VERDICT_CORE_UNANSWERED] = "core_unanswered",
    };

    return verdict < COUNT_OF(names) ? names[verdict] : "unknown";
}

void list_events(const struct fastclock_report *report, struct event_total totals[EVENT_TOTALS])
{
    const struct event_total all[EVENT_TOTALS] = {
        {"missed_epochs", report->missed_epochs},
        {"steps", report->steps},
        {"restarts", report->restarts},
        {"counter_jumps", report->counter_jumps},
        {"dropped_log_lines", report->dropped_log_lines},
        {"utc_state_changes", report->utc_state_changes},
        {"utc_source_changes", report->utc_source_changes},
        {"pauses", report->pauses},
        {"contradictions", report->contradictions},
        {"leap_seconds", report->leap_seconds},
    };

    memcpy(totals, all, sizeof all);
}

void put_events(json_object *object, const struct fastclock_report *report)
{
    json_object *events = put_object(object, "events");
    struct event_total totals[EVENT_TOTALS];

    list_events(report, totals);
    for (size_t i = 0; i < EVENT_TOTALS; i++)
        put_uint(events, totals[i].name, totals[i].value);
}
