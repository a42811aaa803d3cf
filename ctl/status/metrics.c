/* fastclockctl metrics: Prometheus text, printed, written to a file for node_exporter's textfile
 * collector, or served over HTTP. */
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error_ring.h"
#include "ctl/command.h"
#include "ctl/output.h"
#include "host/host.h"
#include "observe.h"

/* The kernel holds back a connection that has sent nothing, so that it keeps nobody waiting. */
#define SILENCE_S 30
/* A request that has begun may then pause for this long. */
#define PAUSE_S 5
#define LONGEST_REQUEST_BYTES 16384

struct metric {
    const char *name;
    const char *type;
    const char *help;
    double value;
};

static int64_t recent_error_ns(const struct observation *seen)
{
    int64_t worst_ns = seen->utc.error_ns;

    for (size_t i = 0; i < FASTCLOCK_ERROR_ENTRIES; i++)
        worst_ns = later_of(worst_ns, unpack_entry(seen->segment.errors.entries[i]).error_ns);
    return worst_ns;
}

static void print_metrics(const struct observation *seen, bool json, FILE *stream)
{
    const struct fastclock_status_info *status = &seen->status;
    const struct fastclock_report *report = &seen->segment.report;
    const bool is_known = seen->utc.state != FASTCLOCK_SYNC_UNKNOWN;
    const struct metric metrics[] = {
        {"fastclock_fast", "gauge", "1 if clients read the counter, 0 if the kernel's clock.",
         status->source == FASTCLOCK_SOURCE_COUNTER},
        {"fastclock_daemon_up", "gauge", "1 if the daemon is running.", seen->daemon_running},
        {"fastclock_daemon_uptime_seconds", "gauge", "How long the daemon has run.",
         seen->daemon_running ? (double)seen->daemon_age_ns / 1e9 : 0},
        {"fastclock_distance_seconds", "gauge", "Clients' monotonic time minus the kernel's.",
         (double)status->distance_ns / 1e9},
        {"fastclock_error_bound_seconds", "gauge", "The most that clients are from the kernel.",
         (double)status->error_bound_ns / 1e9},
        {"fastclock_utc_state", "gauge", "True time: 0 unknown, 1 synchronized, 2 free-running.",
         seen->utc.state},
        {"fastclock_utc_max_error_seconds", "gauge",
         "The most that clients are from UTC; infinite if unknown.",
         is_known ? (double)seen->utc.error_ns / 1e9 : INFINITY},
        {"fastclock_utc_worst_error_seconds", "gauge",
         "The most that clients were from UTC in the last three minutes; infinite if unknown now.",
         is_known ? (double)recent_error_ns(seen) / 1e9 : INFINITY},
        {"fastclock_utc_interval_seconds", "gauge",
         "The width of true time's interval; infinite if unknown.",
         is_known ? (double)seen->utc.width_ns / 1e9 : INFINITY},
        {"fastclock_frequency_hertz", "gauge", "The counter's rate; 0 while it is not used.",
         (double)status->counter_hz},
        {"fastclock_epoch_seconds", "gauge", "The length of an epoch.",
         (double)seen->epoch_ns / 1e9},
        {"fastclock_missed_epochs_total", "counter", "Epochs that the daemon was too late for.",
         (double)report->missed_epochs},
        {"fastclock_steps_total", "counter", "Steps of realtime, TAI or boottime followed.",
         (double)report->steps},
        {"fastclock_restarts_total", "counter", "Daemons that took this segment over.",
         (double)report->restarts},
        {"fastclock_jumps_total", "counter", "Jumps of the counter, as in a suspend or migration.",
         (double)report->counter_jumps},
        {"fastclock_utc_state_changes_total", "counter", "Changes of true time's state.",
         (double)report->utc_state_changes},
        {"fastclock_utc_source_changes_total", "counter", "Changes of true time's source.",
         (double)report->utc_source_changes},
        {"fastclock_pauses_total", "counter", "Suspends, pauses and restores that true time saw.",
         (double)report->pauses},
        {"fastclock_contradictions_total", "counter",
         "Measurements of UTC that contradicted the interval.", (double)report->contradictions},
        {"fastclock_leap_seconds_total", "counter", "Leap seconds that true time stopped for.",
         (double)report->leap_seconds},
        {"fastclock_dropped_log_lines_total", "counter",
         "Lines that the daemon's log did not take.", (double)report->dropped_log_lines},
        {"fastclock_metrics_timestamp_seconds", "gauge", "When these metrics were taken.",
         (double)host_clock_ns(CLOCK_REALTIME) / 1e9},
    };
    const char *reason = fastclock_reason_name(status->reason);

    if (json) {
        json_object *root = json_object_new_object();
        put_text(root, "reason", reason);
        put_text(root, "utc_source", seen->utc.source);
        for (size_t i = 0; i < COUNT_OF(metrics); i++)
            json_object_object_add(
                root, metrics[i].name,
                isinf(metrics[i].value) ? NULL : json_object_new_double(metrics[i].value));
        print_json(root, false, stream);
        return;
    }
    /* The labels are our own fixed words, never a user's text. */
    fprintf(stream,
            "# HELP fastclock_info Why clients read what they do, and the tool's version.\n"
            "# TYPE fastclock_info gauge\n"
            "fastclock_info{reason=\"%s\",version=\"" FASTCLOCK_VERSION "\"} 1\n"
            "# HELP fastclock_utc_source_info Whom true time asks, by its name in TimeSource=.\n"
            "# TYPE fastclock_utc_source_info gauge\n"
            "fastclock_utc_source_info{source=\"%s\"} 1\n",
            reason, seen->utc.source);
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n%s ", metric->name, metric->help, metric->name,
                metric->type, metric->name);
        if (isinf(metric->value))
            fputs("+Inf\n", stream);
        else
            fprintf(stream, "%.15g\n", metric->value);
    }
}

