/* Reaches ptp4l on its read-only socket, and PTP hardware clocks (PHCs) through descriptors that
 * are opened read-only. The kernel sets no clock through such a descriptor. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/ethtool.h>
#include <linux/net_tstamp.h>
#include <linux/ptp_clock.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>

#include "ask.h"
#include "common/cleanup.h"
#include "host/proc.h"

#define AUTO_GLOB __attribute__((cleanup(globfree)))
#define ERROR_BOUND "device/phc_error_bound"
/* Enough for a reply to each request from each port of a large switch. */
#define MOST_REPLIES 256

/* Each is a descriptor plus 1, so that 0 means none. */
static int links[MOST_PTP4LS];

void close_ptp4l_link(size_t link)
{
    if (links[link] != 0)
        close(links[link] - 1);
    links[link] = 0;
}

/* Tests turn this off, so that they use only what they name. */
static bool may_search(void)
{
    const char *text = getenv("FASTCLOCK_FIND_PTP");

    return !text || strcmp(text, "0") != 0;
}

size_t ask_for_ptp4l_sockets(const char *named, char paths[MOST_PTP4LS][PTP_PATH_BYTES])
{
    AUTO_GLOB glob_t found = {0};
    size_t count = 0;

    if (*named) {
        snprintf(paths[0], PTP_PATH_BYTES, "%s", named);
        return access(named, F_OK) == 0;
    }
    if (may_search())
        glob(PTP4L_SOCKETS, GLOB_BRACE, NULL, &found);
    /* After linuxptp 4.4 the old path is a link to the new one, and stays there when ptp4l has
     * gone. */
    for (size_t i = 0; i < found.gl_pathc && count < MOST_PTP4LS; i++) {
        AUTO_FREE char *path = realpath(found.gl_pathv[i], NULL);
        bool is_new = path && strlen(path) < PTP_PATH_BYTES;
        for (size_t other = 0; other < count && is_new; other++)
            is_new = strcmp(paths[other], path) != 0;
        if (is_new)
            snprintf(paths[count++], PTP_PATH_BYTES, "%s", path);
    }
    return count;
}

/* ptp4l replies only to a bound address, and binding with no name makes one up. The socket is
 * connected so that nobody else can send to it. */
