#include "machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/segment_check.h"
#include "daemon/core/commit.h"
#include "random.h"

#define COUNTER_READ_NS 20
#define START_OF_2027_NS (INT64_C(1798761600) * NS_PER_S)

struct machine machine;

/* The machine's own, so that a reset frees whatever a failed scenario left. */
static struct fastclock_segment *segments[64];
static size_t segment_count;

void machine_reset(int64_t counter_hz, uint64_t counter, int64_t uptime_ns, int64_t realtime_ns,
                   uint64_t seed)
{
    const int64_t offset_ns = (realtime_ns ? realtime_ns : START_OF_2027_NS) - uptime_ns;

    while (segment_count > 0)
        free(segments[--segment_count]);
    machine = (struct machine){
        .now_ns = uptime_ns,
        .random = seed * UINT64_C(0x9e3779b97f4a7c15) | 1,
        .origin_ns = uptime_ns,
        .origin_counter = counter,
        .origin_monotonic_ns = uptime_ns,
        .counter_hz = counter_hz,
        .offset_ns =
            {[FASTCLOCK_REALTIME] = offset_ns, [FASTCLOCK_TAI] = offset_ns + 37 * NS_PER_S},
        .boot = (uint8_t)(machine.boot % 255 + 1),
        .rtc_offset_ns = offset_ns,
        .counter_step = 1,
        .call_ns = 30,
        .time_daemon.max_error_us = UNSYNCHRONISED_ERROR_US,
        .survey = {.has_counter = true, .invariant = true, .counter_name = "tsc"},
        .cores = {.compared = 3, .skewed_cpu = -1},
    };
    machine_set_clocksources("tsc", "tsc hpet");
}

void machine_create_segment(uint32_t history_capacity)
{
    if (segment_count == COUNT_OF(segments))
        abort();
    machine.segment = segments[segment_count++] =
        calloc(1, machine.file_bytes = segment_bytes(history_capacity));
    if (!machine.segment)
        abort();
    machine.files_made++;
    machine.segment->boot_id[0] = machine.boot;
    machine.segment->magic = FASTCLOCK_MAGIC;
    machine.segment->major = FASTCLOCK_LAYOUT_MAJOR;
    machine.segment->timeline.history_capacity = history_capacity;
}

uint64_t true_counter(void)
{
    const int64_t since_ns = machine.now_ns - machine.origin_ns;

    return machine.origin_counter + (uint64_t)(since_ns / NS_PER_S * machine.counter_hz) +
           (uint64_t)(since_ns % NS_PER_S * machine.counter_hz / NS_PER_S);
}

static int64_t monotonic_at(int64_t time_ns)
{
    const int64_t since_ns = time_ns - machine.origin_ns;

    return machine.origin_monotonic_ns + since_ns +
           (int64_t)((double)since_ns * machine.rate_ppm * 1e-6);
}

int64_t true_ns(enum fastclock_clock clock)
{
    return monotonic_at(machine.now_ns) + machine.offset_ns[clock];
}

int64_t true_raw_ns(void)
{
    return machine.now_ns - machine.suspended_ns;
}

static int64_t coarse_monotonic_ns(void)
{
    if (machine.now_ns / JIFFY_NS != machine.coarse_jiffy) {
        machine.coarse_jiffy = machine.now_ns / JIFFY_NS;
        machine.coarse_ns = monotonic_at(machine.coarse_jiffy * JIFFY_NS);
    }
    return machine.coarse_ns;
}

static void move_origin(void)
{
    coarse_monotonic_ns();
    machine.origin_counter = true_counter();
    machine.origin_monotonic_ns = true_ns(FASTCLOCK_MONOTONIC);
    machine.origin_ns = machine.now_ns;
}

void machine_set_rate(double ppm)
{
    /* At a whole cycle, so that the counter loses no fraction of one. */
    for (const uint64_t counter = true_counter(); true_counter() == counter;)
        machine.now_ns++;
    move_origin();
    machine.rate_ppm = ppm;
}

