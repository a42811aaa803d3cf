/* hermit [DIRECTORY]: closes every descriptor but its output, enters a chroot there, and then reads
 * the clock 300,000 times, by each of libc's three calls in turn. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct timespec time;
    struct timeval day;
    int failures = 0;

    for (int descriptor = STDERR_FILENO + 1; descriptor < 1024; descriptor++)
        close(descriptor);
    close(STDIN_FILENO);
    if (argc > 1 && chroot(argv[1]) != 0) {
        perror("chroot");
        return EXIT_FAILURE;
    }
    for (int round = 0; round < 100000; round++) {
        failures += clock_gettime(round % 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME, &time) != 0;
        failures += gettimeofday(&day, NULL) != 0;
        failures += timespec_get(&time, TIME_UTC) != TIME_UTC;
    }
    return failures != 0;
}
