/* The README's hello.c without the clock, to compare sizes with. */
#include <stdio.h>

int main(int argc, char **argv)
{
    (void)argv;
    printf("%lld\n", (long long)argc);
}
