#include "tracker.h"

#include <math.h>

#include "common/slot.h"

/* Boottime's offset is sampled, so it is not quite 0 on a host that has never slept. */
#define SHORTEST_SUSPEND_NS NS_PER_MS
/* In a longer absence, a leap second could have been both announced and made. */
#define LONGEST_ABSENCE_NS (300 * NS_PER_S)
/* As long as the slots would last, with some to spare for a late wake-up. */
#define COUNTER_LIFE_EPOCHS 3
/* The daemon and the reader each drop fractions of a nanosecond. */
#define ROUNDING_NS 3
/* With a sample each second, the next has come by then. */
#define NEXT_SAMPLE_NS (2200 * NS_PER_MS)
/* One pause can show in several witnesses, the slowest of them this much later. */
#define SAME_PAUSE_NS (3 * NS_PER_S)
/* A pause can pass for the kernel's setting of the RTC at first, and so be older than it seems. */
#define PAUSE_DATING_NS (2 * NS_PER_S)

/* Change this with any change to struct utc_memory or its meaning. */
#define MEMORY_FORMAT UINT64_C(4)

#define MEMORY_BYTES offsetof(struct utc_memory, estimator.anchors)
#define MEMORY_WORDS (MEMORY_BYTES / sizeof(uint64_t))

/* The segment's two arrays for this adjoin. The checksum comes first. */
#define MEMORY_AT offsetof(struct fastclock_segment, daemon_memory[1])
_Static_assert(MEMORY_AT + MEMORY_BYTES <= offsetof(struct fastclock_segment, errors),
               "the segment has no room for it");

enum recall {
    NOTHING_SAVED,
    UNREADABLE, /* its writer died in the middle, or was of a release that saves something else */
    RECALLED
};

