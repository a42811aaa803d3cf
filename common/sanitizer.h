/* MemorySanitizer does not see the stores of a library that was built without it, and would call
 * every result uninitialised. Its runtime is found only in a program that has one. */
#ifndef FASTCLOCK_COMMON_SANITIZER_H
#define FASTCLOCK_COMMON_SANITIZER_H

#include <stddef.h>

void msan_unpoison(void *address, size_t bytes) __asm__("__msan_unpoison")
    __attribute__((weak, visibility("default")));

static inline void mark_as_written(void *address, size_t bytes)
{
    if (__builtin_expect(msan_unpoison != NULL, 0))
        msan_unpoison(address, bytes);
}

#endif
