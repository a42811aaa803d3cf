#include "counter_check.h"

bool counter_check_run(struct counter_check *check, enum counter_policy policy, uint64_t jumps,
                       struct parameters *parameters)
{
    const struct parameters before = *parameters;
    struct survey survey = {0};

    host_survey(&survey);
    if (policy == POLICY_OFF || !survey.has_counter) {
        check->cores_compared = false;
    } else if (!check->cores_compared || jumps != parameters->jumps_checked ||
               strcmp(survey.online_cpus, check->survey.online_cpus) != 0 ||
               strcmp(survey.available, check->survey.available) != 0) {
        host_compare_cores(&check->cores);
        check->cores_compared = true;
    } else if (before.fitness.verdict == FASTCLOCK_VERDICT_CORE_UNANSWERED) {
        host_compare_unanswered_cores(&check->cores);
    }
    check->survey = survey;

    parameters->fitness = fitness_judge(policy, &survey, &check->cores);
    parameters->jumps_checked = jumps;
    parameters->can_tick = survey.has_counter && !survey_shows_jiffies(&survey);
    return strcmp(parameters->fitness.reason, before.fitness.reason) != 0 ||
           parameters->fitness.kernel_call_is_slow != before.fitness.kernel_call_is_slow ||
           parameters->jumps_checked != before.jumps_checked ||
           parameters->can_tick != before.can_tick;
}
