/* Finds the kernel's clock_gettime, and whether the program has one of its own, from the ELF
 * headers. The loader's calls for that are not safe in a signal handler or an allocator. */
#include "next_gettime.h"

#include <elf.h>
#include <sys/auxv.h>

#include "client/core/system.h"

#ifdef __x86_64__
#define VDSO_GETTIME "__vdso_clock_gettime"
#else
#define VDSO_GETTIME "__kernel_clock_gettime"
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
            if (strcmp(names + symbols[i].st_name, VDSO_GETTIME) == 0)
                return (fastclock_gettime_function *)(uintptr_t)(image + symbols[i].st_value);
    }
    return NULL;
    // NOLINTEND(performance-no-int-to-ptr)
}

SELDOM_RUN void fastclock_use_vdso(void)
{
    fastclock_gettime_function *function = find_vdso_gettime();

    if (function)
        FASTCLOCK_STORE(fastclock_system_vdso_gettime, function);
}

/* Definitions that may lie in the program, and yet give the kernel's time: a static libc's, and
 * clang's sanitizers'. The first is hidden, so that it never binds to a shared libc's. */
extern fastclock_gettime_function static_libc_gettime __asm__("__clock_gettime")
    __attribute__((weak));
__asm__(".weak __clock_gettime\n.hidden __clock_gettime");
extern fastclock_gettime_function sanitizer_gettime __asm__("__interceptor_clock_gettime")
    __attribute__((weak, visibility("default")));
extern fastclock_gettime_function
    sanitizer_trampoline __asm__("__interceptor_trampoline_clock_gettime")
        __attribute__((weak, visibility("default")));

// NOLINTBEGIN(performance-no-int-to-ptr)

/* In a program that is not position-independent, the address of a library's function can be that of
 * a stub in the program. The stub's symbol has that address, but no definition. */
static bool is_stub(const Elf64_Dyn *entry, uintptr_t address)
{
    uintptr_t values[DT_JMPREL + 1] = {0};

    for (; entry->d_tag != DT_NULL; entry++)
        if ((uint64_t)entry->d_tag < COUNT_OF(values))
            values[entry->d_tag] = (uintptr_t)entry->d_un.d_val;

    const Elf64_Rela *relocations = (const Elf64_Rela *)values[DT_JMPREL];
    for (size_t i = 0; i < values[DT_PLTRELSZ] / sizeof *relocations; i++) {
        const Elf64_Sym *symbol =
            (const Elf64_Sym *)values[DT_SYMTAB] + ELF64_R_SYM(relocations[i].r_info);
        if (symbol->st_shndx == SHN_UNDEF && symbol->st_value == address)
            return true;
    }
    return false;
}

SELDOM_RUN bool fastclock_is_programs_own(fastclock_gettime_function *function)
{
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    const Elf64_Phdr *end = headers + getauxval(AT_PHNUM);
    const uintptr_t address = (uintptr_t)function;
    uintptr_t bias = 0, dynamic = 0;
    bool has_loader = false, is_inside = false;

    if (function == static_libc_gettime || function == sanitizer_gettime ||
        function == sanitizer_trampoline)
        return false;
    /* The ELF standard puts PT_PHDR before every PT_LOAD. */
    for (const Elf64_Phdr *header = headers; header < end; header++) {
        if (header->p_type == PT_PHDR)
            bias = (uintptr_t)headers - (uintptr_t)header->p_vaddr;
        if (header->p_type == PT_DYNAMIC)
            dynamic = (uintptr_t)header->p_vaddr;
        has_loader |= header->p_type == PT_INTERP;
        is_inside |=
            header->p_type == PT_LOAD && address - bias - header->p_vaddr < header->p_memsz;
    }
    /* A static program holds every function that it calls. */
    return !has_loader ||
           (is_inside && !(bias == 0 && dynamic && is_stub((const Elf64_Dyn *)dynamic, address)));
}

// NOLINTEND(performance-no-int-to-ptr)
