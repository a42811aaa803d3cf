/* One side of a process that has several copies of the library: the program's, or with
 * -DSIDE=in_library, a library's. USES_COARSE, USES_CONVERSION or USES_TEST_CLOCK says what it
 * calls beside the plain read. */
#ifndef SIDE
#define SIDE in_program
#define IS_PROGRAM
#endif

#include <dlfcn.h>
#include <fastclock/testing.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SECOND_NS 1000000000

/* Returns what is wrong, or null. */
typedef const char *side(bool (*other_side_is_right)(void));
__attribute__((visibility("default"))) side SIDE;

static bool is_now(int64_t ns)
{
    return llabs(ns / SECOND_NS - time(NULL)) < 60;
}

const char *SIDE(bool (*other_side_is_right)(void))
{
    if (!is_now(fastclock_realtime_ns()))
        return "the time is wrong";
#if defined(USES_COARSE)
    static int64_t last_ns;
    const int64_t ns = fastclock_monotonic_coarse_ns();
    if (ns < last_ns)
        return "the coarse clock went back";
    last_ns = ns;
#elif defined(USES_CONVERSION)
    struct fastclock_converter converter = {0};
    int64_t ns = FASTCLOCK_PENDING_NS;
    for (int waits = 0; waits < 5000 && ns <= FASTCLOCK_PENDING_NS; waits++, usleep(1000))
        ns = fastclock_convert_realtime_ns(&converter, fastclock_counter());
    if (!is_now(ns))
        return "the present does not convert";
#elif defined(USES_TEST_CLOCK)
    if (other_side_is_right) {
        fastclock_test_clock_start(12345, 0);
        const bool is_right = fastclock_realtime_ns() == 12345 && other_side_is_right();
        fastclock_test_clock_stop();
        return is_right ? NULL : "the mock clock is not this copy's alone";
    }
#endif
    return !other_side_is_right || other_side_is_right() ? NULL : "the other side failed";
}

#ifdef IS_PROGRAM

static side *library_side;

static bool is_right(side *which, bool (*other_side_is_right)(void))
{
    const char *fault = which(other_side_is_right);

    return !fault || puts(fault) < 0;
}

static bool program_is_right(void)
{
    return is_right(SIDE, NULL);
}

static bool library_is_right(void)
{
    return is_right(library_side, NULL);
}

/* Each side in turn calls the other, while the segment is deleted and made again. */
int main(int argc, char **argv)
{
    const char *segment = getenv("FASTCLOCK_SEGMENT");

    if (argc != 2 || !segment)
        return EXIT_FAILURE;
    library_side = (side *)dlsym(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL), "in_library");
    for (int round = 0; library_side && round < 200; round++, usleep(2000)) {
        if (round == 20)
            unlink(segment);
        if (!is_right(SIDE, library_is_right) || !is_right(library_side, program_is_right))
            return EXIT_FAILURE;
    }
    return !library_side;
}

#endif
