/* chronyd's monitoring port on loopback, which takes no command that changes anything. Its Unix
 * socket, which does, is never used. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "ask.h"
#include "common/cleanup.h"

#define USUAL_PORT 323
#define TIMEOUT_US 250000

/* 0 means never to ask. */
static uint16_t chronys_port(void)
{
    const char *text = getenv("FASTCLOCK_CHRONY_PORT");

    return text ? (uint16_t)strtoul(text, NULL, 10) : USUAL_PORT;
}

/* Connected, so that the kernel takes replies from that port alone, and reports a closed one. */
static int open_socket(void)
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
    static int descriptor = -1;

    if (descriptor < 0 && (descriptor = open_socket()) < 0)
        return ABSENT;
    /* A reply that came too late would otherwise be taken for each next one. */
    while (recv(descriptor, reply, *reply_bytes, MSG_DONTWAIT) >= 0)
        continue;

    const ssize_t bytes = send(descriptor, request, request_bytes, 0) < 0
                              ? -1
                              : recv(descriptor, reply, *reply_bytes, 0);
    if (bytes < 0)
        return errno == EAGAIN || errno == EINTR ? FAILED : ABSENT;
    *reply_bytes = (size_t)bytes;
    return ANSWERED;
}
