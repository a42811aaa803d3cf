/* Finding a table's separator, and the column that the user has named, from its first rows. */
#ifndef FASTCLOCK_CTL_CONVERT_HEADING_H
#define FASTCLOCK_CTL_CONVERT_HEADING_H

#include "table.h"

/* `column` is a heading, or a number from 1. Fills in the rest of a table whose notation is set,
 * and takes nothing from the input. On failure it has said why, unless the input has an error. */
bool find_column(struct input *input, const char *column, struct table *table);

#endif
