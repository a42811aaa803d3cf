#include "main_loop.h"

#include "daemon/core/history.h"
#include "daemon/core/publisher.h"
#include "daemon/utc/tracker.h"

/* The slots stay: they are good until they end, and a successor continues from them. */
static void leave_segment(struct fastclock_segment *segment)
{
    publisher_stop_ticking(segment);
    utc_withdraw(segment, FASTCLOCK_DOUBT_NONE);
    FASTCLOCK_STORE(segment->report.pid, 0);
}

static void enter_segment(struct main_loop *loop)
{
    struct fastclock_segment *segment = loop->parameters.segment;

    publisher_stop_ticking(segment);
    calibrator_start(&loop->calibrator, segment, loop->parameters.first_capacity);
    FASTCLOCK_STORE(segment->minor, FASTCLOCK_LAYOUT_MINOR);
    FASTCLOCK_STORE(segment->report.pid_namespace, loop->parameters.pid_namespace);
    FASTCLOCK_STORE(segment->report.pid, loop->parameters.pid);
}

static bool may_tick(const struct parameters *parameters)
{
    return parameters->tick_ns != 0 && parameters->can_tick && parameters->tick_owner != 0;
}

/* Afterwards, a segment that only the earlier parameters named is no longer used. */
static void apply_parameters(struct main_loop *loop, const struct parameters *parameters)
{
    struct fastclock_segment *segment = parameters->segment, *old = loop->parameters.segment;

    loop->parameters = *parameters;
    loop->calibrator_due_ns = loop->tick_due_ns = 0;
    if (old && old != segment)
        leave_segment(old);
    if (!segment)
        return;
    if (old != segment)
        enter_segment(loop);
    if (parameters->history_capacity > loop->calibrator.history_capacity) {
        history_grow(segment, loop->calibrator.history_capacity, parameters->history_capacity);
        loop->calibrator.history_capacity = parameters->history_capacity;
    }
    if (!may_tick(parameters))
        publisher_stop_ticking(segment);
    calibrator_configure(&loop->calibrator, &parameters->fitness, parameters->longest_epoch_ns);
    loop->calibrator.awaits_verdict = parameters->jumps_checked != loop->jumps;
}

/* Returns whether there were any. */
static bool receive_parameters(struct main_loop *loop, struct mailbox *mailbox)
{
    if (!FASTCLOCK_LOAD(mailbox->has_parameters))
        return false;
    apply_parameters(loop, &mailbox->parameters);
    FASTCLOCK_STORE(mailbox->is_ticking, loop->parameters.tick_ns != 0);
    FASTCLOCK_STORE(mailbox->is_settled, false);
    FASTCLOCK_STORE(mailbox->has_parameters, false);
    return true;
}

static void receive_watch(struct main_loop *loop, struct mailbox *mailbox)
{
    if (!FASTCLOCK_LOAD(mailbox->has_watch))
        return;
    if (mailbox->watch.pauses != loop->watch.pauses)
        loop->calibrator_due_ns = 0;
    loop->watch = mailbox->watch;
    FASTCLOCK_STORE(mailbox->has_watch, false);
}

/* A segment whose header is no longer ours has been overwritten, and nothing in it can be carried
 * on from. So it is left at once, and housekeeping makes another. Returns whether that happened. */
static bool leave_if_damaged(struct main_loop *loop, struct mailbox *mailbox)
{
    struct fastclock_segment *segment = loop->parameters.segment;

    if (!segment ||
        (segment->magic == FASTCLOCK_MAGIC && segment->major == FASTCLOCK_LAYOUT_MAJOR &&
         segment->minor == FASTCLOCK_LAYOUT_MINOR &&
         memcmp(segment->boot_id, loop->parameters.boot_id, sizeof segment->boot_id) == 0 &&
         segment->timeline.history_capacity == loop->calibrator.history_capacity))
        return false;
    leave_segment(segment);
    loop->parameters.segment = NULL;
    FASTCLOCK_STORE(mailbox->header_is_damaged, true);
    return true;
}

/* Returns when the next tick is due. */
static int64_t tick(struct main_loop *loop, int64_t now_ns)
{
    const struct parameters *parameters = &loop->parameters;

    if (!may_tick(parameters))
        return INT64_MAX;
    if (loop->calibrator.has_offsets)
        publisher_tick(parameters->segment, parameters->tick_ns, parameters->tick_owner);
    return now_ns - now_ns % parameters->tick_ns + parameters->tick_ns;
}