void machine_set_counter(uint64_t counter, int64_t counter_hz)
{
    move_origin();
    machine.origin_counter = counter;
    machine.counter_hz = counter_hz;
}

void machine_step(enum fastclock_clock clock, int64_t by_ns)
{
    machine.offset_ns[clock] += by_ns;
    machine.coarse_jiffy = machine.now_ns / JIFFY_NS;
    machine.coarse_ns = true_ns(FASTCLOCK_MONOTONIC);
    /* The kernel's timer is silent about TAI alone. */
    machine.stepped |= clock != FASTCLOCK_TAI;
}

/* The counter runs on; monotonic and raw do not. */
void machine_suspend(int64_t for_ns)
{
    move_origin();
    machine.now_ns += for_ns;
    machine.suspended_ns += for_ns;
    machine.origin_monotonic_ns -= monotonic_at(machine.now_ns) - machine.origin_monotonic_ns;
    for (enum fastclock_clock clock = FASTCLOCK_REALTIME; clock < FASTCLOCK_CLOCKS; clock++)
        machine_step(clock, for_ns);
}

void machine_set_clocksources(const char *current, const char *available)
{
    snprintf(machine.survey.current, sizeof machine.survey.current, "%s", current);
    snprintf(machine.survey.available, sizeof machine.survey.available, "%s", available);
}

static void enter(void)
{
    if (machine.before_call)
        machine.before_call();
    machine.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void leave(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    machine.busy = false;
}

/* Half of a call's cost, give or take a fifth. */
static void spend_half(int64_t cost_ns)
{
    if (!machine.is_frozen)
        machine.now_ns +=
            (cost_ns * (410 + (int64_t)(random_next(&machine.random) & 0xff) * 4 / 5)) >> 10;
}

uint64_t host_counter(void)
{
    enter();
    spend_half(COUNTER_READ_NS);
    const uint64_t counter = true_counter() / machine.counter_step * machine.counter_step;
    spend_half(COUNTER_READ_NS);
    leave();
    return counter;
}

static int64_t read_clock(clockid_t clock_id)
{
    switch (clock_id) {
    case CLOCK_MONOTONIC_COARSE:
        return coarse_monotonic_ns();
    case CLOCK_REALTIME_COARSE:
        return coarse_monotonic_ns() + machine.offset_ns[FASTCLOCK_REALTIME];
    case CLOCK_MONOTONIC_RAW:
        return true_raw_ns();
    case CLOCK_REALTIME:
        return true_ns(FASTCLOCK_REALTIME);
    case CLOCK_BOOTTIME:
        return true_ns(FASTCLOCK_BOOTTIME);
    case CLOCK_TAI:
        return true_ns(FASTCLOCK_TAI);
    default:
        return true_ns(FASTCLOCK_MONOTONIC);
    }
}

int64_t host_clock_ns(clockid_t clock_id)
{
    const bool coarse = clock_id == CLOCK_MONOTONIC_COARSE || clock_id == CLOCK_REALTIME_COARSE;

    enter();
    spend_half(coarse ? 6 : machine.call_ns);
    const int64_t ns = read_clock(clock_id);
    spend_half(coarse ? 6 : machine.call_ns);
    leave();
    return ns;
}

bool commit_before(uint64_t *word, uint64_t value, uint64_t deadline)
{
    enter();
    const bool in_time = true_counter() < deadline;
    if (in_time)
        *word = value;
    leave();
    return in_time;
}

void host_time_daemon(struct time_daemon_state *state)
{
    *state = machine.time_daemon;
}

void host_survey(struct survey *survey)
{
    *survey = machine.survey;
}

void host_compare_cores(struct core_comparison *comparison)
{
    *comparison = machine.cores;
}

void host_compare_unanswered_cores(struct core_comparison *comparison)
{
    *comparison = machine.cores;
}