/* Never 0. */
static uint64_t checksum(const uint64_t *words)
{
    uint64_t sum = MEMORY_FORMAT;

    for (size_t i = 0; i < MEMORY_WORDS; i++) {
        sum = (sum ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum | 1;
}

static void save_memory(struct fastclock_segment *segment, const struct utc_memory *memory)
{
    uint64_t words[MEMORY_WORDS];

    memcpy(words, memory, sizeof words);
    FASTCLOCK_STORE(segment->daemon_memory[0], checksum(words));
    memcpy((char *)segment + MEMORY_AT, words, sizeof words);
}

static enum recall recall_memory(const struct fastclock_segment *segment, struct utc_memory *memory)
{
    uint64_t words[MEMORY_WORDS];

    memcpy(words, (const char *)segment + MEMORY_AT, sizeof words);
    if (segment->daemon_memory[0] == 0)
        return NOTHING_SAVED;
    if (segment->daemon_memory[0] != checksum(words))
        return UNREADABLE;
    memcpy(memory, words, sizeof words);
    return RECALLED;
}

struct pause_watch utc_saved_watch(const struct fastclock_segment *segment)
{
    struct utc_memory memory = {0};

    recall_memory(segment, &memory);
    return memory.witnesses.watch;
}

/* Into the copy that readers are not using, so that none is turned away meanwhile. */
static void publish(struct fastclock_segment *segment, const struct fastclock_bound *bound)
{
    const uint64_t sequence = segment->truth.sequence + 1;
    uint64_t *shared = (uint64_t *)&segment->truth.bounds[sequence % 2];
    uint64_t words[sizeof *bound / sizeof *shared];

    memcpy(words, bound, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        FASTCLOCK_STORE(shared[i], words[i]);
    FASTCLOCK_STORE(segment->truth.sequence, sequence);
}

void utc_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt)
{
    const struct fastclock_bound *present = &segment->truth.bounds[segment->truth.sequence % 2];

    if (present->state != FASTCLOCK_SYNC_UNKNOWN || present->doubt != doubt)
        publish(segment, &(struct fastclock_bound){.doubt = doubt});
}

/* The same interval along the counter, for the inline read. It starts at the calibrator's last
 * sample of raw, a little before the interval's own time. */
static void add_counter_form(struct fastclock_bound *bound, const struct utc_interval *interval,
                             const struct calibrator *calibrator)
{
    const struct jump_detector *counter = &calibrator->jumps;
    const struct sample *sample = &counter->last;
    const double back_ns = (double)(bound->raw_ns - sample->ns);
    const double blur_ns =
        (sample->uncertainty_cycles + sample->step_cycles + 1) * counter->ns_per_cycle;
    const double mult = counter->ns_per_cycle * MULT_ONE;

    bound->cycle_begin = sample->counter;
    bound->cycles = COUNTER_LIFE_EPOCHS * calibrator->epoch_cycles;
    bound->cycle_earliest_ns =
        bound->earliest_ns - (int64_t)ceil(back_ns * interval->earliest_rate + blur_ns);
    bound->cycle_latest_ns =
        bound->latest_ns - (int64_t)floor(back_ns * interval->latest_rate - blur_ns);
    bound->earliest_mult =
        (uint64_t)floor(mult * interval->earliest_rate * (1 - counter->rate_error));
    bound->latest_mult = (uint64_t)ceil(mult * interval->latest_rate * (1 + counter->rate_error));
}

/* `interval` is known, and is for the raw time `raw_ns`, read after the calibrator ran. */
static void publish_interval(const struct calibrator *calibrator,
                             const struct utc_interval *interval, int64_t raw_ns)
{
    struct fastclock_bound bound = {
        .state = interval->state,
        .raw_ns = raw_ns,
        .life_ns = INTERVAL_LIFE_NS,
        .earliest_ns = ns_minus(interval->earliest_ns, ROUNDING_NS),
        .latest_ns = ns_plus(interval->latest_ns, ROUNDING_NS),
        .earliest_rate = (uint64_t)floor(interval->earliest_rate * MULT_ONE),
        .latest_rate = (uint64_t)ceil(interval->latest_rate * MULT_ONE),
        .realtime_offset_ns = calibrator->offset_ns[FASTCLOCK_REALTIME],
    };

    if (calibrator->epoch_cycles != 0 && calibrator->jumps.confirmed)
        add_counter_form(&bound, interval, calibrator);
    publish(calibrator->segment, &bound);
}

/* What may have happened before this daemon started, beyond what its witnesses will show. */
static enum disturbance start(struct utc_memory *memory, const struct fastclock_segment *segment,
                              const struct utc_inputs *inputs, const struct witnesses *now,
                              int64_t raw_ns)
{
    const enum recall recall = recall_memory(segment, memory);

    /* Nobody has asked the sources meanwhile, so their silence ends no dispute. */
    for (size_t row = 0; row < SOURCE_ROWS; row++)
        memory->estimator.sources[row].answered_at_ns += raw_ns - memory->saved_at_ns;
    if (recall == RECALLED)
        return raw_ns - memory->saved_at_ns > LONGEST_ABSENCE_NS ? INTERRUPTED : UNDISTURBED;
    memory->witnesses = *now;
    /* The clock may just have been stepped, and then a bound in the kernel is too small for
     * minutes. */
    if (!inputs->trusts_first_bound)
        memory->estimator.sources[KERNEL_ROW].disturbed_at_ns = raw_ns;
    /* A time daemon's last sample may be from before a suspend or a pause. */
    return recall == UNREADABLE || inputs->may_be_paused ||
                   now->boottime_offset_ns > SHORTEST_SUSPEND_NS ||
                   segment->report.counter_jumps > 0
               ? INTERRUPTED
               : UNDISTURBED;
}

/* Compares the witnesses with what they last showed. */
static enum disturbance watch(struct utc_tracker *tracker, const struct calibrator *calibrator,
                              const struct utc_inputs *inputs, int64_t raw_ns,
                              struct utc_events *events)
{
    struct utc_memory *memory = &tracker->memory;
    const struct witnesses now = {
        .realtime_offset_ns = calibrator->offset_ns[FASTCLOCK_REALTIME],
        .boottime_offset_ns = calibrator->offset_ns[FASTCLOCK_BOOTTIME],
        .has_vmclock = inputs->disruption_marker != NULL,
        .disruption_marker =
            inputs->disruption_marker ? FASTCLOCK_LOAD(*inputs->disruption_marker) : 0,
        .watch = *inputs->watch,
    };

    if (tracker->started_at_ns == 0) {
        tracker->started_at_ns = raw_ns;
        estimator_disturb(&memory->estimator,
                          start(memory, calibrator->segment, inputs, &now, raw_ns), raw_ns);
    }

    const bool was_stepped = now.realtime_offset_ns != memory->witnesses.realtime_offset_ns;
    const bool was_blind = now.watch.blind_spells != memory->witnesses.watch.blind_spells;
    struct pause pause = pause_between(&memory->witnesses, &now);
    const int64_t checked_at_ns = memory->witnesses.watch.checked_at_ns;
    memory->witnesses = now;
    if (!pause.kind && inputs->counter_jumped)
        pause.kind = "counter_jump";
    if (!pause.kind && inputs->may_be_paused && inputs->counter_gained_ns != 0)
        pause = (struct pause){"pause", inputs->counter_gained_ns};
    /* While true time is off, nothing watches for a pause. */
    if (inputs->is_off)
        return INTERRUPTED;
    if (pause.kind || (was_blind && checked_at_ns != 0))
        withdraw_since(&events->withdrawal,
                       (inputs->may_be_paused && checked_at_ns != 0 ? checked_at_ns : raw_ns) -
                           PAUSE_DATING_NS,
                       FASTCLOCK_DOUBT_PAUSE);
    if (!pause.kind)
        return was_blind ? INTERRUPTED : was_stepped ? STEPPED : UNDISTURBED;
    if (tracker->paused_at_ns == 0 || raw_ns - tracker->paused_at_ns > SAME_PAUSE_NS)
        events->pause = pause;
    tracker->paused_at_ns = raw_ns;
    return INTERRUPTED;
}

static void note_source(struct utc_tracker *tracker, enum fastclock_time_source source,
                        struct utc_events *events)
{
    events->source_changed = source != tracker->source && source != FASTCLOCK_TIME_SOURCE_NONE;
    tracker->source = source;
}

/* Less is better: the error of a source that is in touch; or else only whether it is. The source
 * that leads has its error halved, so that two alike do not take turns. */
static int64_t rank(const struct utc_tracker *tracker, const struct source_report *report,
                    int64_t raw_ns)
{
    const struct estimator *estimator = &tracker->memory.estimator;

    if (!report->is_in_touch || estimator_lacks_bound(estimator, report))
        return INT64_MAX;
    if (!anchor_exists(&estimator->anchors[report->row]))
        return INT64_MAX - 1;
    return anchor_at(&estimator->anchors[report->row], raw_ns, estimator->settings.max_drift)
               .error_ns /
           (report->row == tracker->leading_row ? 2 : 1);
}

/* The report that speaks for the interval, or says why there is none. */
static const struct source_report *leading_report(const struct utc_tracker *tracker,
                                                  const struct source_reports *reports,
                                                  int64_t raw_ns)
{
    const struct source_report *leader = reports->each;

    for (size_t i = 1; i < reports->count; i++)
        if (rank(tracker, &reports->each[i], raw_ns) < rank(tracker, leader, raw_ns))
            leader = &reports->each[i];
    return leader;
}

/* Another source may give the interval, and an operator still needs to know what PTP lacks. */
static void note_reference(struct utc_tracker *tracker, const struct source_report *leader,
                           const struct source_reports *reports, struct utc_events *events)
{
    const struct fastclock_reference *reference = &leader->reference;

    if (reference->source == FASTCLOCK_TIME_SOURCE_NONE)
        reference = &reports->each[0].reference;
    if (memcmp(reference, &tracker->reference, sizeof *reference) != 0 &&
        reference->source != FASTCLOCK_TIME_SOURCE_NONE)
        events->reference = &tracker->reference;
    tracker->reference = *reference;
}

static void take_reports(struct utc_tracker *tracker, const struct source_reports *reports,
                         int64_t raw_ns, struct utc_events *events)
{
    struct estimator *estimator = &tracker->memory.estimator;

    /* A report with another offset was made on the other side of a step, so it repeats no sample.
     */
    for (size_t i = 0; i < reports->count; i++) {
        if (reports->each[i].realtime_offset_ns != tracker->memory.witnesses.realtime_offset_ns) {
            estimator->provisional_until_ns = 0;
            return;
        }
    }

    const struct contradiction contradiction = estimator_take(estimator, reports, raw_ns);
    const struct source_report *leader = leading_report(tracker, reports, raw_ns);
    standing_take_reports(&tracker->memory.standing, reports, &contradiction, raw_ns,
                          &events->withdrawal);
    tracker->leading_row = leader->row;
    tracker->trouble =
        leader->trouble == FASTCLOCK_DOUBT_NONE && estimator_lacks_bound(estimator, leader)
            ? FASTCLOCK_DOUBT_NO_BOUND
            : leader->trouble;
    note_source(tracker, leader->source, events);
    note_reference(tracker, leader, reports, events);
    events->contradiction_ns = contradiction.gap_ns;
    events->contradictor = source_of_row(contradiction.row);
    for (const struct source_report *report = reports->each;
         report < reports->each + reports->count; report++)
        if (report->sees_pauses && anchor_exists(&estimator->anchors[report->row]))
            tracker->sampled_until_ns =
                later_of(tracker->sampled_until_ns,
                         estimator->anchors[report->row].fix.raw_ns + NEXT_SAMPLE_NS);
}

/* A guest that could have been paused unseen knows nothing. Where several reasons hold, the one
 * that is named is the one to mend first. ptp4l and a hardware clock are witnesses once they give
 * samples. */
static struct utc_interval judge(struct utc_tracker *tracker, const struct utc_inputs *inputs,
                                 int64_t raw_ns)
{
    const struct utc_interval interval = estimator_interval(&tracker->memory.estimator, raw_ns);
    const bool is_witnessed =
        !inputs->may_be_paused ||
        pause_watch_is_current(inputs->watch, tracker->started_at_ns, raw_ns) ||
        raw_ns < tracker->sampled_until_ns;
    struct utc_interval unknown = {.doubt = interval.doubt, .leap_utc_ns = interval.leap_utc_ns};

    if (interval.state != FASTCLOCK_SYNC_UNKNOWN && is_witnessed)
        return interval;
    if (inputs->is_off)
        unknown.doubt = FASTCLOCK_DOUBT_OFF;
    else if (tracker->trouble != FASTCLOCK_DOUBT_NONE)
        unknown.doubt = tracker->trouble;
    else if (!is_witnessed &&
             !pause_watch_is_starting(inputs->watch, tracker->started_at_ns, raw_ns) &&
             (interval.state != FASTCLOCK_SYNC_UNKNOWN || tracker->leading_row > PHC_ROW))
        unknown.doubt = FASTCLOCK_DOUBT_NO_WITNESS;
    else if (interval.doubt == FASTCLOCK_DOUBT_NONE)
        unknown.doubt = FASTCLOCK_DOUBT_AWAITS_UPDATE;
    return unknown;
}

static void note_state(struct utc_tracker *tracker, const struct utc_interval *interval,
                       int64_t raw_ns, struct utc_events *events)
{
    const enum fastclock_doubt doubt = interval->doubt;

    events->state_changed = interval->state != tracker->state || doubt != tracker->doubt;
    events->source = tracker->source;
    events->state = interval->state;
    events->old_state = tracker->state;
    events->doubt = interval->state == FASTCLOCK_SYNC_FREE_RUNNING ? tracker->trouble : doubt;
    events->width_ns = ns_minus(interval->latest_ns, interval->earliest_ns);
    if (interval->state != tracker->state && tracker->state_began_ns != 0)
        events->old_state_lasted_ns = raw_ns - tracker->state_began_ns;
    if (interval->state != tracker->state || tracker->state_began_ns == 0)
        tracker->state_began_ns = raw_ns;
    tracker->state = interval->state;
    tracker->doubt = doubt;
}

static void count_events(struct fastclock_report *report, const struct utc_events *events)
{
    const struct {
        uint64_t *total;
        bool has_happened;
    } counts[] = {
        {&report->utc_state_changes, events->old_state_lasted_ns != 0},
        {&report->utc_source_changes, events->source_changed},
        {&report->pauses, events->pause.kind != NULL},
        {&report->contradictions, events->contradiction_ns != 0},
        {&report->leap_seconds, events->leap_utc_ns != 0},
    };

    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].has_happened)
            FASTCLOCK_STORE(*counts[i].total, *counts[i].total + 1);
}

