#include "tracker.h"

#include "publish.h"

/* Boottime's offset is sampled, so it is not quite 0 on a host that has never slept. */
#define SHORTEST_SUSPEND_NS NS_PER_MS
/* In a longer absence, a leap second could have been both announced and made. */
#define LONGEST_ABSENCE_NS (300 * NS_PER_S)

/* What may have happened before this daemon started, beyond what its witnesses will show. */
static enum disturbance start(struct utc_memory *memory, const struct fastclock_segment *segment,
                              const struct witnesses *now, int64_t raw_ns)
{
    const enum recall recall = utc_recall(segment, memory);

    if (recall == RECALLED)
        return raw_ns - memory->saved_at_ns > LONGEST_ABSENCE_NS ? INTERRUPTED : UNDISTURBED;
    memory->witnesses = *now;
    /* A step shows in the kernel, but a time daemon's bound from before a suspend does not. */
    return recall == UNREADABLE || now->boottime_offset_ns > SHORTEST_SUSPEND_NS ||
                   segment->report.counter_jumps > 0
               ? INTERRUPTED
               : UNDISTURBED;
}

void utc_track(struct utc_tracker *tracker, const struct calibrator *calibrator,
               const struct utc_inputs *inputs)
{
    struct fastclock_segment *segment = calibrator->segment;
    struct utc_memory *memory = &tracker->memory;
    struct estimator *estimator = &memory->estimator;

    if (!calibrator->has_offsets) {
        utc_withdraw(segment, FASTCLOCK_DOUBT_AWAITS_UPDATE);
        return;
    }

    /* Before the witnesses: the interval must not be for a time after a pause that they missed. */
    const int64_t raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    const struct witnesses now = {
        .realtime_offset_ns = segment->timeline.offset_ns[FASTCLOCK_REALTIME],
        .boottime_offset_ns = segment->timeline.offset_ns[FASTCLOCK_BOOTTIME],
        .has_vmclock = inputs->disruption_marker != NULL,
        .disruption_marker =
            inputs->disruption_marker ? FASTCLOCK_LOAD(*inputs->disruption_marker) : 0,
        .rtc = inputs->rtc,
    };
    if (!tracker->has_started)
        estimator_disturb(estimator, start(memory, segment, &now, raw_ns), raw_ns);
    tracker->has_started = true;

    const enum disturbance disturbance =
        inputs->counter_jumped ? INTERRUPTED : disturbance_between(&memory->witnesses, &now);
    memory->witnesses = now;
    estimator_configure(estimator, &inputs->settings);
    estimator_disturb(estimator, disturbance, raw_ns);
    /* A report with another offset was made on the other side of a step. */
    if (inputs->report && inputs->report->realtime_offset_ns == now.realtime_offset_ns) {
        estimator_take(estimator, inputs->report, raw_ns);
        tracker->source = inputs->report->source;
    }

    const struct utc_interval interval = estimator_interval(estimator, raw_ns);
    if (inputs->report || disturbance != UNDISTURBED) {
        memory->saved_at_ns = raw_ns;
        utc_save(segment, memory);
        FASTCLOCK_STORE(segment->truth.source, tracker->source);
    }
    if (interval.state == FASTCLOCK_SYNC_UNKNOWN)
        utc_withdraw(segment, estimator->doubt);
    else
        utc_publish(calibrator, &interval, raw_ns);
}
