#include "fitness.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"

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

struct fitness fitness_pending(void)
{
    return verdict(FASTCLOCK_VERDICT_PENDING, "the daemon is comparing the CPUs' counters");
}

/* Where `name` stands in the kernel's list; SIZE_MAX if it is not there. */
static size_t rank_of(const struct survey *survey, const char *name)
{
    const char *word = survey->available;

    for (size_t rank = 0; *word; rank++, word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (is_one_of(word, length, name))
            return rank;
        word += length;
    }
    return SIZE_MAX;
}

/* An unstable clocksource gets rating 0. A kernel with high-resolution timers then hides it; one
 * without lists it last, after jiffies, whose rating is 1. */
bool survey_trusts_counter(const struct survey *survey)
{
    return rank_of(survey, survey->counter_name) < rank_of(survey, "jiffies");
}

bool survey_is_early(const struct survey *survey)
{
    return rank_of(survey, "tsc-early") < rank_of(survey, "jiffies") &&
           !survey_trusts_counter(survey);
}

bool survey_shows_jiffies(const struct survey *survey)
{
    return survey->kernel_moves_in_jiffies ||
           is_one_of(survey->current, strlen(survey->current), "jiffies refined-jiffies");
}

static struct fitness judge_counter(enum counter_policy policy, const struct survey *survey,
                                    const struct core_comparison *cores)
{
    if (policy == POLICY_OFF)
        return verdict(FASTCLOCK_VERDICT_OFF, "Counter=off is set; set Counter=auto to use it");
    if (!survey->has_counter)
        return verdict(FASTCLOCK_VERDICT_NO_COUNTER,
                       "fastclock knows the counters of x86-64 and arm64 only");
    if (survey_shows_jiffies(survey))
        return verdict(FASTCLOCK_VERDICT_KERNEL_TOO_COARSE,
                       "the kernel's clock moves only once a jiffy (clocksource %s), which is too "
                       "coarse to follow; give it a real clocksource",
                       survey->current[0] ? survey->current : "unknown");
    if (cores->skewed_cpu >= 0)
        return verdict(FASTCLOCK_VERDICT_CORES_DIFFER,
                       "CPU %d's counter is %+" PRId64 " cycles from CPU %d's; reboot, update the "
                       "firmware, or take that CPU offline",
                       cores->skewed_cpu, cores->skew_cycles, cores->home_cpu);
    if (survey->counter_is_slow && policy != POLICY_FORCE)
        return verdict(
            FASTCLOCK_VERDICT_COUNTER_SLOW,
            "a read of %s costs more than the kernel's own call, as when each is trapped "
            "for an erratum; there is nothing to gain",
            survey->counter_name);
    if (strcmp(survey->current, survey->counter_name) == 0)
        return verdict(FASTCLOCK_VERDICT_CLOCKSOURCE, "%s is the kernel's own clocksource",
                       survey->counter_name);
    /* A kernel that runs on another clocksource does not vouch that the cores agree. */
    if (survey->invariant && survey_trusts_counter(survey) && cores->unanswered > 0 &&
        policy != POLICY_FORCE)
        return verdict(
            FASTCLOCK_VERDICT_CORE_UNANSWERED,
            "CPU %d is too busy to have its counter compared, and the kernel runs on %s; "
            "let that CPU idle for a moment, or set Counter=force",
            cores->first_unanswered_cpu, survey->current);
    if (survey->invariant && survey_trusts_counter(survey))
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
    if (survey_is_early(survey))
        return verdict(FASTCLOCK_VERDICT_PENDING,
                       "the kernel is still calibrating tsc (tsc-early), which takes a few seconds "
                       "after boot; wait for it");
    if (!survey_trusts_counter(survey))
        return verdict(FASTCLOCK_VERDICT_UNSTABLE,
                       "the kernel has marked %s unstable and runs on %s; see 'dmesg | grep -i "
                       "tsc', or set Counter=force if you know better",
                       survey->counter_name, survey->current);
    return verdict(FASTCLOCK_VERDICT_NOT_INVARIANT,
                   "the CPU does not say that %s is invariant and the kernel runs on %s; give a "
                   "guest the invtsc flag, or set Counter=force",
                   survey->counter_name, survey->current);
}

/* With these clocksources each call reads a device or traps to the hypervisor. A name that is not
 * known counts as fast, so that the preload library then leaves the calls alone. */
#define SLOW_CLOCKSOURCES "hpet acpi_pm pit hyperv_clocksource_msr"

struct fitness fitness_judge(enum counter_policy policy, const struct survey *survey,
                             const struct core_comparison *cores)
{
    struct fitness fitness = judge_counter(policy, survey, cores);

    fitness.kernel_call_is_slow =
        is_one_of(survey->current, strlen(survey->current), SLOW_CLOCKSOURCES);
    return fitness;
}
