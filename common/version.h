/* A test checks that every build file and package says the same. */
#ifndef FASTCLOCK_COMMON_VERSION_H
#define FASTCLOCK_COMMON_VERSION_H

#define FASTCLOCK_VERSION "0.3.0"

#endif
