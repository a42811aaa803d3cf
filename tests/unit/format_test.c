/* RFC 3339 text, held to libc's own calendar and formatter. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fastclock/format.h"
#include "random.h"
#include "testing.h"

static void by_libc(int64_t ns, struct fastclock_format_options options, char *text, size_t size)
{
    const int digits = 9 - 3 * options.precision;
    time_t second = ns / NS_PER_S - (ns % NS_PER_S < 0);
    long minutes = options.offset_minutes;
    char whole[32], fraction[16], zone[32] = "Z";
    struct tm fields;

    if (minutes == FASTCLOCK_LOCAL_ZONE)
        minutes = localtime_r(&second, &fields)->tm_gmtoff / 60;
    second += minutes * 60;
    strftime(whole, sizeof whole, "%FT%T", gmtime_r(&second, &fields));
    snprintf(fraction, sizeof fraction, ".%09lld",
             (long long)((ns % NS_PER_S + NS_PER_S) % NS_PER_S));
    if (minutes != 0)
        snprintf(zone, sizeof zone, "%c%02ld:%02ld", minutes < 0 ? '-' : '+', labs(minutes) / 60,
                 labs(minutes) % 60);
    snprintf(text, size, "%s%.*s%s", whole, digits ? digits + 1 : 0, fraction, zone);
}

static void expect_text(struct fastclock_formatter *formatter, int64_t ns, const char *expected)
{
    char text[FASTCLOCK_RFC3339_BYTES];

    errno = EDOM;
    assert_int_equal(fastclock_format_rfc3339(formatter, ns, text), strlen(expected));
    assert_int_equal(errno, *expected ? EDOM : EINVAL);
    assert_string_equal(text, expected);
}

static void expect_libcs_text(struct fastclock_formatter *formatter, int64_t ns)
{
    char expected[96];

    by_libc(ns, formatter->options, expected, sizeof expected);
    expect_text(formatter, ns, expected);
}

static void use_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

TEST(zeros_mean_utc_and_nine_digits_from_one_end_of_the_range_to_the_other)
{
    struct fastclock_formatter formatter = {0};

    expect_text(&formatter, 0, "1970-01-01T00:00:00.000000000Z");
    expect_text(&formatter, -1, "1969-12-31T23:59:59.999999999Z");
    for (int round = 0; round < 2; round++) {
        expect_text(&formatter, INT64_MAX, "2262-04-11T23:47:16.854775807Z");
        expect_text(&formatter, INT64_MIN, "1677-09-21T00:12:43.145224192Z");
    }
}

TEST(any_time_in_any_order_with_any_options)
{
    const char *const zones[] = {"UTC0", "CET-1CEST,M3.5.0,M10.5.0/3", "NST3:30NDT,M3.2.0,M11.1.0",
                                 "LMT-0:19:32"};
    struct fastclock_formatter formatter;
    uint64_t random = 1;
    int64_t ns = 0;

    for (size_t i = 0; i < 200000; i++) {
        const int64_t choice = random_between(&random, 0, 9);
        if (i % 50000 == 0) {
            use_zone(zones[i / 50000]);
            formatter = (struct fastclock_formatter){0};
        }
        if (choice == 0)
            formatter.options.precision = (int32_t)random_between(&random, 0, 3);
        else if (choice <= 2)
            formatter.options.offset_minutes =
                choice == 1 ? FASTCLOCK_LOCAL_ZONE : (int32_t)random_between(&random, -1439, 1439);
        ns = choice >= 7 ? (int64_t)random_next(&random)
                         : ns_plus(ns, random_between(&random, -NS_PER_S / 2, NS_PER_S / 2));
        expect_libcs_text(&formatter, ns);
    }
}

TEST(every_day_and_every_group_of_digits)
{
    struct fastclock_formatter formatter = {0};

    for (int64_t day = INT64_MIN / NS_PER_DAY; day < INT64_MAX / NS_PER_DAY; day++)
        expect_libcs_text(&formatter, day * NS_PER_DAY + (day + 110000) % 10000 * 10001);
}

TEST(summer_time_begins_and_ends_at_its_second)
{
    struct fastclock_formatter formatter = {{FASTCLOCK_MILLISECONDS, FASTCLOCK_LOCAL_ZONE}};

    use_zone("CET-1CEST,M3.5.0,M10.5.0/3");
    expect_text(&formatter, 1806195600 * NS_PER_S - 1, "2027-03-28T01:59:59.999+01:00");
    expect_text(&formatter, 1806195600 * NS_PER_S, "2027-03-28T03:00:00.000+02:00");
    expect_text(&formatter, 1824944400 * NS_PER_S, "2027-10-31T02:00:00.000+01:00");
    expect_text(&formatter, 1824944400 * NS_PER_S - 1, "2027-10-31T02:59:59.999+02:00");
}

TEST(a_bad_option_gives_no_text_even_within_a_second_that_is_kept)
{
    const struct fastclock_format_options bad[] = {{4, 0},    {-1, 0},    {9, 0},
                                                   {0, 1440}, {0, -1440}, {0, INT32_MAX}};

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct fastclock_formatter formatter = {0};
        expect_libcs_text(&formatter, 5);
        assert_null(fastclock_formatter_fault(&formatter));
        formatter.options = bad[i];
        expect_text(&formatter, 6, "");
        assert_contains(fastclock_formatter_fault(&formatter),
                        bad[i].precision ? "precision" : "offset");
    }
}

static volatile sig_atomic_t handled;

static void format_in_handler(int number)
{
    char text[FASTCLOCK_RFC3339_BYTES];

    handled += fastclock_format_rfc3339(&(struct fastclock_formatter){0}, number, text) == 30;
}

/* A formatter that took libc's lock on the time zone would hang here. */
TEST(in_utc_it_works_in_a_signal_handler_that_has_interrupted_localtime)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    timer_t timer;

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = format_in_handler}, NULL);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 300000}, {0, 300000}}, NULL);
    for (time_t second = 0; handled < 300; second++)
        assert_non_null(localtime_r(&second, &(struct tm){0}));
    timer_delete(timer);
}

static bool keeps_formatting = true;

static void *format_a_new_second_each_time(void *unused)
{
    struct fastclock_formatter formatter = {{FASTCLOCK_SECONDS, FASTCLOCK_LOCAL_ZONE}};
    char text[FASTCLOCK_RFC3339_BYTES];

    for (int64_t second = 0; FASTCLOCK_LOAD(keeps_formatting); second++)
        fastclock_format_rfc3339(&formatter, second * NS_PER_S, text);
    return unused;
}

TEST(a_child_that_is_forked_while_a_thread_formats_can_use_the_local_zone)
{
    pthread_t thread;
    int status = 0;

    use_zone("CET-1CEST,M3.5.0,M10.5.0/3");
    assert_int_equal(pthread_create(&thread, NULL, format_a_new_second_each_time, NULL), 0);
    for (int forks = 0; forks < 60 && status == 0; forks++) {
        const pid_t child = fork();
        if (child == 0) {
            struct fastclock_formatter formatter = {{FASTCLOCK_SECONDS, FASTCLOCK_LOCAL_ZONE}};
            char text[FASTCLOCK_RFC3339_BYTES];

            alarm(20);
            _exit(fastclock_format_rfc3339(&formatter, 0, text) != 25);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
    }
    FASTCLOCK_STORE(keeps_formatting, false);
    pthread_join(thread, NULL);
    assert_int_equal(status, 0);
}
