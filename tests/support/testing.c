/* Every C test's main. An argument picks tests by a pattern, such as '*suspend*'. */
#include "testing.h"

static struct CMUnitTest tests[128];
static size_t test_count;
static void (*pending_clean_up)(void);

void after_test(void (*clean_up)(void))
{
    pending_clean_up = clean_up;
}

static int tear_down(void **state)
{
    (void)state;
    if (pending_clean_up)
        pending_clean_up();
    pending_clean_up = NULL;
    return 0;
}

void register_test(const char *name, CMUnitTestFunction test)
{
    if (test_count == COUNT_OF(tests))
        abort();
    tests[test_count++] =
        (struct CMUnitTest){.name = name, .test_func = test, .teardown_func = tear_down};
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0;
}
