/* A list of counter values, one a line. Each line gets one line of output. */
#ifndef FASTCLOCK_CTL_CONVERT_LIST_H
#define FASTCLOCK_CTL_CONVERT_LIST_H

#include "answers.h"
#include "input.h"

void convert_list(struct input *input, bool is_hex, struct answers *answers);

/* The same for little-endian 64-bit values. False if bytes are left over at the end. */
bool convert_binary(struct input *input, struct answers *answers);

#endif
