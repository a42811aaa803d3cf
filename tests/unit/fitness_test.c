/* The counter policy, and what `fastclockctl check` says of hosts that we do not have. */
#include "ctl/check/findings.h"
#include "testing.h"

#include <errno.h>
#include <stdio.h>

static struct host_facts host(bool invariant, const char *current, const char *available)
{
    struct host_facts facts = {
        .survey = {.has_counter = true, .invariant = invariant, .counter_name = "tsc"},
        .cores = {.compared = 1, .skewed_cpu = -1},
        .is_utc_known = true,
    };

    snprintf(facts.survey.current, sizeof facts.survey.current, "%s", current);
    snprintf(facts.survey.available, sizeof facts.survey.available, "%s", available);
    return facts;
}

TEST(each_policy_gives_its_verdict_on_each_host)
{
    const struct {
        const char *current, *available, *reason;
        bool invariant;
        enum fastclock_verdict verdict;
    } hosts[] = {
        {"tsc", "tsc hpet", "own clocksource", false, FASTCLOCK_VERDICT_CLOCKSOURCE},
        {"kvm-clock", "kvm-clock tsc", "kvm-clock", true, FASTCLOCK_VERDICT_INVARIANT},
        {"hpet", "tsc hpet refined-jiffies jiffies", "hpet", true, FASTCLOCK_VERDICT_INVARIANT},
        {"kvm-clock", "kvm-clock tsc", "invtsc", false, FASTCLOCK_VERDICT_NOT_INVARIANT},
        {"hpet", "hpet acpi_pm", "dmesg", true, FASTCLOCK_VERDICT_UNSTABLE},
        {"hyperv_clocksource_tsc_page", "hyperv_clocksource_tsc_page hpet", "unstable", true,
         FASTCLOCK_VERDICT_UNSTABLE},
        {"hpet", "hpet acpi_pm refined-jiffies jiffies tsc", "unstable", true,
         FASTCLOCK_VERDICT_UNSTABLE},
        {"hpet", "hpet jiffies tsc-early", "unstable", true, FASTCLOCK_VERDICT_UNSTABLE},
        {"tsc-early", "tsc-early hpet", "wait", true, FASTCLOCK_VERDICT_PENDING},
        {"kvm-clock", "kvm-clock tsc-early", "wait", true, FASTCLOCK_VERDICT_PENDING},
        {"", "", "mount /sys", true, FASTCLOCK_VERDICT_UNSTABLE},
    };

    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const struct host_facts facts =
            host(hosts[i].invariant, hosts[i].current, hosts[i].available);
        const struct fitness fitness = fitness_judge(POLICY_AUTO, &facts.survey, &facts.cores);
        assert_int_equal(fitness.verdict, hosts[i].verdict);
        assert_int_equal(fitness.usable, i < 3);
        assert_contains(fitness.reason, hosts[i].reason);
        assert_true(fitness_judge(POLICY_FORCE, &facts.survey, &facts.cores).usable);
        assert_false(fitness_judge(POLICY_OFF, &facts.survey, &facts.cores).usable);
    }
}

TEST(no_policy_follows_a_kernel_whose_clock_moves_in_jiffies)
{
    struct host_facts hosts[] = {host(true, "jiffies", "tsc hpet jiffies"),
                                 host(true, "refined-jiffies", "tsc refined-jiffies jiffies"),
                                 host(true, "", "")};

    hosts[2].survey.kernel_moves_in_jiffies = true;
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        for (enum counter_policy policy = POLICY_AUTO; policy <= POLICY_FORCE; policy++)
            assert_int_equal(fitness_judge(policy, &hosts[i].survey, &hosts[i].cores).verdict,
                             FASTCLOCK_VERDICT_KERNEL_TOO_COARSE);
}

TEST(a_counter_whose_reads_are_trapped_is_unfit_unless_forced)
{
    struct host_facts facts = host(true, "tsc", "tsc");

    facts.survey.counter_is_slow = true;
    const struct fitness fitness = fitness_judge(POLICY_AUTO, &facts.survey, &facts.cores);
    assert_int_equal(fitness.verdict, FASTCLOCK_VERDICT_COUNTER_SLOW);
    assert_false(fitness.usable);
    assert_true(fitness_judge(POLICY_FORCE, &facts.survey, &facts.cores).usable);
}

