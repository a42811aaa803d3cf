/* Which source a process reads, why, and how far that is from the kernel's clock. */
#include "common/ns.h"
#include "common/slot.h"
#include "fine.h"
#include "reader.h"

#define DISTANCE_TRIES 5
/* A daemon with nothing to publish still wakes four times a second. */
#define IDLE_SILENCE_NS NS_PER_S
/* One that is calibrating wakes at least once an epoch. */
#define BUSY_SILENCE_NS (110 * NS_PER_MS)

static const struct {
    const char *name;
    const char *text;
} reasons[] = {
    [FASTCLOCK_REASON_FAST] = {"fast", "reads come from the counter"},
    [FASTCLOCK_REASON_DISABLED] = {"disabled", "FASTCLOCK_SEGMENT is empty"},
    [FASTCLOCK_REASON_UNSUPPORTED] = {"unsupported", "this architecture has no known counter"},
    [FASTCLOCK_REASON_SEGMENT_MISSING] = {"segment_missing", "the segment is missing"},
    [FASTCLOCK_REASON_SEGMENT_UNREADABLE] = {"segment_unreadable", "the segment cannot be read"},
    [FASTCLOCK_REASON_SEGMENT_NOT_A_FILE] = {"segment_not_a_file",
                                             "the segment is not a regular file"},
    [FASTCLOCK_REASON_SEGMENT_SHORT] = {"segment_short", "the segment is empty or too short"},
    [FASTCLOCK_REASON_SEGMENT_FOREIGN] = {"segment_foreign", "the file is not a fastclock segment"},
    [FASTCLOCK_REASON_SEGMENT_NEWER] = {"segment_newer",
                                        "the segment's layout is newer than this library"},
    [FASTCLOCK_REASON_SEGMENT_WRITABLE] = {"segment_writable",
                                           "users other than its owner can write the segment"},
    [FASTCLOCK_REASON_NO_RESOURCES] = {"no_resources",
                                       "the process is out of descriptors or address space"},
    [FASTCLOCK_REASON_CLOCKS_DISAGREE] = {"clocks_disagree",
                                          "the segment disagrees with this process's clocks"},
    [FASTCLOCK_REASON_DAEMON_SILENT] = {"daemon_silent", "the daemon is stopped, stalled or dead"},
    [FASTCLOCK_REASON_CALIBRATING] = {"calibrating", "the daemon has not published this epoch"},
    [FASTCLOCK_REASON_COUNTER_OFF] = {"counter_off", "the daemon runs with Counter=off"},
    [FASTCLOCK_REASON_COUNTER_UNFIT] = {"counter_unfit", "the counter is unfit on this host"},
    [FASTCLOCK_REASON_TEST_CLOCK] = {"test_clock", "a test has taken over this process's clock"},
    [FASTCLOCK_REASON_UNKNOWN_FLAG] = {"unknown_flag",
                                       "this library does not know one of the flags"},
    [FASTCLOCK_REASON_PROGRAM_CLOCK] = {"program_clock",
                                        "the program defines its own clock_gettime"},
    [FASTCLOCK_REASON_NO_RETRY] = {"no_retry", "the program has asked that no file be opened"},
};

static enum fastclock_reason reason_from_daemon(const struct fastclock_segment *segment,
                                                const struct reading *reading)
{
    const struct fastclock_report *report = &segment->report;
    const int64_t silent_ns =
        ns_minus(system_clock_ns(CLOCK_MONOTONIC), FASTCLOCK_LOAD(report->heartbeat_ns));
    const uint32_t verdict = FASTCLOCK_LOAD(report->verdict);
    const bool counter_used = FASTCLOCK_LOAD(report->counter_used);
    const bool joined = state_of(reading->gate) == FOLLOWING;

    if (FASTCLOCK_LOAD(report->pid) == 0)
        return FASTCLOCK_REASON_DAEMON_SILENT;
    if (reading->clamp.state == CLAMP_DAMAGED || silent_ns < -FURTHEST_AHEAD_NS ||
        (!joined && !fastclock_clocks_agree(segment)))
        return FASTCLOCK_REASON_CLOCKS_DISAGREE;
    if (silent_ns > (counter_used ? BUSY_SILENCE_NS : IDLE_SILENCE_NS))
        return FASTCLOCK_REASON_DAEMON_SILENT;
    if (counter_used || verdict == FASTCLOCK_VERDICT_PENDING)
        return FASTCLOCK_REASON_CALIBRATING;
    return verdict == FASTCLOCK_VERDICT_OFF ? FASTCLOCK_REASON_COUNTER_OFF
                                            : FASTCLOCK_REASON_COUNTER_UNFIT;
}

