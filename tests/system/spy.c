/* A library that also replaces clock_gettime, open and mmap, and reads the clock inside them, as
 * libfaketime and the sanitizers do. Its allocator reads the clock too, as jemalloc's does when it
 * starts. At exit it prints how many clock calls have reached it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SPY __attribute__((visibility("default")))

SPY int spy_clock_gettime(clockid_t clock_id, struct timespec *time) __asm__("clock_gettime");
SPY int spy_open(const char *path, int flags, int mode) __asm__("open");
SPY long spy_mmap(long address, long size, long protection, long flags, long descriptor,
                  long offset) __asm__("mmap");
SPY void *spy_malloc(size_t size) __asm__("malloc");
SPY void *spy_calloc(size_t count, size_t size) __asm__("calloc");
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");

static int (*next_clock_gettime)(clockid_t, struct timespec *);
static long calls;

static void read_clock(void)
{
    struct timeval time;

    if (gettimeofday(&time, NULL) != 0 || time.tv_sec == 0)
        abort();
}

int spy_clock_gettime(clockid_t clock_id, struct timespec *time)
{
    calls++;
    return next_clock_gettime ? next_clock_gettime(clock_id, time)
                              : (int)syscall(SYS_clock_gettime, clock_id, time);
}

int spy_open(const char *path, int flags, int mode)
{
    read_clock();
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

long spy_mmap(long address, long size, long protection, long flags, long descriptor, long offset)
{
    read_clock();
    return syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

void *spy_malloc(size_t size)
{
    read_clock();
    return libc_malloc(size);
}

void *spy_calloc(size_t count, size_t size)
{
    read_clock();
    return libc_calloc(count, size);
}

__attribute__((constructor)) static void start(void)
{
    read_clock();
    if (dlsym(RTLD_NEXT, "a_failed_look_up_allocates"))
        abort();
    next_clock_gettime = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
}

__attribute__((destructor)) static void report(void)
{
    dprintf(STDOUT_FILENO, "spy saw %ld\n", calls);
}
