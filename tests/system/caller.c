/* caller COUNT: a known number of clock calls. Its main thread, another thread and a child of fork
 * each make COUNT monotonic, twice that many realtime, and COUNT coarse. */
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
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    const pid_t child = fork();
    pthread_t thread;

    if (child == 0)
        return call(&count) != NULL;
    if (child < 0 || pthread_create(&thread, NULL, call, &count) != 0)
        return EXIT_FAILURE;
    call(&count);
    return pthread_join(thread, NULL) != 0 || wait(NULL) != child;
}
