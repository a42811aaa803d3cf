#include "calibrator.h"

#include <math.h>

#include "common/slot.h"
#include "history.h"
#include "publisher.h"

/* Between samples while calibrating, and before trying again after a disturbed one. */
#define RETRY_NS NS_PER_MS
/* The shortest sleep. It is not 0, because a real-time daemon that never slept would take its core
 * from every other task. */
#define SOON_NS (100 * NS_PER_US)
/* Sleep this much past an epoch's start, so as not to wake just before it. */
#define OVERSLEEP_NS (20 * NS_PER_US)
/* An epoch that begins within 1/32 of its length is too close to publish. */
#define LEAD_DIVISOR 32
/* A gap between samples of more than this many epochs is a stall. The kernel may have changed its
 * rate in any way meanwhile, so the older samples are not trusted. */
#define STALL_EPOCHS 1.5
#define SHORTEST_STALL_NS (8 * NS_PER_MS)
#define LEAST_GAIN_NS (25 * NS_PER_MS)
/* The inline read picks a slot by the counter's low 32 bits. */
#define MOST_EPOCH_CYCLES (UINT64_C(1) << 31)

static void count(uint64_t *total, uint64_t more) // NOLINT(readability-non-const-parameter)
{
    FASTCLOCK_STORE(*total, *total + more);
}

void calibrator_start(struct calibrator *calibrator, struct fastclock_segment *segment,
                      uint32_t history_capacity)
{
    struct calibrator fresh = {.segment = segment, .history_capacity = history_capacity};
    struct fastclock_slot newest;

    /* Boottime's offset is sampled, and a new sample would pass for a short suspend. */
    memcpy(fresh.offset_ns,
           calibrator->has_offsets ? calibrator->offset_ns : segment->timeline.offset_ns,
           sizeof fresh.offset_ns);
    *calibrator = fresh;
    if (publisher_newest(segment, &newest))
        history_record_if_missing(segment, history_capacity, &newest);
    if (segment->report.started_ns != 0)
        count(&segment->report.restarts, 1);
    FASTCLOCK_STORE(segment->report.started_ns, host_clock_ns(CLOCK_MONOTONIC));
}

void calibrator_configure(struct calibrator *calibrator, const struct fitness *fitness,
                          int64_t longest_epoch_ns)
{
    struct fastclock_report *report = &calibrator->segment->report;

    if (longest_epoch_ns != calibrator->longest_epoch_ns) {
        calibrator->epoch_cycles = 0;
        calibrator->published_until = 0;
    }
    calibrator->longest_epoch_ns = longest_epoch_ns;
    calibrator->fitness = *fitness;
    for (size_t i = 0; i < sizeof report->reason; i++)
        FASTCLOCK_STORE(report->reason[i], fitness->reason[i]);
    FASTCLOCK_STORE(report->verdict, fitness->verdict);
    FASTCLOCK_STORE(report->kernel_call_is_slow, fitness->kernel_call_is_slow);
    FASTCLOCK_STORE(report->counter_used, fitness->usable);
}

