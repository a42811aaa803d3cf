/* The whole client library as one file, for the bindings and other build systems. Compile it with
 * the project's root and include/ on the include path. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif

// NOLINTBEGIN(bugprone-suspicious-include)
#include "client/convert/batch.c"
#include "client/convert/block.c"
#include "client/convert/convert.c"
#include "client/convert/encoder.c"
#include "client/convert/history.c"
#include "client/convert/index.c"
#include "client/convert/lookup.c"
#include "client/convert/saver.c"
#include "client/convert/scanner.c"
#include "client/convert/vector.c"
#include "client/core/attach.c"
#include "client/core/clamp.c"
#include "client/core/coarse.c"
#include "client/core/fine.c"
#include "client/core/fork.c"
#include "client/core/history_map.c"
#include "client/core/join.c"
#include "client/core/reasons.c"
#include "client/core/snapshot.c"
#include "client/core/state.c"
#include "client/core/status.c"
#include "client/core/true_time.c"
#include "client/core/view.c"
#include "conversion.c"
#include "gettime.c"
#include "lifetime.c"
#include "process.c"
#include "read.c"
#include "release_0_1.c"
#include "saving.c"
#include "snapshot.c"
#include "status.c"
#include "system.c"
#include "testing.c"
#include "true_time.c"
#include "vdso.c"
// NOLINTEND(bugprone-suspicious-include)
