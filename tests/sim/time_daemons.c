#include "time_daemons.h"

#include <arpa/inet.h>
#include <math.h>

#include "world.h"

#define FASTEST_SLEW_PPM 83333.0

struct time_daemon_model model;
static struct time_daemon_state *const kernel = &machine.time_daemon;

void apply_rate(void)
{
    const double steady_ppm = model.base_ppm + model.foreign_ppm;

    if (steady_ppm + model.slew_ppm != machine.rate_ppm)
        change_rate(steady_ppm + model.slew_ppm);
    kernel->rate_ppm = steady_ppm + (kernel->uses_pll ? 0 : model.slew_ppm);
}

static double chronys_correction_ns(void)
{
    return model.correction_ns -
           model.slew_ppm * 1e-6 * (double)(true_raw_ns() - model.corrected_at_ns);
}

void start_time_daemon(enum time_daemon kind)
{
    model.kind = kind;
    if (kind == NO_TIME_DAEMON)
        return;
    model.next_poll_ns = true_raw_ns() + 2 * NS_PER_S;
    model.filter = (struct ntpd_filter){0};
    model.exchange = (struct ntp_exchange){0};
    memset(model.samples, 0, sizeof model.samples);
    kernel->uses_pll = kind == TIMESYNCD || kind == NTPD;
    if (kind == NTPD)
        kernel->max_error_us = kernel->estimated_error_us = 16;
    if (kind != TIMESYNCD) {
        model.correction_ns = model.slew_ppm = 0;
        kernel->offset_ns = 0;
        apply_rate();
    }
}

/* UTC minus realtime, as a server's reply gives it. */
static int64_t measure_offset_ns(void)
{
    return utc_now_ns() - true_ns(FASTCLOCK_REALTIME) + model.lie_ns +
           random_between(&machine.random, -world.jitter_ns, world.jitter_ns);
}

void correct_as_chrony(double by_ns)
{
    /* Its fit takes many samples to find a new rate. */
    const double rate_change_ppm = (world.oscillator_ppm - model.base_ppm) / 2;

    for (struct chrony_sample *sample = model.samples; sample < model.samples + CHRONY_SERVERS;
         sample++)
        sample->offset_ns +=
            by_ns - rate_change_ppm * 1e-6 * (double)(true_raw_ns() - sample->taken_ns);
    model.correction_ns = chronys_correction_ns() + by_ns;
    model.corrected_at_ns = true_raw_ns();

    const double slew_ns = fmax(fabs(model.correction_ns) / (FASTEST_SLEW_PPM * 1e-6), NS_PER_S);
    model.base_ppm += rate_change_ppm;
    model.slew_ppm = model.correction_ns / slew_ns * 1e6;
    model.slew_until_ns = true_raw_ns() + (int64_t)slew_ns;
    if (model.leaves_clock_alone) {
        model.slew_ppm = -model.base_ppm;
        model.slew_until_ns = INT64_MAX;
    }
    model.update_ns = -by_ns;
    model.updates++;
    apply_rate();
}

static int64_t chronys_time_ns(void)
{
    return true_ns(FASTCLOCK_REALTIME) + llround(chronys_correction_ns());
}

/* The first source is the selected one, and only its samples bring an update. */
static void poll_as_chrony(void)
{
    struct chrony_sample *sample = &model.samples[model.polls++ % CHRONY_SERVERS];
    const bool is_misled = model.misled_polls > 0;
    const bool is_mean = model.has_reference_clock || model.has_filter;
    const int64_t age_ns = is_mean ? world.poll_ns / 2 : 0;

    sample->reachability = (uint8_t)(sample->reachability << 1 | world.has_servers);
    if (!world.has_servers)
        return;
    sample->offset_ns = chronys_correction_ns() - (double)measure_offset_ns() +
                        (world.oscillator_ppm - model.base_ppm) * 1e-6 * (double)age_ns +
                        (is_mean && sample->made_ns < model.paused_at_ns ? 15e6 : 0);
    sample->first_offset_ns = sample->offset_ns;
    sample->dispersion_ns = 0;
    sample->made_ns = true_raw_ns();
    sample->taken_ns = sample->made_ns - age_ns;
    model.misled_polls -= is_misled;
    model.updates += model.refusal == FALLS_BACK;
    if (sample != model.samples || model.refusal != FOLLOWS)
        return;
    correct_as_chrony(-sample->offset_ns / (is_misled ? 16 : 1));
    model.reference_ns = chronys_time_ns() - age_ns - random_between(&machine.random, 0, NS_PER_S);
    if (model.leaves_clock_alone)
        return;
    kernel->estimated_error_us = (int64_t)fabs(model.correction_ns) / NS_PER_US;
    kernel->max_error_us =
        earlier_of(world.sample_error_ns / NS_PER_US + 1 + kernel->estimated_error_us,
                   UNSYNCHRONISED_ERROR_US);
    kernel->is_leap_announced = leap_indicator() && !model.ignores_leaps;
}

