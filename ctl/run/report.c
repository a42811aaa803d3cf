#include "report.h"

#include <inttypes.h>

#include "ctl/json_output.h"

static const char *const clock_names[] = {"monotonic", "realtime", "boottime", "tai", "other"};

static const char *const gives_up[READS_CHOICES] = {
    [READS_PLAIN] = "the order of all times across threads",
    [READS_MIXED] = "the order of wall-clock times across threads",
    [READS_ORDERED] = "nothing",
};

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double saving_seconds(const struct run_report *report, enum reads reads,
                             const uint64_t *calls)
{
    const struct call_costs *costs = &report->costs;
    double ns = 0;

    for (enum fastclock_clock clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        ns += (double)calls[clock] *
              (costs->libc_ns -
               (reads_are_ordered(reads, clock) ? costs->ordered_ns : costs->plain_ns));
    return ns / 1e9;
}

static double saved_seconds(const struct run_report *report)
{
    return saving_seconds(report, report->reads, report->fast_calls);
}

static double total(const uint64_t *calls)
{
    double sum = 0;

    for (size_t clock = 0; clock < COUNT_OF(clock_names); clock++)
        sum += (double)calls[clock];
    return sum;
}

static void put_if_costed(json_object *object, const char *key, const struct run_report *report,
                          double value)
{
    if (report->has_costs)
        put_decimal(object, key, value);
    else
        put_null(object, key);
}

static void print_as_json(const struct run_report *report, FILE *stream)
{
    json_object *root = json_object_new_object();

    put_text(root, "reads", reads_name(report->reads));
    put_decimal(root, "elapsed_ms", report->seconds * 1e3);
    put_decimal(root, "cpu_ms", report->cpu_seconds * 1e3);
    put_uint(root, "programs", report->programs);
    json_object *clocks = put_object(root, "clocks");
    for (size_t clock = 0; clock < COUNT_OF(clock_names); clock++) {
        json_object *entry = put_object(clocks, clock_names[clock]);
        put_uint(entry, "calls", report->calls[clock]);
        put_uint(entry, "fast_calls", report->fast_calls[clock]);
        put_decimal(entry, "calls_per_second",
                    share((double)report->calls[clock], report->seconds));
    }
    put_decimal(root, "fast_share", share(total(report->fast_calls), total(report->calls)));
    put_if_costed(root, "saved_ms", report, saved_seconds(report) * 1e3);
    put_bool(root, "measured_in_program", false); /* a field of release 0.2, which users may read */

    json_object *costs = put_object(root, "call_ns"), *all = put_object(root, "choices");
    put_if_costed(costs, "libc", report, report->costs.libc_ns);
    put_if_costed(costs, "plain", report, report->costs.plain_ns);
    put_if_costed(costs, "ordered", report, report->costs.ordered_ns);
    for (enum reads reads = 0; reads < READS_CHOICES; reads++) {
        json_object *entry = put_object(all, reads_name(reads));
        put_if_costed(entry, "saves_ms", report,
                      saving_seconds(report, reads, report->calls) * 1e3);
        put_text(entry, "gives_up", gives_up[reads]);
    }
    print_json(root, false, stream);
}

static void print_savings(const struct run_report *report, FILE *stream)
{
    const struct call_costs *costs = &report->costs;

    fprintf(stream, "Saved about %.1f ms, or %.1f%% of its CPU time.\n",
            saved_seconds(report) * 1e3, 100 * share(saved_seconds(report), report->cpu_seconds));
    fprintf(stream,
            "On this host, a plain call typically saves %.1f ns, and an ordered one %.1f ns.\n",
            costs->libc_ns - costs->plain_ns, costs->libc_ns - costs->ordered_ns);
    fputs("  --reads   would save          gives up\n", stream);
    for (enum reads reads = 0; reads < READS_CHOICES; reads++) {
        const double seconds = saving_seconds(report, reads, report->calls);
        fprintf(stream, "%c %-8s %8.1f ms %5.1f%%   %s\n", reads == report->reads ? '*' : ' ',
                reads_name(reads), seconds * 1e3, 100 * share(seconds, report->cpu_seconds),
                gives_up[reads]);
    }
}

void print_run_report(const struct run_report *report, bool json, FILE *stream)
{
    if (json) {
        print_as_json(report, stream);
        return;
    }
    fprintf(stream, "fastclock: %.0f clock calls in %.2f s, %.1f%% of them served fast\n",
            total(report->calls), report->seconds,
            100 * share(total(report->fast_calls), total(report->calls)));
    for (size_t clock = 0; clock < COUNT_OF(clock_names); clock++)
        if (report->calls[clock] != 0)
            fprintf(stream, "  %-9s %12.0f a second%s\n", clock_names[clock],
                    share((double)report->calls[clock], report->seconds),
                    clock == OTHER_CLOCKS ? " (coarse and CPU-time clocks, which stay with libc)"
                                          : "");
    if (report->programs == 0)
        fputs("Nothing loaded the preload library, so no call could be counted.\n", stream);
    else if (!report->has_costs)
        fputs("No saving can be worked out until clients are fast; see fastclockctl status.\n",
              stream);
    else if (total(report->calls) == 0)
        fputs("It asks libc for no time, so there is nothing to save.\n", stream);
    else
        print_savings(report, stream);
}
