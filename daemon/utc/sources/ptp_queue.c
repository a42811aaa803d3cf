#include "ptp_queue.h"

#include "daemon/utc/measurement.h"

/* By default ptp4l takes the median of ten measurements. It takes that many intervals to forget a
 * queue that has gone, and half as many again to show how fast the next one is growing. */
#define CATCH_UP_INTERVALS 16

/* Where the grandmaster's time was, against the raw clock. A Sync that was held up makes this less.
 */
static double lead_ns(const struct sync_arrival *arrival, const struct sync_arrival *base)
{
    return (double)(arrival->origin_ns - base->origin_ns - (arrival->raw_ns - base->raw_ns));
}

/* How much later `now` came than the Syncs up to `pivot` foretell. Their rate is taken over as long
 * a time as it is carried forward, if there are so many, so that their noise is not magnified. */
static double lateness_ns(const struct queue_watch *watch, size_t pivot,
                          const struct sync_arrival *now)
{
    const struct sync_arrival *middle = &watch->arrivals[pivot], *first = middle + 1;
    const int64_t ahead_ns = now->raw_ns - middle->raw_ns;

    while (first + 1 < watch->arrivals + watch->count &&
           middle->raw_ns - first->raw_ns < ahead_ns * 9 / 10)
        first++;
    if (middle->raw_ns - first->raw_ns < ahead_ns / 2)
        return 0;
    return lead_ns(middle, first) * (double)ahead_ns / (double)(middle->raw_ns - first->raw_ns) -
           lead_ns(now, middle);
}

/* A queue that began lately makes the Sync late by the earlier ones. One that has been growing for
 * longer has bent them too, but by then it moves the delay, which is the mean of both ways. */
static int64_t most_queued_ns(const struct queue_watch *watch, const struct sync_arrival *now,
                              int64_t catch_up_ns)
{
    int64_t least_delay_ns = now->delay_ns, most_delay_ns = now->delay_ns;
    double late_ns = 0;

    for (size_t i = 0; i < watch->count; i++) {
        least_delay_ns = earlier_of(least_delay_ns, watch->arrivals[i].delay_ns);
        most_delay_ns = later_of(most_delay_ns, watch->arrivals[i].delay_ns);
        if (i + 1 < watch->count)
            late_ns = fmax(late_ns, lateness_ns(watch, i, now));
        if (now->raw_ns - watch->arrivals[i].raw_ns >= catch_up_ns)
            return (int64_t)fmin(ceil(late_ns), LARGEST_ERROR_NS) +
                   2 * (most_delay_ns - least_delay_ns);
    }
    return -1;
}

int64_t queue_watch_take(struct queue_watch *watch, struct sync_arrival now, int64_t interval_ns)
{
    const int64_t catch_up_ns = CATCH_UP_INTERVALS * interval_ns;
    const struct sync_arrival *last = watch->arrivals;
    const int64_t since_ns = now.raw_ns - last->raw_ns;

    /* In a long gap, a queue may have begun that nothing shows yet. A Sync that is far early shows
     * a pause or a step, and the rate across that would be false. */
    if (since_ns <= 0 || since_ns > catch_up_ns * 3 / 8 ||
        lead_ns(&now, last) > (double)since_ns * 2 * NOMINAL_TOLERANCE)
        watch->count = 0;

    const int64_t queued_ns = most_queued_ns(watch, &now, catch_up_ns);
    if (watch->count == 0 || since_ns > interval_ns * 8 / 10) {
        watch->count += watch->count < QUEUE_HISTORY;
        memmove(watch->arrivals + 1, watch->arrivals, (watch->count - 1) * sizeof now);
        watch->arrivals[0] = now;
    }
    return queued_ns;
}
