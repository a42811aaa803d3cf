/* A store that cannot land late.
 *
 * A slot that appeared after its epoch had begun could be behind a time that readers had meanwhile
 * taken from the kernel. So the check and the store form a restartable sequence: if the thread is
 * preempted, stopped or signalled inside it, the kernel resumes it at `abandon` instead. */
#include "host.h"

#if FASTCLOCK_HAS_COUNTER && __has_include(<sys/rseq.h>)
#include <sys/rseq.h>

#define TEXT_OF(macro) TEXT_OF_VALUE(macro)
#define TEXT_OF_VALUE(value) #value

/* struct rseq_cs: version and flags, start (1), length (to 2), where to resume (3). */
#define DESCRIBE_SEQUENCE                 \
    ".pushsection .data.rel.ro, \"aw\"\n" \
    ".balign 32\n"                        \
    "0: .quad 0, 1f, 2f - 1f, 3f\n"       \
    ".popsection\n"

/* glibc reserves this area even where it cannot register it. The code below then runs unguarded. */
static void *active_sequence(void)
{
    return (char *)__builtin_thread_pointer() + __rseq_offset + offsetof(struct rseq, rseq_cs);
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

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes it
static bool try_commit(uint64_t *word, uint64_t value, uint64_t deadline)
{
    if (host_counter() >= deadline)
        return false;
    FASTCLOCK_STORE(*word, value);
    return true;
}

#endif

bool host_commit_before(uint64_t *word, uint64_t value, uint64_t deadline)
{
    do {
        if (try_commit(word, value, deadline))
            return true;
    } while (host_counter() < deadline);
    return false;
}