static void keep_error_log(struct utc_tracker *tracker, struct fastclock_segment *segment,
                           bool was_stepped, const struct withdrawal *withdrawal)
{
    struct utc_memory *memory = &tracker->memory;

    error_log_note(&tracker->error_log, segment, &memory->steps, was_stepped);
    /* If nothing has been known since, there is nothing to withdraw. The time that is saved for a
     * successor can be a round old. */
    if (withdrawal->since_ns != 0 &&
        withdrawal->since_ns < memory->standing.known_at_ns + NEXT_SAMPLE_NS)
        error_log_withdraw(&tracker->error_log, segment, &memory->steps, withdrawal->since_ns,
                           withdrawal->doubt);
    if (tracker->error_log.bound.state != FASTCLOCK_SYNC_UNKNOWN)
        memory->standing.known_at_ns = tracker->error_log.last.raw_ns;
}

void utc_track(struct utc_tracker *tracker, const struct calibrator *calibrator,
               const struct utc_inputs *inputs, struct utc_events *events)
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
    const enum disturbance disturbance = watch(tracker, calibrator, inputs, raw_ns, events);
    estimator_configure(estimator, &inputs->settings);
    estimator_disturb(estimator, disturbance, raw_ns);
    if (inputs->is_off) {
        note_source(tracker, FASTCLOCK_TIME_SOURCE_OFF, events);
        tracker->reference = (struct fastclock_reference){0};
    } else if (inputs->reports) {
        take_reports(tracker, inputs->reports, raw_ns, events);
    }

    const struct utc_interval interval = judge(tracker, inputs, raw_ns);
    standing_follow(&memory->standing, estimator, raw_ns, &events->withdrawal);
    if (interval.state == FASTCLOCK_SYNC_UNKNOWN)
        utc_withdraw(segment, interval.doubt);
    else
        publish_interval(calibrator, &interval, raw_ns);

    const bool has_news =
        inputs->reports || disturbance != UNDISTURBED || events->withdrawal.since_ns != 0;
    if (has_news) {
        FASTCLOCK_STORE(segment->truth.source, tracker->source);
        segment->truth.reference = tracker->reference;
    }
    keep_error_log(tracker, segment, inputs->was_stepped, &events->withdrawal);
    if (has_news) {
        memory->saved_at_ns = raw_ns;
        save_memory(segment, memory);
    }
    if (interval.leap_utc_ns != 0 && interval.leap_utc_ns != tracker->leap_utc_ns)
        events->leap_utc_ns = tracker->leap_utc_ns = interval.leap_utc_ns;
    note_state(tracker, &interval, raw_ns, events);
    count_events(&segment->report, events);
}
