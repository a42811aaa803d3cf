#include "keeper.h"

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
/* The inline read picks a slot by the counter's low 32 bits. */
#define MOST_EPOCH_CYCLES (UINT64_C(1) << 31)

static void count(uint64_t *total, uint64_t more) // NOLINT(readability-non-const-parameter)
{
    FASTCLOCK_STORE(*total, *total + more);
}

void keeper_start(struct keeper *keeper, struct fastclock_segment *segment)
{
    struct fastclock_slot newest;

    *keeper = (struct keeper){.segment = segment};
    if (publisher_newest(segment, &newest))
        history_record_if_missing(segment, &newest);
    if (segment->report.started_ns != 0)
        count(&segment->report.restarts, 1);
    FASTCLOCK_STORE(segment->report.started_ns, host_clock_ns(CLOCK_MONOTONIC));
}

void keeper_configure(struct keeper *keeper, const struct fitness *fitness,
                      int64_t longest_epoch_ns)
{
    struct fastclock_report *report = &keeper->segment->report;

    if (longest_epoch_ns != keeper->longest_epoch_ns) {
        keeper->epoch_cycles = 0;
        keeper->published_until = 0;
    }
    keeper->longest_epoch_ns = longest_epoch_ns;
    keeper->fitness = *fitness;
    for (size_t i = 0; i < sizeof report->reason; i++)
        FASTCLOCK_STORE(report->reason[i], fitness->reason[i]);
    FASTCLOCK_STORE(report->verdict, fitness->verdict);
    FASTCLOCK_STORE(report->counter_used, fitness->usable);
}

