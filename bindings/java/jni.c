/* The native side of fastclock.FastClock. */
#include <jni.h>

#include <fastclock.h>

#define UNUSED __attribute__((unused))
#define NATIVE(type, name, ...)                                  \
    JNIEXPORT type Java_fastclock_FastClock_##name(__VA_ARGS__); \
    JNIEXPORT type Java_fastclock_FastClock_##name(__VA_ARGS__)

NATIVE(jlong, realtime, UNUSED JNIEnv *java, UNUSED jclass class)
{
    return fastclock_realtime_ns();
}

NATIVE(jlong, monotonic, UNUSED JNIEnv *java, UNUSED jclass class)
{
    return fastclock_monotonic_ns();
}

NATIVE(jlong, monotonicOrdered, UNUSED JNIEnv *java, UNUSED jclass class)
{
    return fastclock_monotonic_ordered_ns();
}

NATIVE(jboolean, fast, UNUSED JNIEnv *java, UNUSED jclass class)
{
    return fastclock_is_fast();
}

NATIVE(jlong, slowCoarse, UNUSED JNIEnv *java, UNUSED jclass class, jboolean realtime)
{
    return realtime ? fastclock_realtime_coarse_ns() : fastclock_monotonic_coarse_ns();
}

/* Java loads it as 64 bits, which it is wherever there is a counter. */
NATIVE(jlong, linePointer, UNUSED JNIEnv *java, UNUSED jclass class)
{
    return FASTCLOCK_HAS_COUNTER ? (jlong)(uintptr_t)&fastclock_process_view.coarse : 0;
}