/* Whole or not at all, since the collector may read at any moment. */
static bool replace_file(const char *path, bool json, const struct observation *seen)
{
    char draft[PATH_MAX + 8];
    struct stat old;

    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode)) {
        complain("cannot write %s: it is not a regular file", path);
        return false;
    }
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int descriptor = mkstemp(draft);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (stream) {
        fchmod(descriptor, 0644);
        print_metrics(seen, json, stream);
        if (fclose(stream) == 0 && rename(draft, path) == 0)
            return true;
    }
    complain("cannot write %s: %s", path,
             errno == ENOENT ? "its folder does not exist; make that, or name the folder that "
                               "node_exporter reads"
                             : strerror(errno));
    if (descriptor >= 0)
        unlink(draft);
    return false;
}

/* Not evhttp_bind_socket, which refuses [::1] on a host that has no other IPv6 address. Returns
 * null, or the cause. */
static const char *listen_on(struct event_base *loop, struct evhttp *server, const char *host,
                             const char *port)
{
    struct addrinfo *found;
    const int error =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);

    if (error)
        return gai_strerror(error);

    struct evconnlistener *listener =
        evconnlistener_new_bind(loop, NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC,
                                SOMAXCONN, found->ai_addr, (int)found->ai_addrlen);
    freeaddrinfo(found);
    if (!listener || !evhttp_bind_listener(server, listener))
        return strerror(errno);
    setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){SILENCE_S},
               sizeof(int));
    return NULL;
}

/* False, with the cause said. */
static bool listen_as_told(struct event_base *loop, struct evhttp *server, const char *text)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    const bool has_brackets = colon && *text == '[' && colon[-1] == ']';
    const int host_bytes = colon ? (int)(colon - text) - 2 * has_brackets : 0;
    const long number = port[strspn(port, "0123456789")] ? 0 : strtol(port, NULL, 10);
    char host[NI_MAXHOST];

    snprintf(host, sizeof host, "%.*s", host_bytes, text + has_brackets);
    if (number < 1 || number > UINT16_MAX || (strchr(host, ':') && !has_brackets))
        refuse("--listen '%s' is not allowed; use a port from 1 to 65535, or an address and a "
               "port, such as 127.0.0.1:9476 or [::1]:9476",
               text);

    const char *failure = listen_on(loop, server, *host ? host : "::", port);
    /* A bare port means every address. IPv6's socket usually takes IPv4's too, and then this second
     * one fails; it is for a host that has no IPv6, or has set bindv6only. */
    if (!*host && (!failure || errno == EAFNOSUPPORT) && !listen_on(loop, server, "0.0.0.0", port))
        failure = NULL;
    if (failure)
        complain("cannot listen on %s%s: %s", colon ? "" : "port ", text, failure);
    return !failure;
}