TEST(force_cannot_make_a_counter)
{
    struct host_facts facts = host(true, "riscv_clocksource", "riscv_clocksource");

    facts.survey.has_counter = false;
    assert_int_equal(fitness_judge(POLICY_FORCE, &facts.survey, &facts.cores).verdict,
                     FASTCLOCK_VERDICT_NO_COUNTER);
}

static struct finding finding_on(enum topic topic, struct host_facts facts)
{
    struct finding findings[TOPICS];

    assess_host(&facts, findings);
    for (int i = 0; i < TOPICS; i++)
        assert_int_equal(findings[i].level == LEVEL_OK, findings[i].advice[0] == '\0');
    return findings[topic];
}

TEST(check_recognises_a_host_that_pays_for_hpet)
{
    const struct finding by_hand = finding_on(TOPIC_CLOCKSOURCE, host(true, "hpet", "tsc hpet"));
    const struct finding dropped = finding_on(TOPIC_CLOCKSOURCE, host(true, "hpet", "hpet"));
    const struct finding needed = finding_on(TOPIC_CLOCKSOURCE, host(false, "hpet", "hpet"));

    assert_contains(by_hand.text, "pays for hpet");
    assert_contains(by_hand.advice, "clocksource=");
    assert_contains(dropped.text, "pays for hpet");
    assert_contains(dropped.advice, "tsc=reliable");
    assert_null(strstr(needed.text, "pays"));
    assert_int_equal(finding_on(TOPIC_VERDICT, host(true, "hpet", "tsc hpet")).level, LEVEL_OK);
    assert_int_equal(finding_on(TOPIC_VERDICT, host(true, "hpet", "hpet")).level, LEVEL_FAIL);
}

TEST(check_does_not_blame_a_kernel_that_is_still_booting)
{
    const struct host_facts facts = host(true, "tsc-early", "tsc-early hpet");

    assert_contains(finding_on(TOPIC_CLOCKSOURCE, facts).text, "still calibrating");
    assert_contains(finding_on(TOPIC_VERDICT, facts).text, "not known yet");
}

TEST(check_goes_by_the_kernels_greatest_error_to_call_it_synchronised)
{
    struct host_facts facts = host(true, "tsc", "tsc");

    facts.time_daemon.max_error_us = 15999999;
    assert_int_equal(finding_on(TOPIC_NTP, facts).level, LEVEL_OK);
}

TEST(check_names_a_skewed_core_and_only_notes_what_does_no_harm)
{
    struct host_facts facts = host(true, "tsc", "tsc");

    facts.io_uring_error = EPERM;
    facts.time_daemon.max_error_us = 16000000;
    assert_int_equal(finding_on(TOPIC_IO_URING, facts).level, LEVEL_NOTE);
    assert_contains(finding_on(TOPIC_NTP, facts).advice, "chrony");
    assert_int_equal(finding_on(TOPIC_VERDICT, facts).level, LEVEL_OK);

    facts.cores.skewed_cpu = 5;
    const struct finding cores = finding_on(TOPIC_CORES, facts);
    assert_contains(cores.text, "CPU 5");
    assert_int_equal(finding_on(TOPIC_VERDICT, facts).level, LEVEL_FAIL);
}

TEST(check_warns_of_cores_that_a_cpuset_hides)
{
    struct host_facts facts = host(true, "tsc", "tsc");

    facts.cores = (struct core_comparison){.forbidden = 7, .skewed_cpu = -1};
    const struct finding cores = finding_on(TOPIC_CORES, facts);
    assert_int_equal(cores.level, LEVEL_WARN);
    assert_contains(cores.text, "7 CPUs go unchecked");
}

TEST(check_warns_of_a_tai_offset_that_was_never_set)
{
    struct host_facts facts = host(true, "tsc", "tsc");

    assert_int_equal(finding_on(TOPIC_TAI, facts).level, LEVEL_WARN);
    facts.tai_offset_s = 37;
    assert_int_equal(finding_on(TOPIC_TAI, facts).level, LEVEL_OK);
}

TEST(an_arm_machine_is_a_guest_unless_it_shows_otherwise)
{
    assert_true(is_arm_guest(&(struct firmware){"", "", false}));
    assert_true(is_arm_guest(&(struct firmware){"Hetzner", "Unheard-of", false}));
    assert_true(is_arm_guest(&(struct firmware){"QEMU", "KVM Virtual Machine", true}));
    assert_false(is_arm_guest(&(struct firmware){"Ampere", "Mt. Jade", true}));
    assert_false(is_arm_guest(&(struct firmware){"Amazon EC2", "c7g.metal", false}));
}
