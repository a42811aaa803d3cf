#include "vdso.h"

#include <elf.h>
#include <sys/auxv.h>

#include "client/core/system.h"
#include "next_gettime.h"

#ifdef __x86_64__
#define SYMBOL "__vdso_clock_gettime"
#else
#define SYMBOL "__kernel_clock_gettime"
#endif

/* On these architectures the kernel maps the whole image, its section headers too, and links it at
 * address 0. */
static fastclock_gettime_function *find_vdso_gettime(void)
{
    // NOLINTBEGIN(performance-no-int-to-ptr)
    const char *image = FASTCLOCK_HAS_COUNTER ? (const char *)getauxval(AT_SYSINFO_EHDR) : NULL;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;

    if (!image)
        return NULL;

    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM || table->sh_addr != table->sh_offset)
            continue;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(image + table->sh_offset);
        const char *names = image + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (strcmp(names + symbols[i].st_name, SYMBOL) == 0)
                return (fastclock_gettime_function *)(uintptr_t)(image + symbols[i].st_value);
    }
    return NULL;
    // NOLINTEND(performance-no-int-to-ptr)
}

void fastclock_use_vdso(void)
{
    fastclock_gettime_function *function = find_vdso_gettime();

    if (function)
        FASTCLOCK_STORE(fastclock_system_vdso_gettime, function);
}
