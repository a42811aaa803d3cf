/* fastclockctl check: gathers the facts about this host, and prints the findings. */
#include "ctl/command.h"

#include <errno.h>
#include <glob.h>
#include <linux/io_uring.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "common/cleanup.h"
#include "common/text.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "findings.h"
#include "host/proc.h"
#include "host/ptp.h"

#define COUNTER_FLAGS "constant_tsc nonstop_tsc rdtscp tsc_known_freq tsc_reliable tsc_adjust ecv"

static void read_cpu_flags(char *out, size_t size)
{
    FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0, used = 0;

    if (!cpuinfo)
        return;
    while (getline(&line, &capacity, cpuinfo) > 0) {
        if (!is_one_of(line, strcspn(line, "\t :"), "flags Features"))
            continue;
        char *rest = line;
        for (const char *flag; used < size && (flag = strsep(&rest, " \n"));)
            if (is_one_of(flag, strlen(flag), COUNTER_FLAGS))
                used += (size_t)snprintf(out + used, size - used, "%s%s", used ? " " : "", flag);
        break;
    }
    fclose(cpuinfo);
}

static int try_io_uring(void)
{
    struct io_uring_params parameters = {0};
    AUTO_CLOSE const int ring = (int)syscall(SYS_io_uring_setup, 1, &parameters);

    return ring < 0 ? errno : 0;
}

static bool exists(const char *pattern)
{
    __attribute__((cleanup(globfree))) glob_t found = {0};

    return glob(pattern, GLOB_BRACE, NULL, &found) == 0;
}

static void gather(const char *segment_path, struct host_facts *facts)
{
    struct observation seen;
    char hypervisor[sizeof facts->hypervisor];

    *facts = (struct host_facts){.cores.skewed_cpu = -1, .io_uring_error = try_io_uring()};
    host_survey(&facts->survey);
    if (facts->survey.has_counter)
        host_compare_cores(&facts->cores);
    read_cpu_flags(facts->cpu_flags, sizeof facts->cpu_flags);
    host_hypervisor(hypervisor, sizeof hypervisor);
    printable_text(hypervisor, facts->hypervisor, sizeof facts->hypervisor);
    host_time_daemon(&facts->time_daemon);
    observe(segment_path, &seen);
    facts->tai_offset_s = seen.tai_offset_s;
    facts->has_old_ptp4l = exists(PTP4L_COMMAND_SOCKETS) && !exists(PTP4L_SOCKETS) &&
                           seen.utc.reference.source != FASTCLOCK_TIME_SOURCE_PTP4L;
    facts->is_utc_known = seen.utc.state != FASTCLOCK_SYNC_UNKNOWN;
    facts->utc_advice = seen.utc.doubt->advice;
    utc_text(&seen.utc, facts->utc, sizeof facts->utc);
}

static int run_check(const struct arguments *arguments)
{
    static const char *const levels[] = {"ok", "note", "warn", "fail"};
    static const enum colour colours[] = {GREEN, NO_COLOUR, YELLOW, RED};
    struct finding findings[TOPICS];
    struct host_facts facts;

    gather(arguments->segment_path, &facts);
    assess_host(&facts, findings);
    const bool fit = findings[TOPIC_VERDICT].level == LEVEL_OK;

    if (has_option(arguments, "json")) {
        json_object *root = json_object_new_object();
        put_bool(root, "fit", fit);
        json_object *list = put_array(root, "findings");
        for (const struct finding *finding = findings; finding < findings + TOPICS; finding++) {
            json_object *entry = append_object(list);
            put_text(entry, "topic", finding->topic);
            put_text(entry, "level", levels[finding->level]);
            put_text(entry, "finding", finding->text);
            put_text(entry, "advice", finding->advice);
        }
        print_json(root, false, stdout);
    } else {
        for (const struct finding *finding = findings; finding < findings + TOPICS; finding++) {
            print_in(colours[finding->level], "%-5s", levels[finding->level]);
            printf("%-12s %s\n", finding->topic, finding->text);
            if (*finding->advice)
                printf("%17s to do: %s\n", "", finding->advice);
        }
    }
    return fit ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option check_options[] = {
    JSON_OPTION,
    {0},
};

const struct command check_command = {
    .name = "check",
    .summary = "is this host fit for the counter; needs no daemon",
    .options = check_options,
    .run = run_check,
};
