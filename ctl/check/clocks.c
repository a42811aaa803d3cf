#include "clocks.h"

#include <math.h>
#include <stdlib.h>

#include "clock_table.h"
#include "common/cleanup.h"
#include "ctl/options.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "host/affinity.h"
#include "host/host.h"

#define MEASURE_NS (60 * NS_PER_MS)
#define MOST_BATCHES 32768
/* A batch lasts this many reads of the stopwatch, whose own cost is then taken off. */
#define BATCH_STOPWATCH_READS 50
/* Long enough to see several ticks of a coarse clock. */
#define STEP_SEARCH_NS (25 * NS_PER_MS)

enum column {
    RESOLUTION,
    SMALLEST_STEP,
    COST_MIN,
    COST_MEDIAN,
    COST_MEAN,
    COST_P99,
    COST_MAX,
    COST_DEVIATION,
    COST_ALL_CORES,
    COLUMNS
};

static const struct {
    const char *title;
    const char *key;
} columns[COLUMNS] = {
    {"resolution", "resolution_ns"},
    {"least step", "smallest_step_ns"},
    {"min", "min_ns"},
    {"median", "median_ns"},
    {"mean", "mean_ns"},
    {"p99", "p99_ns"},
    {"max", "max_ns"},
    {"dev", "deviation_ns"},
    {"all cores", "all_cores_median_ns"},
};

struct trial {
    const struct timed_clock *timed_clock;
    double stopwatch_ns;
    int batch;
    size_t count;
    double cost_ns[MOST_BATCHES]; /* a read's, in each batch; sorted */
};

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double least_cost_ns(const struct timed_clock *timed_clock, int times)
{
    int64_t least_ns = INT64_MAX;

    for (int attempt = 0; attempt < 20; attempt++) {
        const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
        timed_clock->read(times);
        least_ns = earlier_of(least_ns, host_clock_ns(CLOCK_MONOTONIC) - start_ns);
    }
    return (double)least_ns;
}

static void *time_batches(void *argument)
{
    struct trial *trial = argument;
    const int64_t end_ns = host_clock_ns(CLOCK_MONOTONIC) + MEASURE_NS;
    int64_t now_ns;

    trial->count = 0;
    do {
        const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
        trial->timed_clock->read(trial->batch);
        now_ns = host_clock_ns(CLOCK_MONOTONIC);
        trial->cost_ns[trial->count++] =
            fmax((double)(now_ns - start_ns) - trial->stopwatch_ns, 0) / trial->batch;
    } while (now_ns < end_ns && trial->count < MOST_BATCHES);
    qsort(trial->cost_ns, trial->count, sizeof *trial->cost_ns, compare_doubles);
    return NULL;
}

/* The mean of each core's median, with every allowed core reading at once. */
static double all_cores_cost_ns(const struct trial *model)
{
    const struct cpus allowed = own_cpus();
    const size_t cores = (size_t)count_cpus(&allowed);
    AUTO_FREE struct trial *trials = calloc(cores, sizeof *trials);
    AUTO_FREE pthread_t *threads = calloc(cores, sizeof *threads);
    size_t started = 0;
    double total_ns = 0;

    for (int cpu = -1; trials && threads && (cpu = next_cpu(&allowed, cpu)) >= 0;) {
        const struct cpus one = only_cpu(cpu);
        memcpy(&trials[started], model, offsetof(struct trial, cost_ns));
        started += start_thread_on(&one, &threads[started], time_batches, &trials[started]) == 0;
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        total_ns += trials[i].cost_ns[trials[i].count / 2];
    }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see AUTO_FREE
    return started ? total_ns / (double)started : 0;
}

/* In the clock's own unit; 0 if it never moved. */
static double smallest_step(const struct timed_clock *timed_clock, int64_t search_ns)
{
    const int64_t end_ns = host_clock_ns(CLOCK_MONOTONIC) + search_ns;
    int64_t smallest = INT64_MAX;
    int64_t last = timed_clock->read(1);

    while (host_clock_ns(CLOCK_MONOTONIC) < end_ns) {
        for (int i = 0; i < 16; i++) {
            const int64_t value = timed_clock->read(1);
            if (value > last)
                smallest = earlier_of(smallest, value - last);
            last = value;
        }
    }
    return smallest == INT64_MAX ? 0 : (double)smallest;
}

static double ns_per_cycle(void)
{
    const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
    const uint64_t start = host_counter();

    nanosleep(&(struct timespec){.tv_nsec = 20 * NS_PER_MS}, NULL);
    return (double)(host_clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)(host_counter() - start);
}