enum fastclock_reason fastclock_daemons_reason(const struct fastclock_segment *segment)
{
    return reason_from_daemon(segment, &(struct reading){.clamp.state = CLAMP_NONE});
}

static enum fastclock_reason reason_for(const struct reader *reader, const struct reading *reading)
{
    const enum fastclock_reason file_reason = FASTCLOCK_LOAD(reader->file_reason);

    if (reading->fast)
        return FASTCLOCK_REASON_FAST;
    if (reading->gate & GATE_TEST_CLOCK)
        return FASTCLOCK_REASON_TEST_CLOCK;
    if (file_reason != FASTCLOCK_REASON_FAST)
        return file_reason;
    if (state_of(reading->gate) == DETACHED)
        return FASTCLOCK_REASON_CALIBRATING; /* another thread is in the middle of attaching */
    return reason_from_daemon(segment_of(reader), reading);
}

enum fastclock_reason fastclock_reader_reason(struct reader *reader)
{
    struct reading reading;

    fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &reading);
    return reason_for(reader, &reading);
}

/* Brackets the kernel's clock between two counter reads, as the daemon's samples do. False if the
 * slot ended first. */
static bool measure_slot(const struct fastclock_slot *slot, struct fastclock_status_info *status)
{
    int64_t narrowest_ns = INT64_MAX;

    for (int attempt = 0; attempt < DISTANCE_TRIES; attempt++) {
        const uint64_t before = fastclock_system_counter();
        const int64_t kernel_ns = system_clock_ns(CLOCK_MONOTONIC);
        const uint64_t after = fastclock_system_counter();
        if (before < slot_begin(slot) || after < before || after > slot_end(slot))
            break;

        const int64_t before_ns = slot_monotonic_ns(slot, before);
        const int64_t width_ns = slot_monotonic_ns(slot, after) - before_ns;
        if (width_ns < narrowest_ns) {
            const int64_t least_ns = ns_minus(before_ns, kernel_ns);
            narrowest_ns = width_ns;
            status->distance_ns = ns_plus(least_ns, width_ns / 2);
            status->error_bound_ns = later_of(ns_plus(least_ns, width_ns), ns_minus(0, least_ns));
        }
    }
    return narrowest_ns != INT64_MAX;
}

/* When reads do not come from the counter, they differ from the kernel's time only by how far they
 * are being clamped above or below it. */
static void measure_clamped(struct reader *reader, struct fastclock_status_info *status)
{
    const int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    const int64_t clamped_ns = fastclock_full_read_ns(reader, FASTCLOCK_MONOTONIC);
    const int64_t after_ns = system_clock_ns(CLOCK_MONOTONIC);

    status->distance_ns =
        ns_minus(clamped_ns, earlier_of(later_of(clamped_ns, before_ns), after_ns));
    status->error_bound_ns =
        later_of(ns_minus(clamped_ns, before_ns), ns_minus(after_ns, clamped_ns));
}

void fastclock_reader_status(struct reader *reader, struct fastclock_status_info *status)
{
    struct reading reading;

    fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &reading);
    *status = (struct fastclock_status_info){
        .source = reading.fast ? FASTCLOCK_SOURCE_COUNTER : FASTCLOCK_SOURCE_KERNEL,
        .reason = reason_for(reader, &reading),
    };
    if (state_of(reading.gate) == DETACHED || (reading.gate & GATE_TEST_CLOCK))
        return;

    const bool is_kernels = reading.is_kernels || reading.clamp.state == CLAMP_DAMAGED;
    if (!is_kernels && !(reading.fast && measure_slot(&reading.clamp.slot, status)))
        measure_clamped(reader, status);
    if (reading.fast)
        status->error_bound_ns = later_of(status->error_bound_ns, reading.clamp.slot.error_ns);

    const struct fastclock_report *report = &segment_of(reader)->report;
    if (reading.fast && reading.steady_mult)
        status->counter_hz = ((uint64_t)NS_PER_S << FASTCLOCK_SHIFT) / reading.steady_mult;
    for (size_t i = 0; i < sizeof status->detail - 1; i++)
        status->detail[i] = FASTCLOCK_LOAD(report->reason[i]);
}

const char *fastclock_reason_name(enum fastclock_reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) ? reasons[reason].name : "unknown";
}

const char *fastclock_reason_text(enum fastclock_reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) ? reasons[reason].text : "the reason is unknown";
}