static int connect_to_ptp4l(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct timeval timeout = {.tv_usec = TIMEOUT_US};
    AUTO_CLOSE int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (descriptor < 0 ||
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
        bind(descriptor, (const struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        connect(descriptor, (const struct sockaddr *)&address, sizeof address) != 0)
        return -1;
    return take_descriptor(&descriptor);
}

static enum answer converse(int descriptor, const uint8_t *requests, size_t count,
                            bool (*hear)(void *, const uint8_t *, size_t), void *context)
{
    const int64_t deadline_ns = host_clock_ns(CLOCK_MONOTONIC) + TIMEOUT_US * NS_PER_US * 2;
    uint8_t reply[1500];

    for (size_t i = 0; i < count; i++)
        if (send(descriptor, requests + i * PTP_REQUEST_BYTES, PTP_REQUEST_BYTES, 0) < 0)
            return errno == EAGAIN || errno == EINTR ? FAILED : ABSENT;
    for (int i = 0; i < MOST_REPLIES && host_clock_ns(CLOCK_MONOTONIC) < deadline_ns; i++) {
        const ssize_t bytes = recv(descriptor, reply, sizeof reply, 0);
        if (bytes < 0)
            break;
        if (!hear(context, reply, (size_t)bytes))
            return ANSWERED;
    }
    return FAILED;
}

enum answer ask_ptp4l(size_t link, const char *path, const uint8_t *requests, size_t count,
                      bool (*hear)(void *context, const uint8_t *reply, size_t bytes),
                      void *context)
{
    if (links[link] == 0)
        links[link] = connect_to_ptp4l(path) + 1;

    const enum answer answer =
        links[link] ? converse(links[link] - 1, requests, count, hear, context) : ABSENT;
    /* ptp4l's own send blocks, so late replies must find no socket in which to pile up. */
    if (answer != ANSWERED)
        close_ptp4l_link(link);
    return answer;
}

/* The number at the end of a path such as /sys/class/ptp/ptp3, or -1. */
static int clock_at(const char *path)
{
    const char *name = strrchr(path, '/');

    return name && strncmp(name, "/ptp", 4) == 0 ? (int)strtol(name + 4, NULL, 10) : -1;
}

/* An interface's hardware clock; -1 if it has none, or its hardware timestamps are off. A driver
 * need not tell the second, and they then count as on. */
static int clock_of_interface(int descriptor, const char *name)
{
    struct ethtool_ts_info info = {.cmd = ETHTOOL_GET_TS_INFO, .phc_index = -1};
    struct hwtstamp_config config = {0};
    struct ifreq request = {.ifr_data = (void *)&config};

    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    if (ioctl(descriptor, SIOCGHWTSTAMP, &request) == 0 && config.rx_filter == HWTSTAMP_FILTER_NONE)
        return -1;
    request.ifr_data = (void *)&info;
    return ioctl(descriptor, SIOCETHTOOL, &request) == 0 ? info.phc_index : -2;
}

/* Adds a clock and its virtual clocks, which sysfs has inside it. Returns the new count, or -1. */
static int add_clocks(int clock, int clocks[MOST_PORT_CLOCKS], int count)
{
    AUTO_GLOB glob_t found = {0};
    char pattern[64];

    for (int i = 0; i < count; i++)
        if (clocks[i] == clock)
            return count;
    snprintf(pattern, sizeof pattern, "/sys/class/ptp/ptp%d{,/ptp[0-9]*}", clock);
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0 ||
        (size_t)count + found.gl_pathc > MOST_PORT_CLOCKS)
        return -1;
    for (size_t i = 0; i < found.gl_pathc; i++)
        clocks[count++] = clock_at(found.gl_pathv[i]);
    return count;
}

/* Several interfaces can have the address, as a bond's or a VLAN's do. They are read from sysfs,
 * since getifaddrs needs netlink, which the unit does not allow. */
int ask_for_port_clocks(const uint8_t address[6], int clocks[MOST_PORT_CLOCKS])
{
    AUTO_CLOSE const int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    AUTO_GLOB glob_t found = {0};
    char wanted[32], text[32];
    bool has_interface = false;
    int count = 0;

    snprintf(wanted, sizeof wanted, "%02x:%02x:%02x:%02x:%02x:%02x", address[0], address[1],
             address[2], address[3], address[4], address[5]);
    glob("/sys/class/net/*/address", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && count >= 0; i++) {
        read_kernel_line(found.gl_pathv[i], text, sizeof text);
        if (strcmp(text, wanted) != 0)
            continue;
        has_interface = true;
        *strrchr(found.gl_pathv[i], '/') = '\0';

        const int clock = clock_of_interface(descriptor, strrchr(found.gl_pathv[i], '/') + 1);
        if (clock != -1)
            count = clock < 0 ? -1 : add_clocks(clock, clocks, count);
    }
    return has_interface ? count : -1;
}

static void read_clock_attribute(int clock, const char *attribute, char *text, size_t size)
{
    char path[96];

    snprintf(path, sizeof path, "/sys/class/ptp/ptp%d/%s", clock, attribute);
    read_kernel_line(path, text, size);
}

static int clock_of_device(const char *path)
{
    struct stat device;
    char link[64], target[512] = "";

    if (stat(path, &device) != 0 || !S_ISCHR(device.st_mode))
        return -1;
    snprintf(link, sizeof link, "/sys/dev/char/%u:%u", major(device.st_rdev),
             minor(device.st_rdev));
    return readlink(link, target, sizeof target - 1) > 0 ? clock_at(target) : -1;
}

/* The attribute is on the clock's parent, which is ENA's PCI device. */
static int first_clock_with_error(void)
{
    AUTO_GLOB glob_t found = {0};

    if (!may_search() || glob("/sys/class/ptp/*/" ERROR_BOUND, 0, NULL, &found) != 0)
        return -1;
    found.gl_pathv[0][strlen(found.gl_pathv[0]) - sizeof ERROR_BOUND] = '\0';
    return clock_at(found.gl_pathv[0]);
}

int ask_for_phc(const char *path, char name[CLOCK_NAME_BYTES])
{
    const int clock = *path ? clock_of_device(path) : first_clock_with_error();

    memset(name, 0, CLOCK_NAME_BYTES);
    if (clock >= 0)
        read_clock_attribute(clock, "clock_name", name, CLOCK_NAME_BYTES);
    return clock;
}

int ask_for_kvm_clock(void)
{
    AUTO_GLOB glob_t found = {0};
    char name[CLOCK_NAME_BYTES];

    if (may_search())
        glob("/sys/class/ptp/ptp[0-9]*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        read_clock_attribute(clock_at(found.gl_pathv[i]), "clock_name", name, sizeof name);
        if (strcmp(name, KVM_CLOCK_NAME) == 0)
            return clock_at(found.gl_pathv[i]);
    }
    return -1;
}

int64_t ask_phc_error_ns(int clock)
{
    char path[96], text[32], *end;

    snprintf(path, sizeof path, "/sys/class/ptp/ptp%d/" ERROR_BOUND, clock);
    if (access(path, F_OK) != 0)
        return errno == ENOENT ? STATES_NO_ERROR : -1;
    read_kernel_line(path, text, sizeof text);

    const int64_t error_ns = strtoll(text, &end, 10);
    return *text && !*end ? error_ns : -1;
}

static int64_t stamp_ns(struct ptp_clock_time stamp)
{
    return timespec_ns((struct timespec){(time_t)stamp.sec, (long)stamp.nsec});
}

/* From Linux 6.12 most drivers can read the raw clock themselves, just round the device's register.
 * Elsewhere the whole system call lies between the two raw times, which blurs it more. */
static bool read_once(int descriptor, struct phc_reading *reading)
{
    /* The word after the count names the clock. Older headers call it reserved. */
    const unsigned head[] = {1, CLOCK_MONOTONIC_RAW};
    struct ptp_sys_offset_extended request = {0};
    int64_t before_ns, after_ns;

    memcpy(&request, head, sizeof head);
    if (ioctl(descriptor, PTP_SYS_OFFSET_EXTENDED, &request) == 0) {
        before_ns = stamp_ns(request.ts[0][0]);
        reading->ns = stamp_ns(request.ts[0][1]);
        after_ns = stamp_ns(request.ts[0][2]);
    } else {
        /* clock_gettime(2) gives this way to make a clock's id from a descriptor. */
        const clockid_t id = (clockid_t)(~(unsigned)descriptor << 3 | 3);
        struct timespec time;
        if (errno != EINVAL && errno != EOPNOTSUPP && errno != ENOTTY)
            return false;
        before_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
        if (clock_gettime(id, &time) != 0)
            return false;
        after_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
        reading->ns = timespec_ns(time);
    }
    reading->blur_ns = (after_ns - before_ns) / 2 + 1;
    reading->raw_ns = before_ns + reading->blur_ns;
    return before_ns > 0 && after_ns >= before_ns;
}

/* The device is opened for each call. A descriptor that was kept would hold on to the number of a
 * device that has gone, and that would come back under another name. */
bool ask_phc(int clock, unsigned reads, struct phc_reading *reading)
{
    char path[32];

    snprintf(path, sizeof path, "/dev/ptp%d", clock);

    AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    for (unsigned i = 0; i < reads; i++) {
        struct phc_reading next;
        if (descriptor < 0 || !read_once(descriptor, &next))
            return false;
        if (i == 0 || next.blur_ns < reading->blur_ns)
            *reading = next;
    }
    return true;
}
