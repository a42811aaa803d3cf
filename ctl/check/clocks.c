/* fastclockctl clocks: the resolution and the cost of every clock on this host. */
#include <math.h>
#include <stdlib.h>

#include "common/cleanup.h"
#include "common/ns.h"
#include "ctl/command.h"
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

enum clock_kind {
    KERNEL_CLOCK,
    BARE_COUNTER, /* reads cycles, not nanoseconds */
    OUR_FINE,
    OUR_COARSE
};

struct timed_clock {
    const char *name;
    enum clock_kind kind;
    clockid_t clock_id; /* the kernel's clock that it is, or stands in for */
    /* Reads `times` times, inline, and returns the last value. */
    int64_t (*read)(int times);
};

#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>
#endif

#define READER(name, expression)                                 \
    static int64_t name(int times)                               \
    {                                                            \
        int64_t value = 0;                                       \
        while (times-- > 0) {                                    \
            value = (int64_t)(expression);                       \
            __asm__ __volatile__("" : "+r"(value) : : "memory"); \
        }                                                        \
        return value;                                            \
    }

static inline int64_t kernel_ns(clockid_t clock_id)
{
    struct timespec time;

    clock_gettime(clock_id, &time);
    return timespec_ns(time);
}

#ifdef __x86_64__
static inline uint64_t counter_after_cpuid(void)
{
    unsigned leaf = 0;

    __asm__ __volatile__("cpuid" : "+a"(leaf) : : "rbx", "rcx", "rdx");
    return fastclock_counter();
}

static bool has_rdtscp(void)
{
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && (edx & 1u << 27);
}

READER(read_cpuid_rdtsc, counter_after_cpuid())
READER(read_rdtscp, __rdtscp(&(unsigned){0}))
#define COUNTER "rdtsc"
#define BARRIER "lfence"
#else
#define COUNTER "cntvct_el0"
#define BARRIER "isb"
#endif

READER(read_realtime, kernel_ns(CLOCK_REALTIME))
READER(read_monotonic, kernel_ns(CLOCK_MONOTONIC))
READER(read_raw, kernel_ns(CLOCK_MONOTONIC_RAW))
READER(read_realtime_coarse, kernel_ns(CLOCK_REALTIME_COARSE))
READER(read_monotonic_coarse, kernel_ns(CLOCK_MONOTONIC_COARSE))
READER(read_boottime, kernel_ns(CLOCK_BOOTTIME))
READER(read_tai, kernel_ns(CLOCK_TAI))
READER(read_counter, fastclock_counter())
READER(read_ordered_counter, fastclock_counter_ordered())
READER(read_our_realtime, fastclock_realtime_ns())
READER(read_our_monotonic, fastclock_monotonic_ns())
READER(read_our_ordered, fastclock_monotonic_ordered_ns())
READER(read_our_coarse, fastclock_realtime_coarse_ns())

/* Those that this CPU can run. Returns how many. */
static size_t list_clocks(const struct timed_clock **list)
{
    static const struct timed_clock all[] = {
        {"CLOCK_REALTIME", KERNEL_CLOCK, CLOCK_REALTIME, read_realtime},
        {"CLOCK_MONOTONIC", KERNEL_CLOCK, CLOCK_MONOTONIC, read_monotonic},
        {"CLOCK_MONOTONIC_RAW", KERNEL_CLOCK, CLOCK_MONOTONIC_RAW, read_raw},
        {"CLOCK_REALTIME_COARSE", KERNEL_CLOCK, CLOCK_REALTIME_COARSE, read_realtime_coarse},
        {"CLOCK_MONOTONIC_COARSE", KERNEL_CLOCK, CLOCK_MONOTONIC_COARSE, read_monotonic_coarse},
        {"CLOCK_BOOTTIME", KERNEL_CLOCK, CLOCK_BOOTTIME, read_boottime},
        {"CLOCK_TAI", KERNEL_CLOCK, CLOCK_TAI, read_tai},
        {"fastclock realtime", OUR_FINE, CLOCK_REALTIME, read_our_realtime},
        {"fastclock monotonic", OUR_FINE, CLOCK_MONOTONIC, read_our_monotonic},
        {"fastclock ordered", OUR_FINE, CLOCK_MONOTONIC, read_our_ordered},
        {"fastclock coarse", OUR_COARSE, CLOCK_REALTIME_COARSE, read_our_coarse},
        {COUNTER, BARE_COUNTER, 0, read_counter},
        {BARRIER "+" COUNTER, BARE_COUNTER, 0, read_ordered_counter},
#ifdef __x86_64__
        {"cpuid+rdtsc", BARE_COUNTER, 0, read_cpuid_rdtsc},
        {"rdtscp", BARE_COUNTER, 0, read_rdtscp},
#endif
    };
    size_t count = COUNT_OF(all);

#ifdef __x86_64__
    count -= !has_rdtscp();
#endif
    while (!FASTCLOCK_HAS_COUNTER && all[count - 1].kind == BARE_COUNTER)
        count--;
    *list = all;
    return count;
}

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