/* The report is noted before the calibrator looks at the clocks, so that the calibrator has seen
 * any step that came before it. */
static void calibrate_and_track_utc(struct main_loop *loop, struct mailbox *mailbox, bool stepped,
                                    struct iteration *iteration)
{
    const bool has_report = FASTCLOCK_LOAD(mailbox->has_report);

    loop->calibrator_due_ns = calibrator_run(&loop->calibrator, &iteration->events);
    utc_track(&loop->utc, &loop->calibrator,
              &(struct utc_inputs){
                  .settings = loop->parameters.utc,
                  .is_off = loop->parameters.utc_is_off,
                  .disruption_marker = loop->parameters.disruption_marker,
                  .may_be_paused = loop->parameters.may_be_paused,
                  .trusts_first_bound = loop->parameters.trusts_first_bound,
                  .watch = &loop->watch,
                  .reports = has_report ? &mailbox->reports : NULL,
                  .was_stepped = stepped,
                  .counter_jumped = iteration->events.counter_jumped,
                  .counter_gained_ns = iteration->events.counter_gained_ns,
              },
              &iteration->utc_events);
    if (has_report)
        FASTCLOCK_STORE(mailbox->has_report, false);
}

/* Does all that is due, and returns the monotonic time at which more will be. */
static int64_t publish(struct main_loop *loop, struct mailbox *mailbox, bool stepped,
                       struct iteration *iteration)
{
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

    if (!loop->parameters.segment)
        return now_ns + LONGEST_SLEEP_NS;
    if (stepped || now_ns >= loop->calibrator_due_ns)
        calibrate_and_track_utc(loop, mailbox, stepped, iteration);
    if (stepped || now_ns >= loop->tick_due_ns)
        loop->tick_due_ns = tick(loop, now_ns);
    loop->jumps += iteration->events.counter_jumped;
    return earlier_of(loop->calibrator_due_ns, loop->tick_due_ns);
}

/* Whether clients are fast, or the verdict says that they will not be. */
static bool is_settled(const struct main_loop *loop)
{
    const struct parameters *parameters = &loop->parameters;

    return parameters->segment && parameters->fitness.verdict != FASTCLOCK_VERDICT_PENDING &&
           (!parameters->fitness.usable || calibrator_has_live_slot(&loop->calibrator));
}

/* Returns whether the housekeeping thread has anything to act on. */
static bool post_state(const struct main_loop *loop, struct mailbox *mailbox,
                       const struct wake_info *wake, int64_t due_ns)
{
    const bool has_settled = !mailbox->is_settled && is_settled(loop);
    const bool has_jumped = loop->jumps != mailbox->jumps;

    FASTCLOCK_STORE(mailbox->due_ns, due_ns);
    FASTCLOCK_STORE(mailbox->last_ran_on, wake->cpu);
    FASTCLOCK_STORE(mailbox->jumps, loop->jumps);
    if (has_settled)
        FASTCLOCK_STORE(mailbox->is_settled, true);
    if (wake->reload_asked)
        FASTCLOCK_STORE(mailbox->reload_asked, true);
    return has_settled || has_jumped || wake->reload_asked;
}

static void update_report(struct fastclock_report *report, const struct wake_info *wake)
{
    FASTCLOCK_STORE(report->cpu, wake->cpu);
    FASTCLOCK_STORE(report->uses_io_uring, wake->uses_io_uring);
    FASTCLOCK_STORE(report->dropped_log_lines, wake->dropped_log_lines);
    FASTCLOCK_STORE(report->quota_ppm, wake->quota_ppm);
}

struct iteration main_loop_iterate(struct main_loop *loop, struct mailbox *mailbox,
                                   const struct wake_info *wake)
{
    struct iteration iteration = {.wakes_housekeeping = receive_parameters(loop, mailbox)};

    receive_watch(loop, mailbox);
    iteration.wakes_housekeeping |= leave_if_damaged(loop, mailbox);
    iteration.due_ns = publish(loop, mailbox, wake->stepped, &iteration);
    iteration.wakes_housekeeping |= post_state(loop, mailbox, wake, iteration.due_ns);
    if (loop->parameters.segment)
        update_report(&loop->parameters.segment->report, wake);
    return iteration;
}

void main_loop_stop(struct main_loop *loop)
{
    apply_parameters(loop, &(struct parameters){0});
}
