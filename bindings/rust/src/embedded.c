/* The embedded library, as the crate carries it. Its names are hidden, as those of core.c are. */
#define FASTCLOCK_EXPORT
#define FASTCLOCK_EMBEDDED_EXPORT
#include "embedded/amalgamation.c" // NOLINT(bugprone-suspicious-include)

#define TEXT_OF(macro) TEXT_OF_VALUE(macro)
#define TEXT_OF_VALUE(value) #value

extern __typeof__(fastclock_embed) fastclock_rust_embed
    __attribute__((alias(TEXT_OF(fastclock_embed)), visibility("protected")));