static void put_word(uint8_t *bytes, uint32_t value)
{
    memcpy(bytes, &(uint32_t){htonl(value)}, sizeof value);
}

static void put_real(uint8_t *bytes, double value)
{
    int exponent;
    const int32_t fraction = (int32_t)ldexp(frexp(fabs(value) < 1e-15 ? 0 : value, &exponent), 24);

    put_word(bytes, (uint32_t)(exponent + 1) << 25 | ((uint32_t)fraction & 0x1ffffff));
}

static void describe_source(uint32_t index, uint8_t *body)
{
    const struct chrony_sample *sample = &model.samples[index % CHRONY_SERVERS];
    const bool lies = index == CHRONY_SERVERS;
    const uint32_t refused_states[REFUSALS] = {
        [NOT_SELECTABLE] = 1, [TOO_JITTERY] = 3, [NO_MAJORITY] = 2, [WAITS_FOR_SOURCES] = 5};
    const int64_t now_ns = chronys_time_ns();
    uint32_t state = lies ? 2 : sample->taken_ns == 0 ? 1 : index == 0 ? 0 : 4 + index % 2;

    if (refused_states[model.refusal] != 0)
        state = refused_states[model.refusal];
    put_word(body, 1 + index);
    put_word(body + 20, (uint32_t)ilogb((double)world.poll_ns / 1e9) << 16);
    put_word(body + 24, state << 16 | (model.has_reference_clock ? 2 : 0));
    put_word(body + 28, sample->reachability);
    put_word(body + 32, sample->taken_ns == 0
                            ? UINT32_MAX
                            : (uint32_t)(now_ns / NS_PER_S -
                                         (now_ns - (true_raw_ns() - sample->taken_ns)) / NS_PER_S));
    put_real(body + 36, sample->first_offset_ns / 1e9);
    put_real(body + 40, sample->offset_ns / 1e9 + (lies ? 0.5 : 0));
    put_real(body + 44, ((model.has_reference_clock ? 200 : (double)world.sample_error_ns) +
                         sample->dispersion_ns) /
                            1e9);
}

enum answer ask_chrony(const uint8_t *request, size_t request_bytes, uint8_t *reply,
                       size_t *reply_bytes)
{
    uint8_t *body = reply + 28;

    if (model.kind != CHRONY || model.manner == HAS_NO_PORT)
        return ABSENT;
    if (model.manner == IS_SILENT)
        return FAILED;
    host_counter(); /* takes time, and can be stalled */
    memset(reply, 0, *reply_bytes);
    *reply_bytes = request_bytes;
    memcpy(reply, (const uint8_t[]){6, 2, 0, 0, 0, request[5], 0}, 7);
    memcpy(reply + 16, request + 8, 4);
    if (request[5] == COUNT_REQUEST) {
        reply[7] = 2;
        put_word(body, CHRONY_SERVERS + model.has_falseticker);
    } else if (request[5] == SOURCE_REQUEST) {
        reply[7] = 3;
        describe_source(request[23], body);
    } else {
        reply[7] = 5;
        put_word(body + 24, leap_indicator());
        put_word(body + (model.has_reference_clock ? 0 : 4),
                 model.refusal == SERVES_LOCAL ? 0x7f7f0101 : 1);
        put_word(body + 32, (uint32_t)((model.refusal == SERVES_LOCAL ? chronys_time_ns()
                                                                      : model.reference_ns) /
                                       NS_PER_S));
        put_word(body + 36, (uint32_t)model.updates);
        put_real(body + 44, model.update_ns / 1e9);
        put_real(body + 40, chronys_correction_ns() / 1e9);
        put_real(body + 52, -model.base_ppm);
    }
    if (model.manner == SENDS_NONSENSE) {
        --*reply_bytes;
        put_real(body + 40, 0.1);
    }
    if (model.before_reply)
        model.before_reply(reply);
    return ANSWERED;
}

static void poll_as_timesyncd(void)
{
    const int64_t offset_ns = measure_offset_ns();
    const int64_t received_us = true_ns(FASTCLOCK_REALTIME) / NS_PER_US;
    const int64_t way_us = world.sample_error_ns / 2 / NS_PER_US;
    const uint64_t server_us = (uint64_t)(received_us - way_us + offset_ns / NS_PER_US);
    const bool steps = llabs(offset_ns) > 400 * NS_PER_MS;

    model.exchange = (struct ntp_exchange){
        .leap = leap_indicator(),
        .precision = -20,
        .root_dispersion_us = (uint64_t)way_us,
        .sent_us = (uint64_t)(received_us - 2 * way_us),
        .received_us = (uint64_t)received_us,
        .server_received_us = server_us,
        .server_sent_us = server_us,
    };
    if (model.leaves_clock_alone)
        return;
    if (steps)
        step_by_hand(offset_ns);
    kernel->offset_ns = steps ? 0 : offset_ns;
    kernel->max_error_us = kernel->estimated_error_us = 0;
    kernel->is_leap_announced = leap_indicator();
    model.base_ppm += (world.oscillator_ppm - model.base_ppm) / 8;
}

