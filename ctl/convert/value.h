/* A counter value as text, as people and their tools write one. */
#ifndef FASTCLOCK_CTL_CONVERT_VALUE_H
#define FASTCLOCK_CTL_CONVERT_VALUE_H

#include <stdbool.h>
#include <stdint.h>

#define DIGITS "0123456789"

/* Text in someone else's buffer. */
struct span {
    const char *begin, *end;
};

/* Without spaces, quotes and byte order marks at either end. */
struct span trimmed(struct span text);

struct notation {
    bool is_hex;   /* even with no 0x */
    bool is_cell;  /* so a comma in it belongs to the number */
    bool is_whole; /* so a decimal point means seconds, not a spreadsheet's work */
};

/* Those from VALUE_IS_TEXT on are not numbers at all. */
enum value_fault {
    VALUE_IS_GOOD,
    VALUE_IS_TOO_LARGE,
    VALUE_IS_ROUNDED,
    VALUE_HAS_FRACTION,
    VALUE_IS_SECONDS,
    VALUE_IS_BARE_HEX,
    VALUE_IS_TEXT,
    VALUE_IS_ROW,
    VALUE_IS_BINARY,
    VALUE_IS_TOO_LONG
};

enum value_fault parse_value(struct span text, struct notation notation, uint64_t *value);

const char *value_fault_text(enum value_fault fault);

#endif
