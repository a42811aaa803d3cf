/* Reaches the other time daemons: chronyd on its monitoring port on loopback, and systemd-
 * timesyncd by its properties on the system bus.
 *
 * That port takes no command that changes anything. chronyd's Unix socket, which does, is never
 * used. */
#include "ask.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <systemd/sd-bus.h>

#include "common/cleanup.h"
#include "host/host.h"

#define CHRONY_PORT 323
#define CHRONY_SOCKET "/run/chrony/chronyd.sock"
#define TIMESYNCD "org.freedesktop.timesync1"

#define AUTO_UNREF __attribute__((cleanup(sd_bus_message_unrefp)))

static int chrony = -1;
static sd_bus *bus;

/* 0 means never to ask. */
static uint16_t chronys_port(void)
{
    const char *text = getenv("FASTCLOCK_CHRONY_PORT");

    return text ? (uint16_t)strtoul(text, NULL, 10) : CHRONY_PORT;
}

/* Connected, so that the kernel takes replies from that port alone, and reports a closed one. */
static int connect_to_chrony(void)
{
    const struct sockaddr_in address = {AF_INET, htons(chronys_port()), {htonl(INADDR_LOOPBACK)}};
    const struct timeval timeout = {.tv_usec = TIMEOUT_US};
    AUTO_CLOSE int descriptor =
        address.sin_port ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;

    if (descriptor < 0 ||
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        connect(descriptor, (const struct sockaddr *)&address, sizeof address) != 0)
        return -1;
    return take_descriptor(&descriptor);
}

enum answer ask_chrony(const uint8_t *request, size_t request_bytes, uint8_t *reply,
                       size_t *reply_bytes)
{
    if (chrony < 0 && (chrony = connect_to_chrony()) < 0)
        return ABSENT;
    /* A reply that came too late would otherwise be taken for each next one. */
    while (recv(chrony, reply, *reply_bytes, MSG_DONTWAIT) >= 0)
        continue;

    const ssize_t bytes =
        send(chrony, request, request_bytes, 0) < 0 ? -1 : recv(chrony, reply, *reply_bytes, 0);
    if (bytes < 0)
        return errno == EAGAIN || errno == EINTR ? FAILED : ABSENT;
    *reply_bytes = (size_t)bytes;
    return ANSWERED;
}

/* The kernel lists every bound Unix socket to everyone, and only root or chrony can bind one in
 * chrony's folder. Under the unit, /proc hides the processes themselves. */
bool ask_whether_chronyd_runs(void)
{
    FILE *sockets = fopen("/proc/self/net/unix", "re");
    bool runs = false;

    if (!sockets)
        return false;
    for (char line[256]; !runs && fgets(line, sizeof line, sockets);) {
        const char *path = line + strcspn(line, "/@");
        runs =
            strcmp(path, CHRONY_SOCKET "\n") == 0 || strcmp(path, "/var" CHRONY_SOCKET "\n") == 0;
    }
    fclose(sockets);
    return runs;
}

/* A call would wait for a silent bus far beyond its own timeout, so the greeting comes first. */
static enum answer connect_bus(void)
{
    const int64_t deadline_ns = host_clock_ns(CLOCK_MONOTONIC) + TIMEOUT_US * NS_PER_US;

    if (bus && sd_bus_is_open(bus) <= 0)
        bus = sd_bus_unref(bus);
    if (!bus && sd_bus_open_system(&bus) < 0)
        return ABSENT;
    /* This also drops the signals that the bus has sent meanwhile. */
    for (int result; (result = sd_bus_process(bus, NULL)) > 0 || sd_bus_is_ready(bus) <= 0;) {
        if (result < 0)
            return ABSENT;
        if (host_clock_ns(CLOCK_MONOTONIC) > deadline_ns ||
            (result == 0 && sd_bus_wait(bus, TIMEOUT_US) < 0))
            return FAILED;
    }
    return ANSWERED;
}

static enum answer get_property(const char *name, const char *type, sd_bus_message **reply)
{
    __attribute__((cleanup(sd_bus_error_free))) sd_bus_error error = SD_BUS_ERROR_NULL;
    AUTO_UNREF sd_bus_message *call = NULL;

    /* Without auto-start: to ask must not start a time daemon on a host that has another. */
    if (sd_bus_message_new_method_call(bus, &call, TIMESYNCD, "/org/freedesktop/timesync1",
                                       "org.freedesktop.DBus.Properties", "Get") < 0 ||
        sd_bus_message_set_auto_start(call, false) < 0 ||
        sd_bus_message_append(call, "ss", TIMESYNCD ".Manager", name) < 0)
        return FAILED;

    /* Any refusal means that it cannot be asked, as when it is older than systemd 239. */
    const int result = sd_bus_call(bus, call, TIMEOUT_US, &error, reply);
    if (result < 0)
        return result == -ETIMEDOUT ? FAILED : ABSENT;
    return sd_bus_message_enter_container(*reply, 'v', type) > 0 ? ANSWERED : FAILED;
}

enum answer ask_timesyncd(struct ntp_exchange *exchange)
{
    AUTO_UNREF sd_bus_message *poll = NULL, *message = NULL;
    enum answer answer = connect_bus();
    int is_spike;

    if (answer == ANSWERED)
        answer = get_property("PollIntervalUSec", "t", &poll);
    if (answer == ANSWERED)
        answer = get_property("NTPMessage", "(uuuuittayttttbtt)", &message);
    if (answer != ANSWERED)
        return answer;
    if (sd_bus_message_read(poll, "t", &exchange->poll_interval_us) <= 0 ||
        sd_bus_message_enter_container(message, 'r', "uuuuittayttttbtt") <= 0 ||
        sd_bus_message_read(message, "uuuuitt", &exchange->leap, NULL, NULL, NULL,
                            &exchange->precision, &exchange->root_delay_us,
                            &exchange->root_dispersion_us) <= 0 ||
        sd_bus_message_skip(message, "ay") <= 0 ||
        sd_bus_message_read(message, "ttttb", &exchange->sent_us, &exchange->server_received_us,
                            &exchange->server_sent_us, &exchange->received_us, &is_spike) <= 0)
        return FAILED;
    exchange->is_spike = is_spike;
    return ANSWERED;
}

void close_all_links(void)
{
    close_descriptor(&chrony);
    chrony = -1;
    sd_bus_close(bus);
    bus = sd_bus_unref(bus);
    for (size_t link = 0; link < MOST_PTP4LS; link++)
        close_ptp4l_link(link);
}
