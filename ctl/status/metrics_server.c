/* fastclockctl metrics --listen. */
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/host.h"
#include "metrics.h"

/* The kernel holds back a connection that has sent nothing, so that it keeps nobody waiting. */
#define SILENCE_S 30
/* A request that has begun may then pause for this long, and take the second in all. */
#define PAUSE_S 5
#define LONGEST_REQUEST_NS (20 * NS_PER_S)
#define LONGEST_REQUEST_BYTES 16384

static void accept_again(evutil_socket_t unused, short events, void *listener)
{
    (void)unused;
    (void)events;
    evconnlistener_enable(listener);
}

/* With no descriptor to be had, the connection stays in the queue, and the listener would spin. */
static void pause_accepting(struct evconnlistener *listener, void *unused)
{
    static int64_t said_at_ns = INT64_MIN;
    const int error = errno;
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

    (void)unused;
    if (now_ns - NS_PER_HOUR > said_at_ns) {
        complain("cannot accept a connection: %s; trying on", strerror(error));
        said_at_ns = now_ns;
    }
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, accept_again, listener,
                        &(struct timeval){.tv_usec = 200000}) == 0)
        evconnlistener_disable(listener);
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
    evconnlistener_set_error_cb(listener, pause_accepting);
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

/* libevent limits only each pause, so a client could send a byte at a time for hours. It has no
 * place for a connection's own data, so the deadlines are kept by descriptor. */
static int64_t *deadline_of(struct bufferevent *connection)
{
    static int64_t *deadlines_ns;
    static size_t count;
    const size_t descriptor = (size_t)bufferevent_getfd(connection);

    if (descriptor >= count) {
        count = 2 * descriptor + 1;
        deadlines_ns = reallocarray(deadlines_ns, count, sizeof *deadlines_ns); // NOLINT(*realloc*)
        if (!deadlines_ns)
            abort();
    }
    return &deadlines_ns[descriptor];
}

static void keep_to_deadline(struct evbuffer *input, const struct evbuffer_cb_info *change,
                             void *connection)
{
    (void)input;
    if (change->n_added == 0)
        return;

    const int64_t left_ns = *deadline_of(connection) - host_clock_ns(CLOCK_MONOTONIC);
    const struct timespec pause =
        ns_timespec(earlier_of(later_of(left_ns, NS_PER_US), PAUSE_S * NS_PER_S));
    bufferevent_set_timeouts(connection, &(struct timeval){pause.tv_sec, pause.tv_nsec / NS_PER_US},
                             &(struct timeval){.tv_sec = PAUSE_S});
}

static void begin_request(struct evbuffer *input, const struct evbuffer_cb_info *change,
                          void *connection)
{
    if (change->n_added == 0)
        return;
    *deadline_of(connection) = host_clock_ns(CLOCK_MONOTONIC) + LONGEST_REQUEST_NS;
    evbuffer_remove_cb(input, begin_request, connection);
    evbuffer_add_cb(input, keep_to_deadline, connection);
}

/* From 2.2, libevent leaves it to the bufferevent to close the socket. */
static struct bufferevent *new_connection(struct event_base *loop, void *unused)
{
    struct bufferevent *connection = bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);

    (void)unused;
    if (connection)
        evbuffer_add_cb(bufferevent_get_input(connection), begin_request, connection);
    return connection;
}

/* As a container's first process it would otherwise ignore the signal. */
static void stop(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

int serve_metrics(const char *address, const char *segment_path)
{
    outlive_truncation();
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