static bool follow_offsets(struct keeper *keeper, struct keeper_events *events)
{
    const int64_t *published_ns = keeper->segment->timeline.offset_ns;
    int64_t offset_ns[FASTCLOCK_CLOCKS];

    memcpy(offset_ns, published_ns, sizeof offset_ns);
    if (!sample_offsets(offset_ns))
        return false;
    /* The first offsets are published even if they look unchanged, since the previous daemon may
     * have died halfway through publishing a step. */
    if (keeper->has_offsets && memcmp(offset_ns, published_ns, sizeof offset_ns) == 0)
        return true;

    if (keeper->has_offsets) {
        for (int clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
            events->step_ns[clock] = ns_minus(offset_ns[clock], published_ns[clock]);
        count(&keeper->segment->report.steps, 1);
    }
    publisher_set_offsets(keeper->segment, offset_ns);
    keeper->has_offsets = true;
    return true;
}

static void recalibrate(struct keeper *keeper)
{
    keeper->servo = (struct servo){0};
    keeper->epoch_cycles = 0;
    keeper->published_until = 0;
}

/* Slots that a jump has made stale are withdrawn. After a smaller one they run out: holding
 * readers at the end of the last would put them further from the kernel than the jump did. */
static bool notice_jump(struct keeper *keeper, const struct sample *now)
{
    const struct sample raw = sample_clock(CLOCK_MONOTONIC_RAW);
    const bool jumped = jump_detected(&keeper->jumps, &raw);
    const bool stale = publisher_ring_is_stale(keeper->segment, now);

    if (stale)
        publisher_withdraw(keeper->segment, now->ns);
    if (!jumped && !stale)
        return false;
    count(&keeper->segment->report.counter_jumps, 1);
    recalibrate(keeper);
    keeper->awaits_verdict = true;
    return true;
}

static uint64_t epoch_cycles_for(const struct keeper *keeper)
{
    const double most_cycles = (double)keeper->longest_epoch_ns / keeper->jumps.ns_per_cycle;
    uint64_t cycles = MOST_EPOCH_CYCLES;

    while (cycles > LEAD_DIVISOR && (double)cycles > most_cycles)
        cycles /= 2;
    return cycles;
}

struct plan {
    uint64_t begin; /* of the next epoch to publish */
    uint64_t due;   /* the counter value from which it may be */
};

static struct plan plan_next(const struct keeper *keeper, uint64_t counter)
{
    const uint64_t cycles = keeper->epoch_cycles;
    const uint64_t lead = cycles / LEAD_DIVISOR;
    struct fastclock_slot newest;
    uint64_t earliest = counter + lead;

    if (publisher_newest(keeper->segment, &newest) && slot_end(&newest) > earliest)
        earliest = slot_end(&newest);

    const uint64_t begin = (earliest + cycles - 1) & ~(cycles - 1);
    const uint64_t free_at = publisher_free_at(keeper->segment, begin, cycles);
    const uint64_t epoch_before = begin - cycles;
    return (struct plan){begin, free_at > epoch_before ? free_at : epoch_before};
}

/* Where the epoch's line starts. False if readers are still held too far ahead of the kernel. */
static bool choose_base(const struct keeper *keeper, uint64_t begin, int64_t *base_ns)
{
    const int64_t kernel_ns = servo_predict_ns(&keeper->servo, begin);
    const int64_t length_ns =
        servo_predict_ns(&keeper->servo, begin + keeper->epoch_cycles) - kernel_ns;
    int64_t floor_ns = keeper->segment->timeline.floor_ns;
    struct fastclock_slot newest;
    bool adjoins = false;

    if (publisher_newest(keeper->segment, &newest)) {
        floor_ns = later_of(floor_ns, slot_end_ns(&newest));
        adjoins = slot_end(&newest) == begin && kernel_ns - floor_ns < length_ns / 2;
    }
    *base_ns = adjoins ? floor_ns : later_of(floor_ns, kernel_ns);
    return *base_ns - kernel_ns < length_ns / 2;
}

static void publish(struct keeper *keeper, uint64_t begin, uint64_t sampled_at,
                    struct keeper_events *events)
{
    struct fastclock_report *report = &keeper->segment->report;
    /* Until the commit, readers may be taking the kernel's time. So commit within 3/4 of the time
     * from sample to epoch: a kernel running up to 4/3 as fast has then not reached the base. */
    const uint64_t deadline = begin - (begin - sampled_at) / 4;
    int64_t base_ns;

    if (!choose_base(keeper, begin, &base_ns))
        return;
    const struct line line = servo_steer(&keeper->servo, begin, keeper->epoch_cycles, base_ns);
    FASTCLOCK_STORE(report->steady_mult, servo_steady_mult(&keeper->servo));
    if (!publisher_publish(keeper->segment, &line, deadline))
        return;

    if (keeper->published_until != 0 && begin > keeper->published_until) {
        events->missed_epochs = (begin - keeper->published_until) / line.cycles;
        count(&report->missed_epochs, events->missed_epochs);
    }
    keeper->published_until = begin + line.cycles;
}

static int64_t keep_time(struct keeper *keeper, const struct sample *now,
                         struct keeper_events *events)
{
    const double epoch_ns = (double)keeper->epoch_cycles * keeper->jumps.ns_per_cycle;
    const int64_t stall_ns = later_of((int64_t)(STALL_EPOCHS * epoch_ns), SHORTEST_STALL_NS);
    const bool was_locked = servo_is_locked(&keeper->servo);

    if (keeper->epoch_cycles == 0 && keeper->jumps.confirmed)
        keeper->epoch_cycles = epoch_cycles_for(keeper);
    if (keeper->epoch_cycles == 0) {
        servo_add(&keeper->servo, now, stall_ns);
        return now->ns + RETRY_NS;
    }

    /* A locked servo gets one sample an epoch, so that it can fall back on the last two. */
    struct plan plan = plan_next(keeper, now->counter);
    if (!was_locked || now->counter >= plan.due)
        servo_add(&keeper->servo, now, stall_ns);
    if (!servo_is_locked(&keeper->servo))
        return now->ns + RETRY_NS;
    if (now->counter >= plan.due) {
        publish(keeper, plan.begin, now->counter, events);
        plan = plan_next(keeper, now->counter);
    }
    return now->counter >= plan.due ? now->ns + RETRY_NS
                                    : servo_predict_ns(&keeper->servo, plan.due) + OVERSLEEP_NS;
}

int64_t keeper_wake(struct keeper *keeper, struct keeper_events *events)
{
    const int64_t woke_ns = host_clock_ns(CLOCK_MONOTONIC);

    FASTCLOCK_STORE(keeper->segment->report.heartbeat_ns, woke_ns);
    if (!follow_offsets(keeper, events))
        return woke_ns + SOON_NS;
    /* Stale slots wait for the first verdict, so that their withdrawal is counted as a jump. */
    if (!FASTCLOCK_HAS_COUNTER || keeper->fitness.verdict == FASTCLOCK_VERDICT_PENDING)
        return woke_ns + LONGEST_SLEEP_NS;

    const struct sample now = sample_clock(CLOCK_MONOTONIC);
    if (!sample_is_sharp(&now, &keeper->usual_uncertainty_cycles))
        return now.ns + RETRY_NS;
    if (!keeper->fitness.usable && keeper->fitness.verdict != FASTCLOCK_VERDICT_CORES_DIFFER) {
        /* An unfit counter may jump all the time, which is no news. */
        if (publisher_ring_is_stale(keeper->segment, &now))
            publisher_withdraw(keeper->segment, now.ns);
        keeper->jumps = (struct jump_detector){0};
    } else if (notice_jump(keeper, &now)) {
        events->counter_jumped = true;
        return now.ns + SOON_NS;
    }
    if (!keeper->fitness.usable || keeper->awaits_verdict) {
        recalibrate(keeper);
        return woke_ns + LONGEST_SLEEP_NS;
    }
    return earlier_of(keep_time(keeper, &now, events), now.ns + LONGEST_SLEEP_NS);
}

bool keeper_clients_are_fast(const struct keeper *keeper)
{
    const uint64_t counter = host_counter();

    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        if (counter >= slot_begin(&keeper->segment->ring[i]) &&
            counter < slot_end(&keeper->segment->ring[i]))
            return true;
    return false;
}
