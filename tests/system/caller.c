/* caller COUNT [THREADS]: a known number of clock calls. Its main thread, each other thread (one by
 * default) and a child of fork make COUNT monotonic, twice that many realtime, and COUNT coarse. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void *call(void *count)
{
    struct timespec time;
    struct timeval rough_time;

    for (long i = 0; i < *(const long *)count; i++) {
        clock_gettime(CLOCK_MONOTONIC, &time);
        clock_gettime(CLOCK_REALTIME, &time);
        gettimeofday(&rough_time, NULL);
        clock_gettime(CLOCK_REALTIME_COARSE, &time);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc >= 2 ? strtol(argv[1], NULL, 10) : 1;
    const long threads = argc == 3 ? strtol(argv[2], NULL, 10) : 1;
    pthread_t thread;

    /* One round comes before the fork, so that the child inherits whatever a first call sets up. */
    call(&(long){1});
    const pid_t child = fork();
    if (child == 0)
        return call(&count) != NULL;
    call(&(long){count - 1});
    for (long i = 0; i < threads; i++)
        if (pthread_create(&thread, NULL, call, &count) != 0 || pthread_join(thread, NULL) != 0)
            return EXIT_FAILURE;
    return child < 0 || wait(NULL) != child;
}
