/* The whole client library as one file, for the bindings and other build systems. Compile it with
 * the project's root and include/ on the include path. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif

// NOLINTBEGIN(bugprone-suspicious-include)
#include "calls.c"
#include "client/calibration/block.c"
#include "client/calibration/encoder.c"
#include "client/calibration/index.c"
#include "client/calibration/lookup.c"
#include "client/calibration/saver.c"
#include "client/convert/convert.c"
#include "client/convert/history.c"
#include "client/convert/vector.c"
#include "client/core/agreement.c"
#include "client/core/attach.c"
#include "client/core/clamp.c"
#include "client/core/coarse.c"
#include "client/core/fine.c"
#include "client/core/history_map.c"
#include "client/core/lease.c"
#include "client/core/snapshot.c"
#include "client/core/state.c"
#include "client/core/status.c"
#include "client/core/true_time.c"
#include "conversion.c"
#include "embedding.c"
#include "format.c"
#include "gettime.c"
#include "lifetime.c"
#include "next_gettime.c"
#include "process.c"
#include "system.c"
#include "testing.c"
// NOLINTEND(bugprone-suspicious-include)