static bool follow_offsets(struct calibrator *calibrator, struct calibrator_events *events)
{
    int64_t offset_ns[FASTCLOCK_CLOCKS];

    memcpy(offset_ns, calibrator->offset_ns, sizeof offset_ns);
    if (!sample_offsets(offset_ns))
        return false;
    if (calibrator->has_offsets &&
        memcmp(offset_ns, calibrator->offset_ns, sizeof offset_ns) != 0) {
        for (int clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
            events->step_ns[clock] = ns_minus(offset_ns[clock], calibrator->offset_ns[clock]);
        count(&calibrator->segment->report.steps, 1);
    }
    /* The first offsets are published even if they look unchanged, since the previous daemon may
     * have died halfway through publishing a step. */
    if (!calibrator->has_offsets ||
        memcmp(offset_ns, calibrator->segment->timeline.offset_ns, sizeof offset_ns) != 0)
        publisher_set_offsets(calibrator->segment, calibrator->history_capacity, offset_ns);
    memcpy(calibrator->offset_ns, offset_ns, sizeof offset_ns);
    calibrator->has_offsets = true;
    return true;
}

static void recalibrate(struct calibrator *calibrator)
{
    calibrator->servo = (struct servo){0};
    calibrator->epoch_cycles = 0;
    calibrator->published_until = 0;
}

/* Slots that a jump has made stale are withdrawn. After a smaller one they run out: clamping
 * readers at the end of the last would put them further from the kernel than the jump did. */
static bool notice_jump(struct calibrator *calibrator, const struct sample *now)
{
    const struct sample raw = sample_clock(CLOCK_MONOTONIC_RAW);
    const bool jumped = jump_detected(&calibrator->jumps, &raw);
    const bool stale = publisher_ring_is_stale(calibrator->segment, now);

    if (stale)
        publisher_withdraw(calibrator->segment, calibrator->history_capacity, now->ns);
    if (!jumped && !stale)
        return false;
    count(&calibrator->segment->report.counter_jumps, 1);
    recalibrate(calibrator);
    calibrator->awaits_verdict = true;
    return true;
}

/* Some hypervisors let the counter run on through a pause. That shows even if the counter is unfit,
 * provided that it had been keeping a steady rate. */
static int64_t sudden_gain_ns(struct jump_detector *jumps)
{
    const struct sample raw = sample_clock(CLOCK_MONOTONIC_RAW);
    const double gained_ns = cycles_between(&jumps->last, &raw) * jumps->ns_per_cycle -
                             (double)(raw.ns - jumps->last.ns);
    const bool was_steady = jumps->confirmed;

    return jump_detected(jumps, &raw) && was_steady && gained_ns > LEAST_GAIN_NS
               ? (int64_t)fmin(gained_ns, 1e18)
               : 0;
}

static uint64_t epoch_cycles_for(const struct calibrator *calibrator)
{
    const double most_cycles =
        (double)calibrator->longest_epoch_ns / calibrator->jumps.ns_per_cycle;
    uint64_t cycles = MOST_EPOCH_CYCLES;

    while (cycles > LEAD_DIVISOR && (double)cycles > most_cycles)
        cycles /= 2;
    return cycles;
}

struct plan {
    uint64_t begin; /* of the next epoch to publish */
    uint64_t due;   /* the counter value from which it may be */
};

static struct plan plan_next(const struct calibrator *calibrator, uint64_t counter)
{
    const uint64_t cycles = calibrator->epoch_cycles;
    const uint64_t lead = cycles / LEAD_DIVISOR;
    struct fastclock_slot newest;
    uint64_t earliest = counter + lead;

    if (publisher_newest(calibrator->segment, &newest) && slot_end(&newest) > earliest)
        earliest = slot_end(&newest);

    const uint64_t begin = (earliest + cycles - 1) & ~(cycles - 1);
    const uint64_t free_at = publisher_free_at(calibrator->segment, begin, cycles);
    const uint64_t epoch_before = begin - cycles;
    return (struct plan){begin, free_at > epoch_before ? free_at : epoch_before};
}

/* Where the epoch's line starts. False if readers are still clamped too far ahead of the kernel. */
static bool choose_base(const struct calibrator *calibrator, uint64_t begin, int64_t *base_ns)
{
    const int64_t kernel_ns = servo_predict_ns(&calibrator->servo, begin);
    const int64_t length_ns =
        servo_predict_ns(&calibrator->servo, begin + calibrator->epoch_cycles) - kernel_ns;
    int64_t floor_ns = calibrator->segment->timeline.floor_ns;
    struct fastclock_slot newest;
    bool adjoins = false;

    if (publisher_newest(calibrator->segment, &newest)) {
        floor_ns = later_of(floor_ns, slot_end_ns(&newest));
        adjoins = slot_end(&newest) == begin && kernel_ns - floor_ns < length_ns / 2;
    }
    *base_ns = adjoins ? floor_ns : later_of(floor_ns, kernel_ns);
    return *base_ns - kernel_ns < length_ns / 2;
}

static void publish(struct calibrator *calibrator, uint64_t begin, uint64_t sampled_at,
                    struct calibrator_events *events)
{
    struct fastclock_report *report = &calibrator->segment->report;
    /* Until the commit, readers may be taking the kernel's time. So commit within 3/4 of the time
     * from sample to epoch: a kernel running up to 4/3 as fast has then not reached the base. */
    const uint64_t deadline = begin - (begin - sampled_at) / 4;
    int64_t base_ns;

    if (!choose_base(calibrator, begin, &base_ns))
        return;
    const struct line line =
        servo_steer(&calibrator->servo, begin, calibrator->epoch_cycles, base_ns);
    FASTCLOCK_STORE(report->steady_mult, servo_steady_mult(&calibrator->servo));
    if (!publisher_publish(calibrator->segment, calibrator->history_capacity, &line, deadline))
        return;

    if (calibrator->published_until != 0 && begin > calibrator->published_until) {
        events->missed_epochs = (begin - calibrator->published_until) / line.cycles;
        count(&report->missed_epochs, events->missed_epochs);
    }
    calibrator->published_until = begin + line.cycles;
}

static int64_t calibrate(struct calibrator *calibrator, const struct sample *now,
                         struct calibrator_events *events)
{
    const double epoch_ns = (double)calibrator->epoch_cycles * calibrator->jumps.ns_per_cycle;
    const int64_t stall_ns = later_of((int64_t)(STALL_EPOCHS * epoch_ns), SHORTEST_STALL_NS);
    const bool was_locked = servo_is_locked(&calibrator->servo);

    if (calibrator->epoch_cycles == 0 && calibrator->jumps.confirmed)
        calibrator->epoch_cycles = epoch_cycles_for(calibrator);
    if (calibrator->epoch_cycles == 0) {
        servo_add(&calibrator->servo, now, stall_ns);
        return now->ns + RETRY_NS;
    }

    /* A locked servo gets one sample an epoch, so that it can fall back on the last two. */
    struct plan plan = plan_next(calibrator, now->counter);
    if (!was_locked || now->counter >= plan.due)
        servo_add(&calibrator->servo, now, stall_ns);
    if (!servo_is_locked(&calibrator->servo))
        return now->ns + RETRY_NS;
    if (now->counter >= plan.due) {
        publish(calibrator, plan.begin, now->counter, events);
        plan = plan_next(calibrator, now->counter);
    }
    return now->counter >= plan.due ? now->ns + RETRY_NS
                                    : servo_predict_ns(&calibrator->servo, plan.due) + OVERSLEEP_NS;
}

int64_t calibrator_run(struct calibrator *calibrator, struct calibrator_events *events)
{
    const int64_t woke_ns = host_clock_ns(CLOCK_MONOTONIC);

    if (!follow_offsets(calibrator, events))
        return woke_ns + SOON_NS;
    /* After the offsets: a client takes them to be at least as new as the heartbeat. */
    FASTCLOCK_STORE(calibrator->segment->report.heartbeat_ns, woke_ns);
    /* Stale slots wait for the first verdict, so that their withdrawal is counted as a jump. */
    if (!FASTCLOCK_HAS_COUNTER || calibrator->fitness.verdict == FASTCLOCK_VERDICT_PENDING)
        return woke_ns + LONGEST_SLEEP_NS;

    const struct sample now = sample_clock(CLOCK_MONOTONIC);
    if (!sample_is_usable(&now, &calibrator->usual_uncertainty_cycles))
        return now.ns + RETRY_NS;
    if (!calibrator->fitness.usable &&
        calibrator->fitness.verdict != FASTCLOCK_VERDICT_CORES_DIFFER) {
        /* An unfit counter may jump all the time, so its jumps are neither counted nor logged. */
        if (publisher_ring_is_stale(calibrator->segment, &now))
            publisher_withdraw(calibrator->segment, calibrator->history_capacity, now.ns);
        events->counter_gained_ns = sudden_gain_ns(&calibrator->jumps);
    } else if (notice_jump(calibrator, &now)) {
        events->counter_jumped = true;
        return now.ns + SOON_NS;
    }
    if (!calibrator->fitness.usable || calibrator->awaits_verdict) {
        recalibrate(calibrator);
        return woke_ns + LONGEST_SLEEP_NS;
    }
    return earlier_of(calibrate(calibrator, &now, events), now.ns + LONGEST_SLEEP_NS);
}

bool calibrator_has_live_slot(const struct calibrator *calibrator)
{
    const uint64_t counter = host_counter();

    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        if (counter >= slot_begin(&calibrator->segment->ring[i]) &&
            counter < slot_end(&calibrator->segment->ring[i]))
            return true;
    return false;
}
