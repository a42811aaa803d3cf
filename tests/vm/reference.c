/* RFC 5905's server mode, at stratum 1, behind a path of 1.2 to 1.8 ms each way. With the
 * dispersion that it states, a sample's error is about 2 ms. */
#include <arpa/inet.h>
#include <unistd.h>

#include "guest.h"
#include "origin.h"
#include "random.h"

#define NTP_TO_UNIX_S INT64_C(2208988800)
/* In 1/65536 s: about 0.5 ms. */
#define ROOT_DISPERSION 33

static void put_ntp_time(uint32_t *words, int64_t ns)
{
    words[0] = htonl((uint32_t)(ns / NS_PER_S + NTP_TO_UNIX_S));
    words[1] = htonl((uint32_t)(((uint64_t)(ns % NS_PER_S) << 32) / NS_PER_S));
}

static void travel(uint64_t *random)
{
    usleep((useconds_t)random_between(random, 1150, 1750));
}

static void serve(const char *text, int number, uint64_t random)
{
    const struct sockaddr_in address = {AF_INET, htons(123), {inet_addr(text)}, {0}};
    const int listener = socket(AF_INET, SOCK_DGRAM, 0);

    require(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0,
            "cannot listen");
    for (;;) {
        struct sockaddr_in client;
        socklen_t size = sizeof client;
        uint32_t packet[12];
        if (recvfrom(listener, packet, sizeof packet, 0, (struct sockaddr *)&client, &size) !=
            sizeof packet)
            continue;

        travel(&random);
        struct origin now = origin_now();
        now.true_ns += number < now.liars ? 5 * NS_PER_S : 0;
        const uint32_t leap = now.true_ns < now.leap_ns && now.leap_ns - now.true_ns < NS_PER_DAY;
        const uint32_t version_and_poll = ntohl(packet[0]) & 0x3800ff00, precision = (uint8_t)-20;
        packet[0] = htonl(leap << 30 | version_and_poll | 4u << 24 | 1u << 16 | precision);
        packet[1] = 0;
        packet[2] = htonl(ROOT_DISPERSION);
        memcpy(&packet[3], "TEST", 4);
        memcpy(&packet[6], &packet[10], 8);
        put_ntp_time(&packet[4], utc_of(now) - NS_PER_S);
        put_ntp_time(&packet[8], utc_of(now));
        put_ntp_time(&packet[10], utc_of(now));
        travel(&random);
        sendto(listener, packet, sizeof packet, 0, (struct sockaddr *)&client, size);
    }
}

void serve_reference(char **addresses, uint64_t seed)
{
    int number = 0;

    for (; addresses[number + 1] && fork() != 0; number++)
        seed += 1000;
    serve(addresses[number], number, seed * UINT64_C(0x9e3779b97f4a7c15) | 1);
}
