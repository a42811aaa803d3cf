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

/* Hands Java the line when that is worth reading. Mappings are never unmapped, and a line whose
 * daemon has gone sends Java back here. */
NATIVE(jlong, slowCoarse, JNIEnv *java, jclass class, jboolean realtime)
{
    const int64_t ns = realtime ? fastclock_realtime_coarse_ns() : fastclock_monotonic_coarse_ns();
    const struct fastclock_coarse_line *line = FASTCLOCK_LOAD(fastclock_process_view.coarse);
    int64_t tick_ns;

    if (fastclock_line_read(line, FASTCLOCK_MONOTONIC, &tick_ns)) {
        jfieldID field =
            (*java)->GetStaticFieldID(java, class, "coarseLine", "Ljava/nio/ByteBuffer;");
        jobject buffer =
            field ? (*java)->NewDirectByteBuffer(java, (void *)line, sizeof *line) : NULL;
        if (buffer)
            (*java)->SetStaticObjectField(java, class, field, buffer);
    }
    return ns;
}
