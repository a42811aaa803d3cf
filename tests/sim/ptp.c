#include "ptp.h"

#include <stdio.h>

#include "world.h"

#define PORTS 2 /* the second follows the grandmaster */
#define CLOUD_CLOCK 7
#define SIBLING_OFFSET_NS 30000

struct ptp_model ptp;

void make_ptp_network(void)
{
    ptp = (struct ptp_model){
        .claims = {1, 6, 0x21, UTC_OFFSET_VALID | PTP_TIMESCALE | TIME_TRACEABLE, 37, 1},
        .sync_interval_ns = NS_PER_S,
        .delay_ns = 2000,
        .noise_ns = 20,
        .delay_mechanism = END_TO_END,
        .socket = "/run/ptp4lro",
        .phc_offset_ns = -TAI_OFFSET_NS,
        .phc_ppm = 12,
        .at_ns = true_raw_ns(),
    };
}

static void lose_grandmaster(void)
{
    ptp.heard = (struct claims){0};
    ptp.port_state = LISTENING;
    ptp.ingress_ns = ptp.syncs = ptp.delay_count = 0;
}

void start_ptp4l(void)
{
    run_ptp();
    lose_grandmaster();
    ptp.runs = true;
    ptp.next_announce_ns = true_raw_ns() + ANNOUNCE_INTERVAL_NS;
    ptp.next_sync_ns = true_raw_ns() + random_between(&machine.random, 1, NS_PER_S);
}

static void advance_to(int64_t raw_ns)
{
    const double elapsed_ns = (double)(raw_ns - ptp.at_ns);

    ptp.phc_offset_ns += elapsed_ns * (ptp.phc_ppm + ptp.steered_ppm) * 1e-6;
    ptp.wrong_by_ns += elapsed_ns * ptp.wrong_ppm * 1e-6;
    ptp.queue_ns += elapsed_ns * ptp.queue_growth;
    ptp.at_ns = raw_ns;
}

static int64_t tai_ns(void)
{
    return unleapt_utc_ns() + TAI_OFFSET_NS -
           llround((double)(true_raw_ns() - ptp.at_ns) * (1 + world.oscillator_ppm * 1e-6));
}

static int64_t leap_seconds_by(int64_t late_ns)
{
    return tai_ns() - TAI_OFFSET_NS - late_ns >= world.leap_ns ? world.leap_direction : 0;
}

static void hear_announce(void)
{
    if (ptp.is_cut_off || ptp.claims.identity != ptp.heard.identity)
        lose_grandmaster();
    if (ptp.is_cut_off)
        return;
    if (ptp.port_state == LISTENING)
        ptp.port_state = UNCALIBRATED;
    ptp.heard = ptp.claims;
    ptp.heard.utc_offset_s += (uint8_t)leap_seconds_by(ptp.tells_leap_late_ns);
    if (world.leap_direction != 0 && leap_seconds_by(ptp.tells_leap_late_ns) == 0)
        ptp.heard.flags |= world.leap_direction > 0 ? LEAP_61 : LEAP_59;
}

/* linuxptp's own servo: it steps once, at its second sample, and then steers by 0.7 and 0.3. */
static void steer(void)
{
    const double offset_ppm = (double)ptp.offset_ns / (double)ptp.sync_interval_ns * 1e6;

    if (ptp.syncs == 3 && !ptp.uses_software) {
        ptp.phc_offset_ns -= (double)ptp.offset_ns;
        ptp.steered_ppm = ptp.integral_ppm = -ptp.phc_ppm;
        ptp.ingress_ns = 0;
    } else if (ptp.syncs > 3 && !ptp.uses_software) {
        ptp.integral_ppm = fmin(fmax(ptp.integral_ppm - 0.3 * offset_ppm, -5e4), 5e4);
        ptp.steered_ppm = fmin(fmax(ptp.integral_ppm - 0.7 * offset_ppm, -5e4), 5e4);
    }
    if (ptp.syncs > 3)
        ptp.port_state = SLAVE;
}

