/* Whatever chrony or timesyncd may answer, through the estimator. The input is their answers. */
#include "daemon/utc/estimator.h"
#include "daemon/utc/sources.h"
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

void ask_nobody(void)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct estimator estimator = {0};
    struct sources sources = {0};
    struct source_report report;

    input = data;
    input_bytes = size;
    machine_reset(2600000000, 0, NS_PER_DAY, 0, 1);
    machine.time_daemon.max_error_us = 1000;
    estimator_configure(&estimator, &(struct utc_settings){15e-6, 0});
    sources_configure(&sources, take_byte() % 2 ? FASTCLOCK_TIME_SOURCE_TIMESYNCD
                                                : FASTCLOCK_TIME_SOURCE_NONE);
    while (input_bytes > 0) {
        machine.now_ns += (1 + take_byte()) * NS_PER_S;
        sources_report(&sources, &report);
        require(report.count <= MOST_MEASUREMENTS);
        for (size_t i = 0; i < report.count; i++)
            require(report.measurements[i].error_ns > 0 && report.measurements[i].age_ns >= 0);
        estimator_take(&estimator, &report, true_raw_ns());

        const struct utc_interval interval = estimator_interval(&estimator, true_raw_ns());
        require(interval.state == FASTCLOCK_SYNC_UNKNOWN ||
                (ns_minus(interval.latest_ns, interval.earliest_ns) > 0 &&
                 interval.earliest_rate > 0 && interval.earliest_rate < interval.latest_rate));
    }
    return 0;
}
