#include "judge.h"

bool judge_host(struct judge *judge, enum counter_policy policy, uint64_t jumps,
                struct orders *orders)
{
    const struct orders before = *orders;
    struct survey survey = {0};

    host_survey(&survey);
    if (policy == POLICY_OFF || !survey.has_counter) {
        judge->cores_compared = false;
    } else if (!judge->cores_compared || jumps != orders->jumps_judged ||
               strcmp(survey.online_cpus, judge->survey.online_cpus) != 0 ||
               strcmp(survey.available, judge->survey.available) != 0) {
        host_compare_cores(&judge->cores);
        judge->cores_compared = true;
    }
    judge->survey = survey;

    orders->fitness = fitness_judge(policy, &survey, &judge->cores);
    orders->jumps_judged = jumps;
    orders->can_tick = survey.has_counter && !survey_shows_ticks(&survey);
    return strcmp(orders->fitness.reason, before.fitness.reason) != 0 ||
           orders->jumps_judged != before.jumps_judged || orders->can_tick != before.can_tick;
}
