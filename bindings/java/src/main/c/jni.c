/* The native side of fastclock.FastClock. */
#include <fastclock/embedded.h>
#include <jni.h>
#include <string.h>

#include "client/process.h"

#define UNUSED __attribute__((unused))
#define NATIVE(type, name) static type name(UNUSED JNIEnv *java, UNUSED jclass class)

NATIVE(jlong, realtime)
{
    return fastclock_realtime_ns();
}

NATIVE(jlong, realtime_ordered)
{
    return fastclock_realtime_ordered_ns();
}

NATIVE(jlong, monotonic)
{
    return fastclock_monotonic_plain_ns();
}

NATIVE(jlong, monotonic_ordered)
{
    return fastclock_monotonic_ordered_ns();
}

static jlong tai_or_boottime(UNUSED JNIEnv *java, UNUSED jclass class, jboolean is_tai,
                             jboolean ordered)
{
    return fastclock_read(is_tai ? FASTCLOCK_TAI : FASTCLOCK_BOOTTIME, ordered);
}

static void look(UNUSED JNIEnv *java, UNUSED jclass class, jboolean is_last)
{
    fastclock_attach(is_last ? FASTCLOCK_ATTACH_NO_RETRY : 0);
}

static jstring start_embedded(JNIEnv *java, UNUSED jclass class)
{
    return (*java)->NewStringUTF(java, fastclock_reason_name(fastclock_embed()));
}

NATIVE(jboolean, fast)
{
    return fastclock_is_fast();
}

NATIVE(jlong, window)
{
    return FASTCLOCK_HAS_COUNTER ? (jlong)(uintptr_t)&fastclock_process_window : 0;
}

NATIVE(jlong, gate)
{
    return (jlong)(uintptr_t)&fastclock_process_window.gate;
}

NATIVE(jlong, lease)
{
    return (jlong)(uintptr_t)&fastclock_process_window.lease_ns;
}

/* The address of the key that says when the kernel's time can be returned as it is. */
NATIVE(jlong, verdict)
{
    return (jlong)(uintptr_t)&own->cached[FINE][FASTCLOCK_MONOTONIC];
}

static jlong slow_coarse(UNUSED JNIEnv *java, UNUSED jclass class, jboolean is_realtime)
{
    return is_realtime ? fastclock_realtime_coarse_ns() : fastclock_monotonic_coarse_ns();
}

/* Returns the state, and puts the two ends into `ends`. */
static jint true_time(JNIEnv *java, UNUSED jclass class, jlongArray ends)
{
    struct fastclock_interval interval;
    const enum fastclock_sync state = fastclock_true_time(&interval);

    (*java)->SetLongArrayRegion(java, ends, 0, 2,
                                (const jlong[]){interval.earliest_ns, interval.latest_ns});
    return (jint)state;
}

static jboolean await_past(UNUSED JNIEnv *java, UNUSED jclass class, jlong realtime_ns,
                           jlong timeout_ns)
{
    return fastclock_wait_until_past(realtime_ns, timeout_ns);
}

/* The reason's word and its sentence, on a line each; and the figures, into `figures`. */
static jstring status(JNIEnv *java, UNUSED jclass class, jlongArray figures)
{
    struct fastclock_status_info info;
    char text[256];

    fastclock_status(&info);
    const jlong values[] = {info.distance_ns, info.error_bound_ns, (jlong)info.counter_hz};
    (*java)->SetLongArrayRegion(java, figures, 0, sizeof values / sizeof *values, values);
    if ((*java)->ExceptionCheck(java))
        return NULL;
    snprintf(text, sizeof text, "%s\n%s", fastclock_reason_name(info.reason),
             fastclock_reason_text(info.reason));
    return (*java)->NewStringUTF(java, text);
}

/* Null if it throws. */
static jobject call(JNIEnv *java, jobject object, const char *name, const char *signature)
{
    jmethodID method =
        (*java)->GetMethodID(java, (*java)->GetObjectClass(java, object), name, signature);
    jobject result = method ? (*java)->CallObjectMethod(java, object, method) : NULL;

    return (*java)->ExceptionCheck(java) ? NULL : result;
}

/* The class that is loading us: the first on the stack that is not the JDK's. Its name cannot be
 * built in, since shading moves it to another package. */
static jclass find_loading_class(JNIEnv *java)
{
    jclass throwable = (*java)->FindClass(java, "java/lang/Throwable");
    jobject here =
        (*java)->NewObject(java, throwable, (*java)->GetMethodID(java, throwable, "<init>", "()V"));
    jobjectArray frames =
        here ? call(java, here, "getStackTrace", "()[Ljava/lang/StackTraceElement;") : NULL;
    char name[1024];

    for (jsize i = 0; frames && i < (*java)->GetArrayLength(java, frames); i++) {
        jstring text = call(java, (*java)->GetObjectArrayElement(java, frames, i), "getClassName",
                            "()Ljava/lang/String;");
        const char *letters = text ? (*java)->GetStringUTFChars(java, text, NULL) : NULL;
        if (!letters)
            return NULL;
        snprintf(name, sizeof name, "%s", letters);
        (*java)->ReleaseStringUTFChars(java, text, letters);
        if (strncmp(name, "java.", 5) == 0 || strncmp(name, "jdk.", 4) == 0)
            continue;
        for (char *dot = name; (dot = strchr(dot, '.'));)
            *dot = '/';
        return (*java)->FindClass(java, name);
    }
    return NULL;
}

JNIEXPORT jint JNI_OnLoad(JavaVM *machine, UNUSED void *reserved)
{
    static const JNINativeMethod methods[] = {
        {"realtime", "()J", realtime},
        {"realtimeOrdered", "()J", realtime_ordered},
        {"lease", "()J", lease},
        {"monotonic", "()J", monotonic},
        {"monotonicOrdered", "()J", monotonic_ordered},
        {"taiOrBoottime", "(ZZ)J", tai_or_boottime},
        {"slowCoarse", "(Z)J", slow_coarse},
        {"startEmbedded", "()Ljava/lang/String;", start_embedded},
        {"look", "(Z)V", look},
        {"fast", "()Z", fast},
        {"window", "()J", window},
        {"gate", "()J", gate},
        {"verdict", "()J", verdict},
        {"trueTime", "([J)I", true_time},
        {"awaitPast", "(JJ)Z", await_past},
        {"status", "([J)Ljava/lang/String;", status},
    };
    JNIEnv *java;

    if ((*machine)->GetEnv(machine, (void **)&java, JNI_VERSION_1_8) != JNI_OK ||
        (*java)->EnsureLocalCapacity(java, 256) != JNI_OK)
        return JNI_ERR;

    /* One at a time, since a jar of another release may lack some. */
    jclass class = find_loading_class(java);
    for (size_t i = 0; class && i < sizeof methods / sizeof *methods; i++)
        if ((*java)->RegisterNatives(java, class, &methods[i], 1) != JNI_OK)
            (*java)->ExceptionClear(java);
    (*java)->ExceptionClear(java);
    return class ? JNI_VERSION_1_8 : JNI_ERR;
}
