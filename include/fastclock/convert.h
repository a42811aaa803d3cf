/* The inline conversion. Programs call what <fastclock.h> declares, not what is here. */
#ifndef FASTCLOCK_CONVERT_H
#define FASTCLOCK_CONVERT_H

#include "read.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counter values that share one line. Zeros hold none. */
struct fastclock_stretch {
    uint64_t first;
    uint64_t cycles;
    uint64_t cycle_last; /* where the line has the time base_ns; at or before `first` */
    uint64_t mult;
    int64_t base_ns;
};

/* One thread's memory of the last stretch that it met, for monotonic and for realtime. */
struct fastclock_converter {
    struct fastclock_stretch stretch[2];
    uint64_t upsets[2];
    uint64_t reserved[4];
};

FASTCLOCK_EXPORT int64_t fastclock_missed_conversion(struct fastclock_converter *converter,
                                                     enum fastclock_clock clock, uint64_t counter);

FASTCLOCK_HELPER bool fastclock_stretch_holds(const struct fastclock_stretch *stretch,
                                              uint64_t counter)
{
    return counter - stretch->first < stretch->cycles;
}

FASTCLOCK_HELPER int64_t fastclock_stretch_ns(const struct fastclock_stretch *stretch,
                                              uint64_t counter)
{
    return fastclock_add(stretch->base_ns,
                         fastclock_scale(counter - stretch->cycle_last, stretch->mult));
}

/* A number that changes with every step and counter jump. After either, a remembered stretch may be
 * wrong, so a converter keeps this beside it. */
FASTCLOCK_HELPER uint64_t fastclock_upsets(const struct fastclock_segment *segment)
{
    return FASTCLOCK_LOAD(segment->report.steps) + FASTCLOCK_LOAD(segment->report.counter_jumps) +
           FASTCLOCK_CAST(uint64_t,
                          FASTCLOCK_LOAD(segment->timeline.offset_ns[FASTCLOCK_REALTIME]));
}

FASTCLOCK_HELPER bool fastclock_converter_holds(const struct fastclock_converter *converter,
                                                const struct fastclock_window *window,
                                                enum fastclock_clock clock, uint64_t counter)
{
    return FASTCLOCK_HAS_COUNTER &&
           FASTCLOCK_LIKELY(fastclock_stretch_holds(&converter->stretch[clock], counter)) &&
           FASTCLOCK_LIKELY(converter->upsets[clock] == fastclock_upsets(&window->page.segment));
}

FASTCLOCK_HELPER int64_t fastclock_convert(struct fastclock_converter *converter,
                                           enum fastclock_clock clock, uint64_t counter)
{
    if (fastclock_converter_holds(converter, &fastclock_process_window, clock, counter))
        return fastclock_stretch_ns(&converter->stretch[clock], counter);
    return fastclock_missed_conversion(converter, clock, counter);
}

#ifdef __cplusplus
}
#endif

#endif
