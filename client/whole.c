/* The whole client library as one file, for the bindings and other build systems. Compile it with
 * the project's root and include/ on the include path. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif

// NOLINTBEGIN(bugprone-suspicious-include)
#include "client/calibration/block.c"
#include "client/calibration/catalogue.c"
#include "client/calibration/encoder.c"
#include "client/calibration/lookup.c"
#include "client/calibration/saver.c"
#include "client/calibration/source.c"
#include "client/core/bulk.c"
#include "client/core/coarse.c"
#include "client/core/convert.c"
#include "client/core/fine.c"
#include "client/core/fork.c"
#include "client/core/history.c"
#include "client/core/hold.c"
#include "client/core/look.c"
#include "client/core/plain.c"
#include "client/core/reasons.c"
#include "client/core/snapshot.c"
#include "client/core/standing.c"
#include "client/core/status.c"
#include "client/core/true_time.c"
#include "client/core/view.c"
#include "gettime.c"
#include "lifetime.c"
#include "process.c"
#include "save.c"
#include "system.c"
#include "testing.c"
#include "vdso.c"
// NOLINTEND(bugprone-suspicious-include)
