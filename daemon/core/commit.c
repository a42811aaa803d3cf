/* A store that cannot land late.
 *
 * A slot that appeared after its epoch had begun could be behind a time that readers had meanwhile
 * taken from the kernel. So the check and the store form a restartable sequence: if the thread is
 * preempted, stopped or signalled inside it, the kernel resumes it at `abandon` instead. */
#include "commit.h"
#include "host/host.h"

#if FASTCLOCK_HAS_COUNTER
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's ABI, which glibc's headers have only from 2.35. The signature must stand before the
 * address where a sequence resumes, and be the one that the thread's area was registered with. */
#ifdef __x86_64__
#define RSEQ_SIG 0x53053053
#define RSEQ_SYSTEM_CALL 334
#define READ_THREAD_POINTER "movq %%fs:0, %0"
#else
#define RSEQ_SIG 0xd428bc00
#define RSEQ_SYSTEM_CALL 293
#define READ_THREAD_POINTER "mrs %0, tpidr_el0"
#endif

struct rseq_area {
    uint32_t cpu_at_start;
    int32_t cpu; /* negative until the area is registered */
    uint64_t active_sequence;
    uint32_t flags;
} __attribute__((aligned(32)));

#define TEXT_OF(macro) TEXT_OF_VALUE(macro)
#define TEXT_OF_VALUE(value) #value

/* struct rseq_cs: version and flags, start (1), length (to 2), where to resume (3). */
#define DESCRIBE_SEQUENCE                 \
    ".pushsection .data.rel.ro, \"aw\"\n" \
    ".balign 32\n"                        \
    "0: .quad 0, 1f, 2f - 1f, 3f\n"       \
    ".popsection\n"

/* glibc has these from 2.35, and then registers an area for each thread. */
extern const ptrdiff_t libc_area_offset __asm__("__rseq_offset")
    __attribute__((weak, visibility("default")));
extern const unsigned libc_area_bytes __asm__("__rseq_size")
    __attribute__((weak, visibility("default")));

static struct rseq_area own_area = {.cpu = -1};
static struct rseq_area *libc_area;

/* A thread can have one area only, so ours is for where libc has registered none. */
bool commit_prepare(void)
{
    char *thread_pointer;

    if (&libc_area_offset && &libc_area_bytes && libc_area_bytes > 0) {
        __asm__(READ_THREAD_POINTER : "=r"(thread_pointer));
        libc_area = (struct rseq_area *)(thread_pointer + libc_area_offset);
        return true;
    }
    return syscall(RSEQ_SYSTEM_CALL, &own_area, sizeof own_area, 0, RSEQ_SIG) == 0 ||
           errno == EBUSY; /* which means that this area is registered already */
}

/* With no area registered, the code below runs unguarded. */
static uint64_t *active_sequence(void)
{
    return libc_area ? &libc_area->active_sequence : &own_area.active_sequence;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the asm writes it
static bool try_commit(uint64_t *word, uint64_t value, uint64_t deadline)
{
    /* clang-format off */
#ifdef __x86_64__
    __asm__ goto(DESCRIBE_SEQUENCE
                 "leaq 0b(%%rip), %%rax\n"
                 "movq %%rax, (%[active])\n"
                 "1: lfence\n"
                 "rdtsc\n"
                 "shlq $32, %%rdx\n"
                 "orq %%rdx, %%rax\n"
                 "cmpq %[deadline], %%rax\n"
                 "jae %l[abandon]\n"
                 "movq %[value], (%[word])\n"
                 "2: jmp 4f\n"
                 ".long " TEXT_OF(RSEQ_SIG) "\n"
                 "3: jmp %l[abandon]\n"
                 "4:\n"
                 :
                 : [active] "r"(active_sequence()), [word] "r"(word), [value] "r"(value),
                   [deadline] "r"(deadline)
                 : "rax", "rdx", "cc", "memory"
                 : abandon);
#else
    __asm__ goto(DESCRIBE_SEQUENCE
                 "adrp x9, 0b\n"
                 "add x9, x9, :lo12:0b\n"
                 "str x9, [%[active]]\n"
                 "1: isb\n"
                 "mrs x9, cntvct_el0\n"
                 "cmp x9, %[deadline]\n"
                 "b.hs %l[abandon]\n"
                 "stlr %[value], [%[word]]\n"
                 "2: b 4f\n"
                 ".inst " TEXT_OF(RSEQ_SIG) "\n"
                 "3: b %l[abandon]\n"
                 "4:\n"
                 :
                 : [active] "r"(active_sequence()), [word] "r"(word), [value] "r"(value),
                   [deadline] "r"(deadline)
                 : "x9", "cc", "memory"
                 : abandon);
#endif
    /* clang-format on */
    return true;
abandon:
    return false;
}

#else

bool commit_prepare(void)
{
    return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes it
static bool try_commit(uint64_t *word, uint64_t value, uint64_t deadline)
{
    if (host_counter() >= deadline)
        return false;
    FASTCLOCK_STORE(*word, value);
    return true;
}

#endif

bool commit_before(uint64_t *word, uint64_t value, uint64_t deadline)
{
    do {
        if (try_commit(word, value, deadline))
            return true;
    } while (host_counter() < deadline);
    return false;
}
