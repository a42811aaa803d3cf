/* Whatever a time daemon or a device may answer, through the estimator. The input is their answers.
 */
#include <stdio.h>

#include "common/cleanup.h"
#include "common/utc_text.h"
#include "daemon/utc/estimator.h"
#include "daemon/utc/sources/sources.h"
#include "fuzz.h"
#include "machine.h"

static const uint8_t *input;
static size_t input_bytes;

static void take(void *out, size_t bytes)
{
    const size_t there = bytes < input_bytes ? bytes : input_bytes;

    memset(out, 0, bytes);
    memcpy(out, input, there);
    input += there;
    input_bytes -= there;
}

static uint8_t take_byte(void)
{
    uint8_t byte;

    take(&byte, 1);
    return byte;
}

/* Most replies get a good header, or the fuzzer would seldom pass it. */
enum answer ask_chrony(const uint8_t *request, size_t request_bytes, uint8_t *reply,
                       size_t *reply_bytes)
{
    const uint8_t choice = take_byte(), command = request[5];

    if (choice >= 250)
        return choice % 2 ? ABSENT : FAILED;
    if (choice >= 240) {
        *reply_bytes = take_byte() % (*reply_bytes + 1);
        take(reply, *reply_bytes);
        return ANSWERED;
    }
    memset(reply, 0, *reply_bytes);
    memcpy(reply,
           (const uint8_t[]){6, 2, 0, 0, 0, command, 0,
                             command == 14   ? 2
                             : command == 15 ? 3
                                             : 5},
           8);
    memcpy(reply + 16, request + 8, 4);
    if (command == 14)
        reply[31] = choice % 32;
    else
        take(reply + 52, request_bytes - 52);
    *reply_bytes = request_bytes;
    return ANSWERED;
}

enum answer ask_timesyncd(struct ntp_exchange *exchange)
{
    const uint64_t now_us = (uint64_t)true_ns(FASTCLOCK_REALTIME) / 1000;

    take(exchange, sizeof *exchange);
    memset(&exchange->is_spike, take_byte() % 2, 1);
    exchange->sent_us += now_us;
    exchange->received_us += exchange->sent_us;
    exchange->server_received_us += now_us;
    exchange->server_sent_us += exchange->server_received_us;
    return ANSWERED;
}

bool ask_whether_chronyd_runs(void)
{
    return take_byte() % 2;
}

size_t ask_for_ptp4l_sockets(const char *named, char paths[MOST_PTP4LS][PTP_PATH_BYTES])
{
    snprintf(paths[0], PTP_PATH_BYTES, "%s/run/timemaster/ptp4lro.0.socket", named);
    return 1;
}

/* Each reply is the last one to that question, with a byte changed. At first those are good, and
 * each round has a new Sync, or the fuzzer would seldom get as far as a measurement. */
static uint8_t replies[7][128];

static void reset_replies(void)
{
    memset(replies, 0, sizeof replies);
    replies[0][54 + 41] = 1;
    replies[1][54 + 14] = 8;
    memcpy(replies[2] + 54 + 19, "\6\x21", 3);
    memcpy(replies[3] + 54 + 1, "\x25\x1c", 3);
    replies[4][54 + 10] = 9;
    replies[5][54 + 4] = 6;
}

enum answer ask_ptp4l(size_t link, const char *path, const uint8_t *requests, size_t count,
                      bool (*hear)(void *context, const uint8_t *reply, size_t bytes),
                      void *context)
{
    require(link < MOST_PTP4LS && *path);
    memcpy(replies[0] + 54 + 8, &(uint64_t){htobe64((uint64_t)true_ns(FASTCLOCK_REALTIME) - 1000)},
           8);
    for (size_t i = 0; i < count && i < COUNT_OF(replies); i++) {
        uint8_t *reply = replies[i % 6];
        const uint8_t choice = take_byte();
        const size_t bytes = choice >= 240 ? take_byte() % sizeof *replies : sizeof *replies;
        AUTO_FREE uint8_t *copy = malloc(bytes + !bytes); /* so that a read beyond it is caught */

        memcpy(reply, requests + i * PTP_REQUEST_BYTES, PTP_REQUEST_BYTES);
        reply[46] = 2;
        if (choice < sizeof *replies)
            reply[choice] ^= take_byte();
        require(copy != NULL);
        if (!hear(context, memcpy(copy, reply, bytes), bytes))
            return ANSWERED;
    }
    return FAILED;
}

void close_ptp4l_link(size_t link)
{
    require(link < MOST_PTP4LS);
}

int ask_for_port_clocks(const uint8_t address[6], int clocks[MOST_PORT_CLOCKS])
{
    memset(clocks, 0, MOST_PORT_CLOCKS * sizeof *clocks);
    return (address[0] + 1) % (MOST_PORT_CLOCKS + 2) - 1;
}

int ask_for_phc(const char *path, char name[CLOCK_NAME_BYTES])
{
    snprintf(name, CLOCK_NAME_BYTES, "ena-ptp-%s", path);
    return 0;
}

bool ask_phc(int clock, unsigned reads, struct phc_reading *reading)
{
    *reading = (struct phc_reading){0, host_clock_ns(CLOCK_MONOTONIC_RAW), 1 + take_byte()};
    take(&reading->ns, sizeof reading->ns);
    reading->ns = (int64_t)((uint64_t)reading->ns + (uint64_t)true_ns(FASTCLOCK_REALTIME));
    return clock >= 0 && reads > 0;
}

int64_t ask_phc_error_ns(int clock)
{
    int64_t error_ns = clock;

    take(&error_ns, sizeof error_ns);
    return error_ns;
}

void close_all_links(void)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct estimator estimator = {0};
    struct sources sources = {0};
    struct source_reports reports;

    input = data;
    input_bytes = size;
    machine_reset(2600000000, 0, NS_PER_DAY, 0, 1);
    machine.time_daemon.max_error_us = 1000;
    estimator_configure(&estimator, &(struct utc_settings){15e-6, 0});
    reset_replies();
    sources_configure(&sources, &(struct source_settings){.wanted = take_byte() % TIME_SOURCES});
    while (input_bytes > 0) {
        machine.now_ns += (1 + take_byte()) * NS_PER_S;
        require(sources_report(&sources, &reports) > 0 && reports.count > 0);
        for (const struct source_report *report = reports.each;
             report < reports.each + reports.count; report++) {
            require(report->count <= MOST_MEASUREMENTS);
            for (size_t i = 0; i < report->count; i++)
                require(report->measurements[i].error_ns > 0 &&
                        report->measurements[i].age_ns >= 0);
            reference_text(&report->reference, (char[REFERENCE_TEXT_BYTES]){0});
        }
        estimator_take(&estimator, &reports, true_raw_ns());

        const struct utc_interval interval = estimator_interval(&estimator, true_raw_ns());
        require(interval.state == FASTCLOCK_SYNC_UNKNOWN ||
                (ns_minus(interval.latest_ns, interval.earliest_ns) > 0 &&
                 interval.earliest_rate > 0 && interval.earliest_rate < interval.latest_rate));
    }
    return 0;
}