static void answer(struct evhttp_request *request, void *segment_path)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct observation seen;
    char *page;
    size_t bytes;
    FILE *stream = open_memstream(&page, &bytes);

    if (!stream) {
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
        return;
    }
    observe(segment_path, &seen);
    print_metrics(&seen, false, stream);
    fclose(stream);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
        evbuffer_add(evhttp_request_get_output_buffer(request), page, bytes);
    free(page);
    evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

/* libevent limits only each pause, so a client could send a byte at a time for hours. Every packet
 * shortens the pause that is allowed by a quarter, and all of them then add up to a fixed time. */
static void shorten_pause(struct evbuffer *input, const struct evbuffer_cb_info *change,
                          void *context)
{
    struct bufferevent *connection = context;
    const int64_t us =
        (connection->timeout_read.tv_sec * 1000000 + connection->timeout_read.tv_usec) * 3 / 4 + 1;

    (void)input;
    if (change->n_added > 0)
        bufferevent_set_timeouts(
            connection, &(struct timeval){(time_t)(us / 1000000), (suseconds_t)(us % 1000000)},
            &(struct timeval){.tv_sec = PAUSE_S});
}

static struct bufferevent *new_connection(struct event_base *loop, void *unused)
{
    struct bufferevent *connection = bufferevent_socket_new(loop, -1, 0);

    (void)unused;
    if (connection)
        evbuffer_add_cb(bufferevent_get_input(connection), shorten_pause, connection);
    return connection;
}

/* As a container's first process it would otherwise ignore the signal. */
static void stop(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

/* Serves the metrics at every path, until SIGTERM or SIGINT. Returns an exit status. */
static int serve_metrics(const char *address, const char *segment_path)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, stop);
    signal(SIGINT, stop);

    struct event_base *loop = event_base_new();
    struct evhttp *server = loop ? evhttp_new(loop) : NULL;
    if (!server) {
        complain("cannot serve the metrics: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_timeout(server, PAUSE_S);
    evhttp_set_max_headers_size(server, LONGEST_REQUEST_BYTES);
    evhttp_set_max_body_size(server, LONGEST_REQUEST_BYTES);
    evhttp_set_bevcb(server, new_connection, NULL);
    evhttp_set_gencb(server, answer, (void *)segment_path);
    if (listen_as_told(loop, server, address) && event_base_dispatch(loop) != 0)
        complain("cannot serve the metrics: %s", strerror(errno));
    evhttp_free(server);
    event_base_free(loop);
    return EXIT_FAILURE;
}

/* Succeeds on the kernel's clock too: that is a value to report, not a failure to. */
static int run_metrics(const struct arguments *arguments)
{
    const bool json = has_option(arguments, "json");
    const char *path = text_option(arguments, "output");
    const char *address = text_option(arguments, "listen");
    struct observation seen;

    if (address && (json || path))
        refuse("--listen cannot go with --json or --output");
    if (address)
        return serve_metrics(address, arguments->segment_path);
    observe(arguments->segment_path, &seen);
    if (path)
        return replace_file(path, json, &seen) ? EXIT_SUCCESS : EXIT_FAILURE;
    print_metrics(&seen, json, stdout);
    return EXIT_SUCCESS;
}

static const struct command_option metrics_options[] = {
    JSON_OPTION,
    {"output", "FILE", "replace FILE in one step"},
    {"listen", "[ADDRESS:]PORT", "serve them over HTTP (on every address)"},
    {0},
};

const struct command metrics_command = {
    .name = "metrics",
    .summary = "Prometheus text",
    .options = metrics_options,
    .run = run_metrics,
};
