/* What a library needs to know of how it was loaded. Each library that includes this asks for
 * itself. */
#ifndef FASTCLOCK_CLIENT_LOADING_H
#define FASTCLOCK_CLIENT_LOADING_H

#include <elf.h>
#include <stdbool.h>
#include <sys/auxv.h>

/* The linker defines these in every program and library that refers to them. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern const Elf64_Ehdr __ehdr_start __attribute__((weak, visibility("hidden")));
extern const Elf64_Dyn _DYNAMIC[] __attribute__((weak, visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier)

/* Asks for a function of libc weakly, and with no version. glibc 2.34 took in libdl and libpthread
 * and gave their functions new versions, so this lets one binary load under any libc. */
#define FROM_ANY_LIBC(name)                              \
    extern __typeof__(name)(name) __attribute__((weak)); \
    __asm__(".symver " #name ", " #name "@")

/* Whether this code is in something that dlclose can unload. */
static inline bool is_in_plugin(void)
{
    if (!&__ehdr_start || !_DYNAMIC ||
        (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR))
        return false;
    for (const Elf64_Dyn *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE))
            return false;
    return true;
}

#endif
