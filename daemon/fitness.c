#include "fitness.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "text.h"

__attribute__((format(printf, 2, 3))) static struct fitness verdict(enum fastclock_verdict verdict,
                                                                    const char *format, ...)
{
    struct fitness fitness = {
        .verdict = verdict,
        .usable = verdict == FASTCLOCK_VERDICT_CLOCKSOURCE ||
                  verdict == FASTCLOCK_VERDICT_INVARIANT || verdict == FASTCLOCK_VERDICT_FORCED,
    };
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fitness.reason, sizeof fitness.reason, format, arguments);
    va_end(arguments);
    return fitness;
}

bool survey_lists_counter(const struct survey *survey)
{
    return is_one_of(survey->counter_name, strlen(survey->counter_name), survey->available);
}

struct fitness fitness_judge(enum counter_policy policy, const struct survey *survey,
                             const struct core_comparison *cores)
{
    if (policy == POLICY_OFF)
        return verdict(FASTCLOCK_VERDICT_OFF, "Counter=off is set; set Counter=auto to use it");
    if (!survey->has_counter)
        return verdict(FASTCLOCK_VERDICT_NO_COUNTER,
                       "fastclock knows the counters of x86-64 and arm64 only");
    if (cores->skewed_cpu >= 0)
        return verdict(FASTCLOCK_VERDICT_CORES_DIFFER,
                       "CPU %d's counter is %+" PRId64 " cycles from CPU %d's; reboot, update the "
                       "firmware, or take that CPU offline",
                       cores->skewed_cpu, cores->skew_cycles, cores->home_cpu);
    if (strcmp(survey->current, survey->counter_name) == 0)
        return verdict(FASTCLOCK_VERDICT_CLOCKSOURCE, "%s is the kernel's own clocksource",
                       survey->counter_name);
    if (survey->invariant && survey_lists_counter(survey))
        return verdict(FASTCLOCK_VERDICT_INVARIANT,
                       "the kernel runs on %s, but %s is invariant and still trusted",
                       survey->current, survey->counter_name);
    if (policy == POLICY_FORCE)
        return verdict(FASTCLOCK_VERDICT_FORCED,
                       "Counter=force is set, although the kernel does not vouch for %s",
                       survey->counter_name);
    if (!survey->current[0])
        return verdict(FASTCLOCK_VERDICT_UNSTABLE,
                       "cannot read the kernel's clocksource; mount /sys, or set Counter=force");
    if (!survey_lists_counter(survey))
        return verdict(FASTCLOCK_VERDICT_UNSTABLE,
                       "the kernel has marked %s unstable and runs on %s; see 'dmesg | grep -i "
                       "tsc', or set Counter=force if you know better",
                       survey->counter_name, survey->current);
    return verdict(FASTCLOCK_VERDICT_NOT_INVARIANT,
                   "the CPU does not say that %s is invariant and the kernel runs on %s; give a "
                   "guest the invtsc flag, or set Counter=force",
                   survey->counter_name, survey->current);
}