enum answer ask_timesyncd(struct ntp_exchange *exchange)
{
    if (model.kind != TIMESYNCD || model.manner == HAS_NO_PORT)
        return ABSENT;
    host_counter();
    *exchange = model.exchange;
    exchange->poll_interval_us = (uint64_t)(world.poll_ns / NS_PER_US);
    /* A server that took longer than the whole exchange would leave less than no error. */
    if (model.manner == SENDS_NONSENSE)
        exchange->server_sent_us += (uint64_t)(3 * world.sample_error_ns / 2 / NS_PER_US);
    return model.manner == IS_SILENT ? FAILED : ANSWERED;
}

bool ask_whether_chronyd_runs(void)
{
    return model.kind == CHRONY;
}

void close_all_links(void)
{
}

/* Gives the offset of the sample with the least delay; false if that one has been used already. */
static bool filter_sample(int64_t *offset_ns)
{
    struct ntpd_filter *filter = &model.filter;
    const int64_t size = COUNT_OF(filter->samples);
    int64_t best = ++filter->taken;

    filter->samples[best % size].offset_ns = *offset_ns;
    filter->samples[best % size].delay =
        model.has_rising_delays ? best : random_between(&machine.random, 0, 1000);
    for (int64_t number = later_of(1, filter->taken - size + 1); number < filter->taken; number++)
        if (filter->samples[number % size].delay < filter->samples[best % size].delay)
            best = number;
    if (best <= filter->used)
        return false;
    filter->used = best;
    *offset_ns = filter->samples[best % size].offset_ns;
    return true;
}

static void poll_as_ntpd(void)
{
    int64_t offset_ns = model.follows_own_clock ? 0 : measure_offset_ns();

    if (!filter_sample(&offset_ns))
        return;
    if (llabs(offset_ns) > 128 * NS_PER_MS) {
        step_by_hand(offset_ns);
        model.filter = (struct ntpd_filter){0};
        return;
    }

    const double change_ns = (double)offset_ns - model.last_offset_ns;
    model.jitter_ns = sqrt((7 * model.jitter_ns * model.jitter_ns + change_ns * change_ns) / 8);
    model.last_offset_ns = (double)offset_ns;
    /* The kernel's loop takes part of each offset for an error of rate. */
    model.rate_error_ppm += (double)offset_ns / (double)world.poll_ns * 1e6 / 256;
    model.rate_error_ppm = fmin(fmax(model.rate_error_ppm, -450), 450);
    model.base_ppm = world.oscillator_ppm + model.rate_error_ppm;
    kernel->offset_ns = offset_ns;
    kernel->max_error_us = (world.sample_error_ns + llabs(offset_ns)) / NS_PER_US + 7;
    kernel->estimated_error_us = 3 + (int64_t)model.jitter_ns / NS_PER_US;
    kernel->is_leap_announced = leap_indicator();
}

static void steer_by_frequency(void)
{
    const double wanted_ppm = (double)measure_offset_ns() / (double)world.poll_ns * 1e6 / 2;

    model.base_ppm = world.oscillator_ppm + fmin(fmax(wanted_ppm, -135), 135);
    kernel->max_error_us = model.kind == NTPD_RS ? 777 : 0;
}

void run_time_daemon(void)
{
    if (model.kind == CHRONY && model.slew_ppm != 0 && true_raw_ns() >= model.slew_until_ns) {
        model.correction_ns = chronys_correction_ns();
        /* It allows the kernel 10 us to take up a new rate. */
        for (size_t i = 0; i < CHRONY_SERVERS; i++)
            model.samples[i].dispersion_ns += fabs(model.slew_ppm) / 100;
        model.slew_ppm = 0;
        apply_rate();
    }
    if (model.kind == NO_TIME_DAEMON || true_raw_ns() < model.next_poll_ns)
        return;
    model.next_poll_ns =
        true_raw_ns() + world.poll_ns / (model.kind == CHRONY ? CHRONY_SERVERS : 1);
    if (model.kind == CHRONY)
        poll_as_chrony();
    else if (world.has_servers && !model.follows_nobody)
        (model.kind == TIMESYNCD ? poll_as_timesyncd
         : model.kind == NTPD    ? poll_as_ntpd
                                 : steer_by_frequency)();
    apply_rate();
}
