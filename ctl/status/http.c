#include "http.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>

#include "common/cleanup.h"
#include "ctl/output.h"

/* The kernel holds back a connection that has sent nothing, so that it keeps nobody waiting. */
#define SILENCE_S 30

static int listen_on(const struct sockaddr *address, socklen_t size)
{
    AUTO_CLOSE int listener = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){SILENCE_S}, sizeof(int));
    if (bind(listener, address, size) != 0 || listen(listener, SOMAXCONN) != 0)
        return -1;
    return take_descriptor(&listener);
}

/* It never waits for the client: the request is not needed, and the page fits the socket's buffer.
 * What has come is read only because closing on unread bytes would reset the connection. */
static void answer(int connection, page_writer *write_page, const void *context)
{
    FILE *stream = fdopen(connection, "w");
    char request[16384];

    if (!stream) {
        close(connection);
        return;
    }
    fputs("HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n", stream);
    write_page(context, stream);
    fflush(stream);
    shutdown(connection, SHUT_WR);
    recv(connection, request, sizeof request, 0);
    fclose(stream);
}

/* As a container's first process it would otherwise ignore the signal. */
static void stop(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

int serve_page(uint16_t port, page_writer *write_page, const void *context)
{
    const struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    const struct sockaddr_in only_v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    int listener = listen_on((const struct sockaddr *)&both, sizeof both);

    if (listener < 0 && errno == EAFNOSUPPORT)
        listener = listen_on((const struct sockaddr *)&only_v4, sizeof only_v4);
    if (listener < 0) {
        complain("cannot listen on port %u: %s", port, strerror(errno));
        return EXIT_FAILURE;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, stop);
    signal(SIGINT, stop);
    for (;;) {
        const int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connection >= 0)
            answer(connection, write_page, context);
    }
}