static int by_size(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* ptp4l measures the mean of the two ways once a second, and takes the median of the last ten. */
static void measure_delay(void)
{
    int64_t sorted_ns[DELAY_FILTER_LENGTH];

    ptp.delays_ns[ptp.delay_count++ % DELAY_FILTER_LENGTH] =
        ptp.delay_ns + llround(ptp.queue_ns / 2);

    const size_t count = (size_t)earlier_of(ptp.delay_count, DELAY_FILTER_LENGTH);
    memcpy(sorted_ns, ptp.delays_ns, sizeof sorted_ns);
    qsort(sorted_ns, count, sizeof *sorted_ns, by_size);
    ptp.measured_delay_ns = (sorted_ns[(count - 1) / 2] + sorted_ns[count / 2]) / 2;
}

static void hear_sync(void)
{
    const int64_t noise_ns = random_between(&machine.random, -ptp.noise_ns, ptp.noise_ns);
    const int64_t origin_ns = tai_ns() + llround(ptp.wrong_by_ns) - ptp.delay_ns -
                              ptp.asymmetry_ns - llround(ptp.queue_ns) + noise_ns;
    const double ago_ns = (double)(true_raw_ns() - ptp.at_ns);

    if (ptp.is_cut_off || ptp.port_state == LISTENING)
        return;
    ptp.ingress_ns = ptp.uses_software ? true_ns(FASTCLOCK_REALTIME) -
                                             llround(ago_ns * (1 + machine.rate_ppm * 1e-6))
                                       : tai_ns() + llround(ptp.phc_offset_ns);
    /* There is no path delay yet, so the offset stays as it was. */
    if (++ptp.syncs == 1)
        return;
    if ((ptp.syncs - 2) % later_of(NS_PER_S / ptp.sync_interval_ns, 1) == 0)
        measure_delay();
    ptp.offset_ns = ptp.ingress_ns - origin_ns - ptp.measured_delay_ns +
                    (ptp.uses_software ? ptp.heard.utc_offset_s * NS_PER_S : 0);
    if (!ptp.steers_nothing)
        steer();
}

void run_ptp(void)
{
    while (ptp.runs && earlier_of(ptp.next_sync_ns, ptp.next_announce_ns) <= true_raw_ns()) {
        advance_to(earlier_of(ptp.next_sync_ns, ptp.next_announce_ns));
        if (ptp.at_ns == ptp.next_sync_ns) {
            hear_sync();
            ptp.next_sync_ns += ptp.sync_interval_ns + 50 * NS_PER_US;
        } else {
            hear_announce();
            ptp.next_announce_ns += ANNOUNCE_INTERVAL_NS;
        }
    }
    advance_to(true_raw_ns());
}

size_t ask_for_ptp4l_sockets(const char *named, char paths[MOST_PTP4LS][PTP_PATH_BYTES])
{
    if (!ptp.socket || (*named && strcmp(named, ptp.socket) != 0))
        return 0;
    snprintf(paths[0], PTP_PATH_BYTES, "%s", ptp.socket);
    return 1;
}

/* Returns the length of the data. */
static size_t write_data(uint64_t id, uint8_t port, uint8_t *data)
{
    const uint64_t delay = (uint64_t)ptp.measured_delay_ns << 16;
    const bool uses_peer_delay = ptp.delay_mechanism != END_TO_END;

    switch (id) {
    case 0xc000:
        put_big_endian(data, 8, (uint64_t)ptp.offset_ns);
        put_big_endian(data + 8, 8, (uint64_t)ptp.ingress_ns);
        data[41] = ptp.heard.identity != 0;
        return 50;
    case 0x2001:
        data[1] = ptp.heard.steps_removed;
        put_big_endian(data + 10, 8, uses_peer_delay ? 0 : delay);
        return 18;
    case 0x2002:
        data[19] = ptp.heard.clock_class;
        data[20] = ptp.heard.clock_accuracy;
        data[31] = ptp.heard.identity;
        return 32;
    case 0x2003:
        data[1] = ptp.heard.utc_offset_s;
        data[2] = ptp.heard.flags;
        return 4;
    case 0x2004:
        data[9] = port;
        data[10] = port == PORTS ? ptp.port_state : LISTENING;
        put_big_endian(data + 12, 8, uses_peer_delay ? delay : 0);
        data[20] = 1;
        data[21] = 3; /* Announces that may be lost */
        data[23] = ptp.delay_mechanism;
        return 26;
    default:
        memcpy(data + 2, "\012IEEE 802.3\0\6", 14);
        data[20] = port;
        return 21;
    }
}

enum answer ask_ptp4l(size_t link, const char *path, const uint8_t *requests, size_t count,
                      bool (*hear)(void *context, const uint8_t *reply, size_t bytes),
                      void *context)
{
    assert_true(link < MOST_PTP4LS && *path);
    if (!ptp.runs)
        return ABSENT;
    ptp.requests += (int64_t)count;
    for (const uint8_t *request = requests; count-- > 0; request += PTP_REQUEST_BYTES) {
        const uint64_t id = (uint64_t)request[52] << 8 | request[53];
        assert_int_equal(request[46], 0); /* a GET */
        if (ptp.is_silent || request[4] != ptp.domain || request[0] >> 4 != ptp.transport_specific)
            continue;
        /* From the last, so that another port's reply comes after that of the one which counts. */
        for (uint8_t port = id == 0x2004 || id == 1 ? PORTS : 1; port > 0; port--) {
            uint8_t reply[128] = {0};
            host_counter(); /* takes time, and can be stalled */
            machine.now_ns += ptp.reply_ns;
            run_ptp();
            memcpy(reply, request, PTP_REQUEST_BYTES);
            reply[29] = port;
            reply[46] = 2;

            size_t bytes = PTP_REQUEST_BYTES + write_data(id, port, reply + PTP_REQUEST_BYTES);
            if (ptp.before_reply)
                ptp.before_reply(reply, &bytes);
            if (!hear(context, reply, bytes))
                return ANSWERED;
        }
    }
    return FAILED;
}

void close_ptp4l_link(size_t link)
{
    assert_true(link < MOST_PTP4LS);
}

int ask_for_port_clocks(const uint8_t address[6], int clocks[MOST_PORT_CLOCKS])
{
    clocks[0] = ptp.has_sibling ? 1 : 0;
    clocks[1] = 0;
    return address[5] != PORTS ? -1 : ptp.has_no_phc ? 0 : 1 + ptp.has_sibling;
}

int ask_for_phc(const char *path, char name[CLOCK_NAME_BYTES])
{
    memset(name, 0, CLOCK_NAME_BYTES);
    if (!ptp.cloud || (!*path && ptp.stated_error_ns == 0))
        return -1;
    snprintf(name, CLOCK_NAME_BYTES, "%s", ptp.cloud);
    return CLOUD_CLOCK;
}

bool ask_phc(int clock, unsigned reads, struct phc_reading *reading)
{
    const int64_t before_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);

    machine.now_ns += random_between(&machine.random, 200, 400);
    run_ptp();
    reading->ns = clock == CLOUD_CLOCK
                      ? utc_now_ns() + ptp.cloud_offset_ns
                      : tai_ns() + (clock == 0 ? llround(ptp.phc_offset_ns) : SIBLING_OFFSET_NS);
    machine.now_ns += random_between(&machine.random, 200, 400) + ptp.cloud_latency_ns;
    reading->blur_ns = (host_clock_ns(CLOCK_MONOTONIC_RAW) - before_ns) / 2 + 1;
    reading->raw_ns = before_ns + reading->blur_ns;
    ptp.cloud_reads += clock == CLOUD_CLOCK ? reads : 0;
    return clock == CLOUD_CLOCK ? ptp.cloud && !ptp.cloud_fails : !ptp.is_unreadable;
}

int64_t ask_phc_error_ns(int clock)
{
    return clock == CLOUD_CLOCK ? ptp.stated_error_ns : -1;
}