static double resolution_ns(const struct timed_clock *timed_clock, const struct observation *seen,
                            double cycle_ns)
{
    const struct fastclock_coarse_line *line = &seen->segment.coarse;
    struct timespec resolution = {0, 0};

    if (timed_clock->kind == BARE_COUNTER)
        return cycle_ns;
    if (timed_clock->kind == OUR_FINE && seen->status.source == FASTCLOCK_SOURCE_COUNTER)
        return fmax(cycle_ns, 1);
    if (timed_clock->kind == OUR_COARSE && seen->daemon_running && line->interval_ns > 0)
        return (double)line->interval_ns;
    clock_getres(timed_clock->clock_id, &resolution);
    return (double)timespec_ns(resolution);
}

static void measure_cost(const struct timed_clock *timed_clock, double row[COLUMNS])
{
    static struct trial trial;
    double sum = 0, squares = 0;

    trial.timed_clock = timed_clock;
    trial.stopwatch_ns = least_cost_ns(timed_clock, 0);
    const double read_ns = fmax((least_cost_ns(timed_clock, 64) - trial.stopwatch_ns) / 64, 0.5);
    trial.batch = (int)fmax(BATCH_STOPWATCH_READS * fmax(trial.stopwatch_ns, 20) / read_ns, 1);
    time_batches(&trial);

    for (size_t i = 0; i < trial.count; i++) {
        sum += trial.cost_ns[i];
        squares += trial.cost_ns[i] * trial.cost_ns[i];
    }
    row[COST_MIN] = trial.cost_ns[0];
    row[COST_MEDIAN] = trial.cost_ns[trial.count / 2];
    row[COST_MEAN] = sum / (double)trial.count;
    row[COST_P99] = trial.cost_ns[trial.count * 99 / 100];
    row[COST_MAX] = trial.cost_ns[trial.count - 1];
    row[COST_DEVIATION] =
        sqrt(fmax(squares / (double)trial.count - row[COST_MEAN] * row[COST_MEAN], 0));
    row[COST_ALL_CORES] = all_cores_cost_ns(&trial);
}

static int width_of(int column)
{
    return (int)later_of((int64_t)strlen(columns[column].title), 7);
}

static void print_row(const char *name, const double row[COLUMNS])
{
    printf("%-22s", name);
    for (int column = 0; column < COLUMNS; column++)
        printf(" %*.*f", width_of(column), row[column] < 1000, row[column]);
    putchar('\n');
    fflush(stdout);
}

static void print_heading(const struct observation *seen)
{
    printf("All in ns. A cost is that of one read, averaged over a batch of about 2 us.\n"
           "fastclock: %s.\n\n",
           fastclock_reason_text(seen->status.reason));
    print_in(BOLD, "%-22s", "clock");
    for (int column = 0; column < COLUMNS; column++)
        print_in(BOLD, " %*s", width_of(column), columns[column].title);
    putchar('\n');
}

static int run_clocks(const struct arguments *arguments)
{
    const bool json = has_option(arguments, "json");
    const struct timed_clock *clocks;
    const size_t count = list_clocks(&clocks);
    const double cycle_ns = FASTCLOCK_HAS_COUNTER ? ns_per_cycle() : 0;
    json_object *root = json_object_new_object();
    struct observation seen;

    observe(arguments->segment_path, &seen);
    put_bool(root, "fast", seen.status.source == FASTCLOCK_SOURCE_COUNTER);
    json_object *list = put_array(root, "clocks");
    if (!json)
        print_heading(&seen);

    for (size_t i = 0; i < count; i++) {
        const struct timed_clock *timed_clock = &clocks[i];
        double row[COLUMNS];

        if (is_terminal(stderr))
            fprintf(stderr, "[%zu/%zu] measuring %s...", i + 1, count, timed_clock->name);
        row[RESOLUTION] = resolution_ns(timed_clock, &seen, cycle_ns);
        row[SMALLEST_STEP] =
            smallest_step(timed_clock, STEP_SEARCH_NS + 2 * (int64_t)row[RESOLUTION]) *
            (timed_clock->kind == BARE_COUNTER ? cycle_ns : 1);
        measure_cost(timed_clock, row);
        if (is_terminal(stderr))
            fputs("\r\033[K", stderr);

        json_object *entry = append_object(list);
        put_text(entry, "name", timed_clock->name);
        for (int column = 0; column < COLUMNS; column++)
            put_decimal(entry, columns[column].key, row[column]);
        if (!json)
            print_row(timed_clock->name, row);
    }
    if (json)
        print_json(root, false, stdout);
    else
        json_object_put(root);
    return EXIT_SUCCESS;
}

static const struct command_option clocks_options[] = {
    JSON_OPTION,
    {0},
};

const struct command clocks_command = {
    .name = "clocks",
    .summary = "the resolution and cost of every clock on this host",
    .options = clocks_options,
    .run = run_clocks,
};
