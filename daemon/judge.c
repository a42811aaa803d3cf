#include "judge.h"

bool judge_host(struct judge *judge, const struct settings *settings, uint64_t jumps,
                struct orders *orders)
{
    const struct orders before = *orders;
    struct survey survey = {0};

    host_survey(&survey);
    if (settings->policy == POLICY_OFF || !survey.has_counter) {
        judge->cores_compared = false;
    } else if (!judge->cores_compared || jumps != orders->jumps_judged ||
               strcmp(survey.online_cpus, judge->survey.online_cpus) != 0 ||
               strcmp(survey.available, judge->survey.available) != 0) {
        host_compare_cores(&judge->cores);
        judge->cores_compared = true;
    }
    judge->survey = survey;

    orders->fitness = fitness_judge(settings->policy, &survey, &judge->cores);
    orders->jumps_judged = jumps;
    orders->longest_epoch_ns = settings->epoch_ns;
    /* A kernel whose fine clock moves in ticks has nothing better than its coarse clock to give. */
    orders->tick_ns =
        survey.has_counter && !survey_shows_ticks(&survey) ? settings->coarse_interval_ns : 0;
    return strcmp(orders->fitness.reason, before.fitness.reason) != 0 ||
           orders->jumps_judged != before.jumps_judged ||
           orders->longest_epoch_ns != before.longest_epoch_ns || orders->tick_ns != before.tick_ns;
}
